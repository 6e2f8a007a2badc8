//! `raddle run`: filters images and video with a pixel program.
//!
//! This file reads the options and compiles the program. `pipeline` runs it on all frames, which
//! `clip` reads and writes through `png` and `y4m`. `container` picks the output's format, and
//! `progress` draws the bar.

mod clip;
mod container;
mod pipeline;
pub(crate) mod png;
mod progress;
mod y4m;

use std::collections::BTreeSet;
use std::ffi::CString;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::str::FromStr;

use raddle::pixel::{
    CpuFilter, Crew, Frame, FrameFilter, GPU_MACRO, Gpu, GpuFilter, Inputs, Mode, Property, Shape,
};

use self::clip::{Reader, Writer};
use self::container::Container;
use crate::device::{self, Device};
use crate::error::note;
use crate::options::{Command, Group, Kind, Opt, Options};
use crate::{Error, Result, files, interrupt, program};

/// A GPU takes three frames at a time. Each further thread would only hold frames while it waits.
const MOST_GPU_THREADS: usize = 4;

#[derive(Default)]
pub(crate) struct Run {
    flags: Flags,
    program: program::Flags,
}

#[derive(Default)]
struct Flags {
    output: Option<PathBuf>,
    device: Device,
    macros: Vec<String>,
    properties: Vec<NamedNumber>,
    frames: Option<NonZeroU32>,
    threads: Option<NonZeroUsize>,
}

#[rustfmt::skip]
impl Options for Flags {
    const INTRODUCTION: &str = "\
Runs a pixel program on PNG images or Y4M video, or on a blank clip if there is no input.

Usage: raddle run PROGRAM [INPUT...] -o OUTPUT [OPTION...]
       raddle run -e TEXT [INPUT...] -o OUTPUT [OPTION...]

The inputs are the clips x, y, z, a and so on. `-` is a standard stream.

Examples:
  raddle run mandelbrot.expr -o mandelbrot.png --size 3840x2160
  raddle run -e 'x y - abs 4 *' before.png after.png -o difference.png
  vspipe -c y4m in.vpy - | raddle run blur.infix - -o - | x264 --demuxer y4m -o out.mkv -";
    const TABLE: &[Opt<Self>] = &[
        Opt::value(&["-o", "--output"], ("FILE", Kind::File),
            "a *.png or *.y4m file; a name without an extension gets the first input's format",
            |flags, value| value.path().map(|path| flags.output = Some(path))),
        Opt::value(&["-D"], ("NAME[=BODY]", Kind::Text), "define a macro for an infix program",
            |flags, value| value.parse().map(|definition| flags.macros.push(definition))),
        Opt::value(&["--device"], device::VALUE, device::HELP,
            |flags, value| value.parse().map(|device| flags.device = device)),
        Opt::value(&["--frames"], ("N", Kind::Text),
            "stop after N frames; the length of the blank clip (default 1)",
            |flags, value| value.parse().map(|count| flags.frames = Some(count))),
        Opt::value(&["--prop"], ("NAME=NUMBER", Kind::Text),
            "a property for every input frame, read as x.NAME",
            |flags, value| value.parse().map(|property| flags.properties.push(property))),
        Opt::value(&["--threads"], ("N", Kind::Text),
            "the number of threads (default: one for each core)",
            |flags, value| value.parse().map(|count| flags.threads = Some(count))),
    ];
}

/// A property written `NAME=NUMBER`.
struct NamedNumber(CString, Property);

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

impl Command for Run {
    fn groups(&mut self) -> Vec<&mut dyn Group> {
        vec![&mut self.flags, &mut self.program]
    }

    fn run(mut self: Box<Self>, operands: Vec<PathBuf>) -> Result<()> {
        interrupt::watch();
        // The first operand is the program's file, unless `-e` gave the program.
        let (path, inputs) = match operands.split_first() {
            _ if !self.program.inline.is_empty() => (None, &operands[..]),
            Some((path, _))
                if path.to_string_lossy().contains(' ')
                    && path.extension().is_none()
                    && !path.exists() =>
            {
                let path = path.display();
                return Err(Error::new(format!(
                    "there is no file `{path}`; a program's text follows -e"
                )));
            }
            Some((path, inputs)) if Container::named(path).is_none() => (Some(&**path), inputs),
            _ => {
                return Err(Error::usage("a program is needed, as a file or with -e; see --help"));
            }
        };
        let output =
            self.flags.output.take().ok_or(Error::usage("an output is needed: -o FILE"))?;
        if operands.iter().filter(|path| files::is_stream(path)).count() > 1 {
            return Err(Error::usage("standard input can be read only once"));
        }
        if self.flags.device != Device::Cpu {
            self.flags.macros.push(GPU_MACRO.into());
        }
        // Open the inputs and compile the program for them, and only then create the output.
        let container = Container::of_output(&output)?;
        let program = self.program.load(path, &self.flags.macros)?;
        let readers = self.readers(inputs, container)?;
        let engine = Engine::new(&self, &program, &readers)?;
        let first = readers[0].shape;
        let shape = Shape { sample: self.program.output_sample(first), ..first };
        let writer = Writer::create(&output, container, shape, &readers[0])?;
        let Flags { properties, frames, threads, .. } = self.flags;
        let most = if let Engine::Gpu(..) = engine { MOST_GPU_THREADS } else { usize::MAX };
        pipeline::run(pipeline::Job {
            engine: &engine,
            readers,
            writer,
            properties: properties
                .into_iter()
                .map(|NamedNumber(key, value)| (key, value))
                .collect(),
            limit: frames.map(NonZeroU32::get),
            threads: device::threads(threads).min(most),
        })
    }
}

