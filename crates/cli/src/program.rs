//! The options that give a pixel program and describe its clips, which `compile` and `run` share.

use std::path::Path;
use std::str::FromStr;

use raddle::pixel::{
    self, Boundary, CpuTarget, Family, Filter, FrameFilter, Mode, Sample, Shape, Size, Syntax, Text,
};

use crate::error::note;
use crate::options::{Kind, Opt, Options, words};
use crate::picture::CHROMA;
use crate::{Error, Result, files};

const BOUNDARIES: &[(&str, Boundary)] = &[("clamp", Boundary::Clamp), ("mirror", Boundary::Mirror)];
const MODES: &[(&str, bool)] = &[("expr", false), ("single", true)];
const COMMON_FORMATS: [&str; 7] =
    ["gray8", "grayh", "rgb8", "rgb16", "rgbs", "yuv420p10", "yuv444p8"];

#[derive(Default)]
pub(crate) struct Flags {
    pub(crate) options: pixel::Options,
    pub(crate) inline: Vec<String>,
    pub(crate) size: Option<Dimensions>,
    pub(crate) format: Option<Format>,
    per_frame: bool,
    pub(crate) depth: Option<Sample>,
}

#[rustfmt::skip]
impl Options for Flags {
    const INTRODUCTION: &str = "Options of a pixel program:";
    const TABLE: &[Opt<Self>] = &[
        Opt::value(&["-e"], ("TEXT", Kind::Text),
            "the program itself; repeat it to give each plane its own",
            |flags, value| value.parse().map(|text| flags.inline.push(text))),
        Opt::flag(&["--infix"], "the program is infix, as it is in a file named *.infix",
            |flags| flags.options.syntax = Syntax::Infix),
        Opt::value(&["-m", "--mode"], ("MODE", Kind::Word(|| words(MODES))),
            "expr runs it for each sample (the default), single once per frame",
            |flags, value| value.choice(MODES).map(|per_frame| flags.per_frame = per_frame)),
        Opt::value(&["--boundary"], ("RULE", Kind::Word(|| words(BOUNDARIES))),
            "what lies beyond an edge: {} (default clamp)",
            |flags, value| value.choice(BOUNDARIES).map(|rule| flags.options.boundary = rule)),
        Opt::flag(&["--integers"],
            "whole values are wrapping 32-bit integers, as with the plugin's opt=1",
            |flags| flags.options.integers = true),
        Opt::value(&["--max-jumps"], ("N", Kind::Text), "fail after N backward jumps in one run",
            |flags, value| value.parse().map(|limit| flags.options.max_jumps = Some(limit))),
        Opt::value(&["--depth"], ("BITS", Kind::Text),
            "bits per output sample, or h or s for floats, if not as in the first input; nothing is \
             scaled",
            |flags, value| value.convert(parse_sample).map(|depth| flags.depth = Some(depth))),
        Opt::value(&["--size"], ("WxH", Kind::Text),
            "the size of the blank clip (default 1280x720), or of the output of hooks or a toy",
            |flags, value| value.parse().map(|size| flags.size = Some(size))),
        Opt::value(&["--format"], ("NAME", Kind::Word(|| COMMON_FORMATS.into())),
            "its format: {} and so on",
            |flags, value| value.parse().map(|format| flags.format = Some(format))),
    ];
}

/// Parses a number of bits, or the letter of a float.
fn parse_sample(text: &str) -> Result<Sample, &'static str> {
    match text {
        "h" => Ok(Sample::Half),
        "s" => Ok(Sample::Float),
        _ => text.parse().map(Sample::Integer).or(Err("it is a number of bits, or h or s")),
    }
}

impl Flags {
    pub(crate) fn mode(&self) -> Mode {
        if self.per_frame { Mode::Frame } else { Mode::Sample }
    }

    /// The shape of the blank clip, whose format is `default` unless another was asked for.
    pub(crate) fn blank_shape(&self, default: &str) -> Shape {
        self.shape_like(default.parse::<Format>().expect("a known format").0)
    }

    /// `shape` with the format and the size that were asked for, if any.
    pub(crate) fn shape_like(&self, shape: Shape) -> Shape {
        let size = self.size.map_or(shape.size, |Dimensions(size)| size);
        Shape { size, ..self.format.map_or(shape, |Format(shape)| shape) }
    }

