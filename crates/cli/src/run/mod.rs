//! `raddle run`: filters images and video with a pixel program, a file of hooks or a toy.
//!
//! This file reads the options and compiles the program, with `shader` for the last two. `pipeline` runs it on all frames, which
//! `reader` and `writer` take from and to pictures, a `sequence` of them, or `y4m`. `progress` draws
//! the bar.

mod pipeline;
mod progress;
mod reader;
mod sequence;
mod shader;
mod writer;
mod y4m;

use std::collections::BTreeSet;
use std::ffi::CString;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Mutex;

use raddle::pixel::{
    CpuFilter, Crew, Frame, FrameFilter, GPU_MACRO, Gpu, GpuFilter, Inputs, Mode, Property, Shape,
    Text,
};

use self::reader::Reader;
use self::sequence::Pattern;
use self::writer::{Request, Writer};
use crate::device::{self, Device};
use crate::error::note;
use crate::options::{Command, Group, Kind, Opt, Options};
use crate::picture::{Container, Extras, Settings, Target};
use crate::timing::Timing;
use crate::{Error, Result, files, interrupt, output, program};

/// A GPU takes three frames at a time. Each further thread would only hold frames while it waits.
const MOST_GPU_THREADS: usize = 4;

#[derive(Default)]
pub(crate) struct Run {
    flags: Flags,
    program: program::Flags,
    shader: shader::Flags,
}

#[derive(Default)]
struct Flags {
    output: Option<PathBuf>,
    device: Device,
    macros: Vec<String>,
    properties: Vec<NamedNumber>,
    frames: Option<NonZeroU32>,
    threads: Option<NonZeroUsize>,
    quality: Option<u8>,
    start: Option<u32>,
    output_start: Option<u32>,
    has_plain_names: bool,
    repeat: Option<NonZeroU32>,
    times: bool,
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
        vec![&mut self.flags, &mut self.program, &mut self.shader]
    }

    fn run(mut self: Box<Self>, operands: Vec<PathBuf>) -> Result<()> {
        interrupt::watch();
        crate::system::use_huge_pages();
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
        let output = self.flags.output.take().or(self.shader.emits_assembly.then(|| "-".into()));
        let output = output.ok_or(Error::usage("an output is needed: -o FILE"))?;
        if operands.iter().filter(|path| files::is_stream(path)).count() > 1 {
            return Err(Error::usage("standard input can be read only once"));
        }
        let has_macros = !self.flags.macros.is_empty();
        if self.flags.device != Device::Cpu {
            self.flags.macros.push(GPU_MACRO.into());
        }
        // Open the inputs and compile the program for them, and only then create the output.
        let container = Container::of_output(&output)?;
        let program = self.program.load(path, &self.flags.macros)?;
        let mut timing = Timing::default();
        let (engine, readers) = match program
            .single_text()
            .ok()
            .filter(|&text| shader::is_shader(text))
        {
            Some(_)
                if has_macros
                    || !self.flags.properties.is_empty()
                    || self.program.has_language_options() =>
            {
                return Err(Error::usage(
                    "hooks and toys take no -D, --prop, --mode, --infix, --boundary or --integers",
                ));
            }
            Some(text) => self.shader_engine(text, inputs, container, &mut timing)?,
            None if self.shader != shader::Flags::default() => {
                return Err(Error::usage(
                    "--param, --then, --scaler, --matrix, --start and --emit are for hooks and toys",
                ));
            }
            None if !inputs.is_empty()
                && (self.program.size.is_some() || self.program.format.is_some()) =>
            {
                return Err(Error::usage(
                    "--size and --format describe a blank clip, but there are inputs",
                ));
            }
            None => {
                let readers = self.readers(inputs, container)?;
                let gpu = self.open_gpu()?;
                (timing.compile(|| Engine::new(&self, &program, &readers, gpu))?, readers)
            }
        };
        if let (Engine::Shader(engine), true) = (&engine, self.shader.emits_assembly) {
            return output::print(&engine.listing()?);
        }
        let writer = self.writer(&output, container, &readers[0], &engine)?;
        let Flags { properties, frames, threads, device, repeat, times, .. } = self.flags;
        let most = if device == Device::Cpu { usize::MAX } else { MOST_GPU_THREADS };
        let timing = times.then(|| Mutex::new(timing));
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
            repetitions: repeat.map_or(1, NonZeroU32::get),
            timing: timing.as_ref(),
        })?;
        timing.and_then(|it| it.into_inner().ok()).inspect(|timing| note(&timing.report()));
        Ok(())
    }
}

