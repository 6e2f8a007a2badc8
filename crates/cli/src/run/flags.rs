//! The options that `raddle run` has for every kind of program.

use std::ffi::CString;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::str::FromStr;

use raddle::pixel::Property;

use crate::device::{self, Device};
use crate::options::{Kind, Opt, Options};

#[derive(Default)]
pub(super) struct Flags {
    pub(super) output: Option<PathBuf>,
    pub(super) device: Device,
    pub(super) macros: Vec<String>,
    pub(super) properties: Vec<NamedNumber>,
    pub(super) frames: Option<NonZeroU32>,
    pub(super) threads: Option<NonZeroUsize>,
    pub(super) quality: Option<u8>,
    pub(super) start: Option<u32>,
    pub(super) output_start: Option<u32>,
    pub(super) has_plain_names: bool,
    pub(super) repeat: Option<NonZeroU32>,
    pub(super) times: bool,
}

#[rustfmt::skip]
impl Options for Flags {
    const INTRODUCTION: &str = "\
Runs a program on pictures or Y4M video, or on a blank clip if there is no input.

Usage: raddle run PROGRAM [INPUT...] -o OUTPUT [OPTION...]
       raddle run -e TEXT [INPUT...] -o OUTPUT [OPTION...]

The program is a pixel program, a file of mpv's hooks, or a toy that defines mainImage.
The inputs are the clips x, y, z, a and so on, or a toy's channels. `-` is a standard stream.
A picture is a PNG, JPEG, TIFF, OpenEXR or PNM file. frame%04d.png is a sequence of them.

Examples:
  raddle run mandelbrot.expr -o mandelbrot.png --size 3840x2160
  raddle run -e 'x y - abs 4 *' before.png after.png -o difference.png
  raddle run blur.infix shot%04d.png -o soft%04d.jpg --quality 90
  raddle run upscale.glsl in.y4m -o out.y4m --size 3840x2160 --param strength=0.8
  raddle run examples/dunes.frag -o dunes.png --size 1920x1080 --start 2.5
  vspipe -c y4m in.vpy - | raddle run blur.infix - -o - | x264 --demuxer y4m -o out.mkv -";
    const TABLE: &[Opt<Self>] = &[
        Opt::value(&["-o", "--output"], ("FILE", Kind::File),
            "a *.png, *.jpg, *.tif, *.exr, *.pnm, *.pam or *.y4m file, or a sequence; a name without \
             an extension gets the first input's format",
            |flags, value| value.path().map(|path| flags.output = Some(path))),
        Opt::value(&["-D"], ("NAME[=BODY]", Kind::Text), "define a macro for an infix program",
            |flags, value| value.parse().map(|definition| flags.macros.push(definition))),
        Opt::value(&["--device"], device::VALUE, device::HELP,
            |flags, value| value.parse().map(|device| flags.device = device)),
        Opt::value(&["--frames"], ("N", Kind::Text),
            "stop after N frames; the length of the blank clip (default 1)",
            |flags, value| value.parse().map(|count| flags.frames = Some(count))),
        Opt::value(&["--start-number"], ("N", Kind::Text),
            "the number of the first file of each sequence (default: an input's lowest)",
            |flags, value| value.parse().map(|number| flags.start = Some(number))),
        Opt::value(&["--output-start-number"], ("N", Kind::Text),
            "that of the output alone (default: the first input's, or else 1)",
            |flags, value| value.parse().map(|number| flags.output_start = Some(number))),
        Opt::flag(&["--no-sequences"], "every name is that of one file, even if it has %d",
            |flags| flags.has_plain_names = true),
        Opt::value(&["--quality"], ("N", Kind::Text), "JPEG's quality, from 1 to 100 (default 95)",
            |flags, value| value.convert(parse_quality).map(|it| flags.quality = Some(it))),
        Opt::value(&["--prop"], ("NAME=NUMBER", Kind::Text),
            "a property for every input frame, read as x.NAME",
            |flags, value| value.parse().map(|property| flags.properties.push(property))),
        Opt::value(&["--threads"], ("N", Kind::Text),
            "the number of threads (default: one for each core)",
            |flags, value| value.parse().map(|count| flags.threads = Some(count))),
        Opt::value(&["--repeat"], ("N", Kind::Text), "compute each frame N times",
            |flags, value| value.parse().map(|count| flags.repeat = Some(count))),
        Opt::flag(&["--time"], "print the time to compile, and that of the first and the best frame",
            |flags| flags.times = true),
    ];
}

fn parse_quality(text: &str) -> Result<u8, &'static str> {
    text.parse().ok().filter(|quality| (1..=100).contains(quality)).ok_or("it is from 1 to 100")
}

/// A property written `NAME=NUMBER`.
pub(super) struct NamedNumber(pub(super) CString, pub(super) Property);

impl FromStr for NamedNumber {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = text.split_once('=').and_then(|(name, number)| {
            let value =
                number.parse().map(Property::Integer).or(number.parse().map(Property::Float));
            Some(Self(CString::new(name).ok()?, value.ok()?))
        });
        parsed.ok_or("a property is written like Gain=1.5")
    }
}