    /// Whether an option was given that means nothing to a shader in GLSL.
    pub(crate) fn has_language_options(&self) -> bool {
        let pixel::Options { syntax, boundary, integers, .. } = self.options;
        self.per_frame || integers || (syntax, boundary) != (Syntax::Postfix, Boundary::Clamp)
    }

    pub(crate) fn output_sample(&self, first: Shape) -> Sample {
        self.depth.unwrap_or(first.sample)
    }

    /// The program in the file at `path`, or else the one given inline.
    pub(crate) fn load(&self, path: Option<&Path>, macros: &[String]) -> Result<Program> {
        let mut options = self.options.clone();
        let macros = macros.iter().map(|text| text.split_once('=').unwrap_or((text, "")));
        options.macros = macros.map(|(name, body)| (name.into(), body.into())).collect();
        let Some(path) = path else {
            return Ok(Program { name: "-e".into(), texts: self.inline.clone(), options });
        };
        if files::has_extension(path, "infix") {
            options.syntax = Syntax::Infix;
        }
        let text = files::read_text(path)?;
        if text.is_empty() {
            return Err(Error::new(format!("{} is empty", path.display())));
        }
        Ok(Program { name: path.display().to_string(), texts: vec![text], options })
    }
}

/// The text of a pixel program, with its options.
pub(crate) struct Program {
    name: String,
    texts: Vec<String>,
    pub(crate) options: pixel::Options,
}

impl Program {
    /// The one text of a program that cannot have one for each plane.
    pub(crate) fn single_text(&self) -> Result<Text<'_>> {
        match &self.texts[..] {
            [text] => Ok(Text { name: &self.name, text }),
            _ => Err(Error::usage("-e can be given only once here")),
        }
    }

    pub(crate) fn filter(&self, clips: &[Shape], output: Sample) -> Result<Filter> {
        // Each plane gets a text, so that `__PLANE_NO__` is the plane's own number.
        let count = self.texts.len().max(clips[0].planes());
        let texts = (0..count).map(|plane| &self.texts[plane.min(self.texts.len() - 1)]);
        let texts: Vec<Text> = texts.map(|text| Text { name: &self.name, text }).collect();
        let filter = Filter::with_names(&texts, clips, output, &self.options)?;
        note(filter.warnings());
        Ok(filter)
    }

    pub(crate) fn frame_filter(&self, clips: &[Shape], output: Sample) -> Result<FrameFilter> {
        let filter = FrameFilter::new(self.single_text()?, clips, output, &self.options, cpu()?)?;
        note(filter.warnings());
        Ok(filter)
    }
}

pub(crate) fn cpu() -> Result<CpuTarget> {
    CpuTarget::from_env().map_err(Error::new)
}

/// A size written `WxH`.
#[derive(Clone, Copy)]
pub(crate) struct Dimensions(Size);

impl FromStr for Dimensions {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let sides =
            text.split_once(['x', 'X']).and_then(|(w, h)| w.parse().ok().zip(h.parse().ok()));
        let (width, height) = sides.ok_or("a size is written like 1920x1080")?;
        Ok(Self(Size { width, height }))
    }
}

/// A format that is given by name, held as a shape of the default size.
#[derive(Clone, Copy)]
pub(crate) struct Format(Shape);

impl FromStr for Format {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const HINT: &str = "a format is gray, rgb or yuv420p (or 422, 444, 411, 410, 440), \
                            then the bits per sample, or h or s for half or single floats";
        let text = text.to_ascii_lowercase();
        let yuv =
            CHROMA.map(|(name, subsampling)| (format!("yuv{name}p"), Family::Yuv, subsampling));
        let others = [("gray".into(), Family::Gray, [0, 0]), ("rgb".into(), Family::Rgb, [0, 0])];
        let mut layouts = yuv.into_iter().chain(others);
        let (stem, family, subsampling) =
            layouts.find(|(stem, ..)| text.starts_with(stem)).ok_or(HINT)?;
        let sample = match (&text[stem.len()..], family) {
            ("", _) | ("24", Family::Rgb) => Sample::Integer(8),
            ("48", Family::Rgb) => Sample::Integer(16),
            (depth, _) => parse_sample(depth).or(Err(HINT))?,
        };
        Ok(Self(Shape { subsampling, ..Shape::new(family, sample, 1280, 720) }))
    }
}