impl Run {
    fn open_gpu(&self) -> Result<Option<Gpu>> {
        let Device::Gpu(number) = self.flags.device else { return Ok(None) };
        if self.program.mode() == Mode::Frame {
            return Err(Error::usage("a per-frame program runs only on the CPU"));
        }
        Gpu::open(number).map(Some).map_err(Error::new)
    }

    /// Opens the inputs of hooks or a toy, and compiles that for them.
    fn shader_engine(
        &self,
        text: Text<'_>,
        paths: &[PathBuf],
        container: Option<Container>,
        timing: &mut Timing,
    ) -> Result<(Engine, Vec<Reader>)> {
        let shader = timing.compile(|| self.shader.load(text))?;
        let mut readers = self.readers(paths, container)?;
        let (first, container) = (&readers[0], container.unwrap_or(readers[0].container()));
        // The colours are converted anyway, so a container that cannot hold the input's gets its own.
        let own = self.program.blank_shape(container.blank_format());
        let shape = self.program.shape_like(first.shape);
        let shape = if Target::new(container, shape).is_some() {
            shape
        } else {
            Shape { size: shape.size, ..own }
        };
        let output = self.shader.output(
            Shape { sample: self.program.output_sample(shape), ..shape },
            container,
            first,
        );
        let (options, alpha) =
            (self.shader.options(self.program.options.max_jumps, first), first.alpha());

        // A toy goes on for as many frames as are asked for, also with a still picture as its channel.
        let film =
            self.flags.frames.filter(|_| shader.is_toy() && !paths.is_empty() && first.is_still());
        if let Some(length) = film {
            readers.insert(0, Reader::blank(output.shape, length.get())?);
        }
        let clocks = usize::from(film.is_some() || shader.is_toy() && paths.is_empty());
        let inputs = readers[clocks..].iter().map(|reader| self.shader.input(reader)).collect();
        let engine = shader::Engine {
            shader,
            options,
            inputs,
            output,
            clocks,
            variants: Mutex::default(),
            gpu: self.open_gpu()?,
        };
        timing.compile(|| engine.code(alpha))?;
        Ok((Engine::Shader(engine.into()), readers))
    }

    /// Opens the inputs, or makes a blank clip in a format that the output can hold.
    fn readers(&self, inputs: &[PathBuf], output: Option<Container>) -> Result<Vec<Reader>> {
        if inputs.is_empty() {
            let format = output.unwrap_or(Container::Png).blank_format();
            let length = self.flags.frames.map_or(1, NonZeroU32::get);
            return Ok(vec![Reader::blank(self.program.blank_shape(format), length)?]);
        }
        let wanted = self.flags.frames.map_or(u32::MAX, NonZeroU32::get);
        let open = |path: &PathBuf| match self.pattern(path)? {
            Some(pattern) => {
                Reader::numbered(path, pattern, self.flags.start.map(u64::from), wanted)
            }
            None => Reader::open(path, wanted),
        };
        inputs.iter().map(open).collect()
    }

    fn pattern(&self, path: &Path) -> Result<Option<Pattern>> {
        if self.flags.has_plain_names { Ok(None) } else { Pattern::parse(path) }
    }

