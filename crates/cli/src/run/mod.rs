//! `raddle run`: filters images and video with a pixel program, a file of hooks or a toy.
//!
//! This file opens the inputs and the output, and has the program compiled for them.
//!
//! | Module | Job |
//! |---|---|
//! | [`flags`] | Has the options. |
//! | [`engine`], [`shader`] | Compile a program and compute one frame. `shader` is for hooks and toys. |
//! | [`pipeline`], [`progress`] | Run it on all frames, and draw the bar. |
//! | [`reader`], [`writer`] | Take frames from and to pictures, a [`sequence`] of them, or [`y4m`]. |

mod engine;
mod flags;
mod pipeline;
mod progress;
mod reader;
mod sequence;
mod shader;
mod writer;
mod y4m;

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use raddle::pixel::{GPU_MACRO, Gpu, Mode, Shape, Text};

use self::engine::Engine;
use self::flags::{Flags, NamedNumber};
use self::reader::Reader;
use self::sequence::Pattern;
use self::writer::{Request, Writer};
use crate::device::{self, Device};
use crate::error::note;
use crate::options::{Command, Group};
use crate::picture::{Container, Settings, Target};
use crate::timing::Timing;
use crate::{Error, Result, files, interrupt, output, program};

/// Why no lock is poisoned.
const NO_PANIC: &str = "no worker panics";

/// A GPU takes three frames at a time. Each further thread would only hold frames while it waits.
const MOST_GPU_THREADS: usize = 4;

#[derive(Default)]
pub(crate) struct Run {
    flags: Flags,
    program: program::Flags,
    shader: shader::Flags,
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
}