impl Run {
    /// Opens the inputs, or makes a blank clip in a format that the output can hold.
    fn readers(&self, inputs: &[PathBuf], output: Option<Container>) -> Result<Vec<Reader>> {
        if inputs.is_empty() {
            let format = if output == Some(Container::Y4m) { "yuv420p8" } else { "rgb8" };
            let length = self.flags.frames.map_or(1, NonZeroU32::get);
            return Ok(vec![Reader::blank(self.program.blank_shape(format), length)?]);
        }
        if self.program.size.is_some() || self.program.format.is_some() {
            return Err(Error::usage(
                "--size and --format describe a blank clip, but there are inputs",
            ));
        }
        let wanted = self.flags.frames.map_or(u32::MAX, NonZeroU32::get);
        inputs.iter().map(|path| Reader::open(path, wanted)).collect()
    }

    /// Warns of inputs that the program does not read, and of properties that it reads but is not
    /// given. Both are allowed, but are usually mistakes.
    fn warn_of_mismatches(&self, readers: &[Reader], used: &[bool], properties: BTreeSet<CString>) {
        let mut unread = readers.iter().zip(used).filter(|&(_, &is_used)| !is_used);
        if let Some((reader, _)) = unread.next() {
            let others: String =
                unread.map(|(other, _)| format!(", {}", other.path.display())).collect();
            note(&format!(
                "warning: the program does not read {}{others}; the inputs are the clips x, y and \
                 so on, not the frames of one clip",
                reader.path.display()
            ));
        }
        let is_given = |key: &CString| self.flags.properties.iter().any(|given| given.0 == *key);
        for key in properties.iter().filter(|key| !is_given(key)) {
            let key = key.to_string_lossy();
            note(&format!(
                "warning: the property `{key}` is read as NaN, since no --prop gives it"
            ));
        }
    }
}

/// A compiled program.
enum Engine {
    Cpu(CpuFilter),
    Gpu(GpuFilter, Box<Gpu>),
    PerFrame(FrameFilter),
}

impl Engine {
    fn new(run: &Run, program: &program::Program, readers: &[Reader]) -> Result<Self> {
        let clips: &[Shape] = &readers.iter().map(|reader| reader.shape).collect::<Vec<_>>();
        let sample = run.program.output_sample(clips[0]);
        let warn = |reason: Option<&str>| {
            if let Some(reason) = reason {
                note(&format!("warning: the program is interpreted, slowly: {reason}"));
            }
        };
        if run.program.mode() == Mode::Frame {
            if run.flags.device != Device::Cpu {
                return Err(Error::usage("a per-frame program runs only on the CPU"));
            }
            let filter = program.frame_filter(clips, sample)?;
            run.warn_of_mismatches(readers, &filter.clips_used(), filter.properties_needed());
            warn(filter.fallback_reason().as_deref());
            return Ok(Self::PerFrame(filter));
        }
        let filter = program.filter(clips, sample)?;
        run.warn_of_mismatches(readers, &filter.clips_used(), filter.properties_needed());
        if let Device::Gpu(number) = run.flags.device {
            let gpu = Gpu::open(number).map_err(Error::new)?;
            return Ok(Self::Gpu(GpuFilter::new(&filter, gpu.device())?, gpu.into()));
        }
        let filter = CpuFilter::new(&filter, program::cpu()?);
        warn(filter.fallback_reason());
        Ok(Self::Cpu(filter))
    }

    fn run(&self, inputs: &Inputs<'_>, output: &mut Frame, crew: Crew<'_>) -> Result<()> {
        let result = match self {
            Self::Cpu(filter) => filter.run(inputs, output, crew),
            Self::Gpu(filter, gpu) => filter.run(gpu, inputs, output),
            Self::PerFrame(filter) => filter.run(inputs, output),
        };
        result.map_err(|error| Error::new(format!("frame {}: {error}", inputs.number)))
    }
}