    /// Creates the output, in the format of the `first` input unless its name asks for another.
    fn writer(
        &self,
        path: &Path,
        container: Option<Container>,
        first: &Reader,
        engine: &Engine,
    ) -> Result<Writer> {
        let shader = if let Engine::Shader(engine) = engine { Some(engine) } else { None };
        let own = Shape { sample: self.program.output_sample(first.shape), ..first.shape };
        let Flags { quality, start, output_start, frames, threads, .. } = self.flags;
        let container = container.unwrap_or(first.container());
        if quality.is_some() && container != Container::Jpeg {
            note(&format!("warning: --quality is for JPEG, and does nothing for {container}"));
        }
        // A sequence keeps its numbers, so that it can be its own output. FFmpeg starts at 1.
        let own_start = first.sequence().map(|sequence| sequence.start);
        let start = output_start.or(start).map(u64::from).or(own_start).unwrap_or(1);
        let length = first.length.into_iter().chain(frames.map(NonZeroU32::get)).min();
        let has_all_cores = length == Some(1) && device::threads(threads) >= device::threads(None);
        let quality = quality.unwrap_or(Settings::default().quality);
        let request = Request {
            path,
            numbering: self.pattern(path)?.map(|pattern| (pattern, start)),
            container,
            shape: shader.map_or(own, |engine| engine.output.shape),
            has_depth: self.program.depth.is_some(),
            converts_colours: shader.is_some(),
            keeps_alpha: shader.is_none_or(|engine| !engine.shader.is_toy()),
            length,
            settings: Settings { quality, has_all_cores },
        };
        Writer::create(request, first)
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

fn warn_of_fallback(reason: Option<&str>) {
    if let Some(reason) = reason {
        note(&format!("warning: the program is interpreted, slowly: {reason}"));
    }
}

/// A compiled program.
enum Engine {
    Cpu(CpuFilter),
    Gpu(GpuFilter, Box<Gpu>),
    PerFrame(FrameFilter),
    Shader(Box<shader::Engine>),
}

impl Engine {
    fn new(
        run: &Run,
        program: &program::Program,
        readers: &[Reader],
        gpu: Option<Gpu>,
    ) -> Result<Self> {
        let clips: &[Shape] = &readers.iter().map(|reader| reader.shape).collect::<Vec<_>>();
        let sample = run.program.output_sample(clips[0]);
        if run.program.mode() == Mode::Frame {
            let filter = program.frame_filter(clips, sample)?;
            run.warn_of_mismatches(readers, &filter.clips_used(), filter.properties_needed());
            warn_of_fallback(filter.fallback_reason().as_deref());
            return Ok(Self::PerFrame(filter));
        }
        let filter = program.filter(clips, sample)?;
        run.warn_of_mismatches(readers, &filter.clips_used(), filter.properties_needed());
        if let Some(gpu) = gpu {
            return Ok(Self::Gpu(GpuFilter::new(&filter, gpu.device())?, gpu.into()));
        }
        let filter = CpuFilter::new(&filter, program::cpu()?);
        warn_of_fallback(filter.fallback_reason());
        Ok(Self::Cpu(filter))
    }

    /// Whether each frame must wait for the one before it.
    fn is_sequential(&self) -> bool {
        matches!(self, Self::Shader(engine) if engine.is_sequential())
    }

    /// How many times its progress goes from 0 to 1 in a frame of this shape.
    fn parts(&self, shape: Shape) -> usize {
        if let Self::Shader(_) = self { 1 } else { shape.planes() }
    }

    /// Computes a frame. `last` says whether this is the last time that it does so.
    fn run(
        &self,
        inputs: &Inputs<'_>,
        extras: &mut Extras,
        output: &mut Frame,
        crew: Crew<'_>,
        last: bool,
    ) -> Result<()> {
        let result = match self {
            Self::Shader(engine) => return engine.run(inputs, extras, output, crew, last),
            Self::Cpu(filter) => filter.run(inputs, output, crew),
            Self::Gpu(filter, gpu) => filter.run(gpu, inputs, output),
            Self::PerFrame(filter) => filter.run(inputs, output),
        };
        result.map_err(|error| Error::new(format!("frame {}: {error}", inputs.number)))
    }
}
