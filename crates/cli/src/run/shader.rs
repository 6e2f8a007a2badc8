//! Runs files of hooks and toys: their options, the clips that they make, and the frames.

use std::ffi::CStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use raddle::hooks::{
    self, Clip, CpuFilter, Filter, GpuFilter, Matrix, Range, Scaler, Shader, Storage,
};
use raddle::pixel::{
    Crew, Family, Frame, FrameInfo, Frames, Gpu, Inputs, Plane, Property, Sample, Shape, Text,
};

use super::engine::warn_of_fallback;
use super::reader::Reader;
use super::{NO_PANIC, y4m};
use crate::error::note;
use crate::options::{Kind, Opt, Options, words};
use crate::picture::{Container, Extras};
use crate::{Error, Result, files, program};

const EXTENSIONS: [&str; 3] = ["glsl", "hook", "frag"];
const SCALERS: &[(&str, Scaler)] = &[("bicubic", Scaler::Bicubic), ("bilinear", Scaler::Bilinear)];
const MATRICES: &[(&str, Matrix)] =
    &[("601", Matrix::Bt601), ("709", Matrix::Bt709), ("2020", Matrix::Bt2020)];
const FORMS: &[(&str, ())] = &[("asm", ())];

#[derive(Default, PartialEq)]
pub(super) struct Flags {
    parameters: Vec<(String, String)>,
    later_files: Vec<PathBuf>,
    scaler: Option<Scaler>,
    matrix: Option<Matrix>,
    start: Option<f64>,
    pub(super) emits_assembly: bool,
}

#[rustfmt::skip]
impl Options for Flags {
    const INTRODUCTION: &str = "Options of hooks and toys:";
    const TABLE: &[Opt<Self>] = &[
        Opt::value(&["--param"], ("NAME=VALUE", Kind::Text), "set a PARAM, to a number or a name",
            |flags, value| value.convert(parse_parameter).map(|it| flags.parameters.push(it))),
        Opt::value(&["--then"], ("FILE", Kind::File),
            "add a file of hooks, whose passes follow at each stage",
            |flags, value| value.path().map(|path| flags.later_files.push(path))),
        Opt::value(&["--scaler"], ("NAME", Kind::Word(|| words(SCALERS))),
            "{}, for all resizing that no hook does (default bicubic)",
            |flags, value| value.choice(SCALERS).map(|scaler| flags.scaler = Some(scaler))),
        Opt::value(&["--matrix"], ("NAME", Kind::Word(|| words(MATRICES))),
            "that of YUV: {} (default: 709 for HD, and otherwise 601)",
            |flags, value| value.choice(MATRICES).map(|matrix| flags.matrix = Some(matrix))),
        Opt::value(&["--start"], ("SECONDS", Kind::Text), "a toy's iTime at frame 0",
            |flags, value| value.parse().map(|seconds| flags.start = Some(seconds))),
        Opt::value(&["--emit"], ("FORM", Kind::Word(|| words(FORMS))),
            "with {}, print the machine code instead of running it",
            |flags, value| value.choice(FORMS).map(|()| flags.emits_assembly = true)),
    ];
}

fn parse_parameter(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("a parameter is written like strength=0.5")?;
    Ok((name.into(), value.into()))
}

/// Whether a program is hooks or a toy, and not a pixel program.
pub(super) fn is_shader(Text { name, text }: Text<'_>) -> bool {
    hooks::has_hooks(text) || EXTENSIONS.iter().any(|it| files::has_extension(Path::new(name), it))
}

impl Flags {
    /// Reads the files that follow the `first`, and then the directives of all.
    pub(super) fn load(&self, first: Text<'_>) -> Result<Shader> {
        let read = |path: &PathBuf| Ok((path.display().to_string(), files::read_text(path)?));
        let later = self.later_files.iter().map(read).collect::<Result<Vec<_>>>()?;
        let later = later.iter().map(|(name, text)| Text { name, text });
        let shader = Shader::new(&Vec::from_iter([first].into_iter().chain(later)))?;
        if self.start.is_some() && !shader.is_toy() {
            return Err(Error::usage("--start sets the time of a toy, and hooks have none"));
        }
        Ok(shader)
    }

    pub(super) fn options(&self, max_jumps: Option<u32>, first: &Reader) -> hooks::Options {
        let mut options = hooks::Options::default();
        options.parameters.clone_from(&self.parameters);
        options.scaler = self.scaler.unwrap_or(options.scaler);
        options.start = self.start.unwrap_or(options.start);
        options.max_jumps = max_jumps.unwrap_or(options.max_jumps);
        options.frame_rate =
            first.y4m_header().and_then(y4m::Header::frame_rate).unwrap_or(options.frame_rate);
        options
    }

    /// What the samples of an input stand for.
    pub(super) fn input(&self, reader: &Reader) -> Clip {
        let mut clip =
            reader.y4m_header().map_or_else(|| picture_clip(reader.shape), y4m::Header::clip);
        clip.matrix = self.matrix.unwrap_or(clip.matrix);
        clip
    }

    /// The same for an output of this `shape`, which keeps the tags of the `first` input if it can.
    pub(super) fn output(&self, shape: Shape, container: Container, first: &Reader) -> Clip {
        let source = self.input(first);
        let mut clip = match container {
            Container::Y4m => {
                first.y4m_header().unwrap_or(&y4m::Header::new(shape)).for_shape(shape).clip()
            }
            _ => picture_clip(shape),
        };
        clip.matrix = source.matrix;
        // Above 8 bits Y4M cannot state the siting, so it is best left as it was.
        if shape.sample != Sample::Integer(8) && shape.subsampling == source.shape.subsampling {
            clip.siting = source.siting;
        }
        clip
    }
}

fn picture_clip(shape: Shape) -> Clip {
    let mut clip = Clip::new(shape);
    clip.range = Range::Full;
    clip
}

/// A shader for the clips of one run.
pub(super) struct Engine {
    pub(super) shader: Shader,
    pub(super) options: hooks::Options,
    pub(super) inputs: Vec<Clip>,
    pub(super) output: Clip,
    /// The readers before those of the inputs, which only count frames.
    pub(super) clocks: usize,
    /// The code for each type of alpha so far, since the pictures of a sequence need not agree on having it.
    pub(super) variants: Mutex<Vec<(Option<Sample>, Arc<Code>)>>,
    /// It goes last, after the pipelines.
    pub(super) gpu: Option<Gpu>,
}

pub(super) enum Code {
    Cpu(CpuFilter, Mutex<Storage>),
    Gpu(GpuFilter),
}

impl Engine {
    /// The code for frames with this type of alpha.
    pub(super) fn code(&self, alpha: Option<Sample>) -> Result<Arc<Code>> {
        let alpha = alpha.filter(|_| !self.shader.is_toy());
        let mut variants = self.variants.lock().expect(NO_PANIC);
        if let Some((_, code)) = variants.iter().find(|variant| variant.0 == alpha) {
            return Ok(code.clone());
        }
        let (mut inputs, mut output) = (self.inputs.clone(), self.output);
        inputs.iter_mut().for_each(|input| input.alpha = alpha);
        output.alpha = alpha.map(|_| output.shape.sample);
        let filter = Filter::new(&self.shader, &inputs, &output, &self.options)?;
        if variants.is_empty() {
            filter.warnings().iter().for_each(|warning| note(&warning.to_string()));
        } else if filter.has_storage() {
            return Err(Error::new(
                "a shader with STORAGE needs the same type of alpha in every frame",
            ));
        }
        let code = Arc::new(match &self.gpu {
            Some(gpu) => Code::Gpu(GpuFilter::new(&filter, gpu.device())?),
            None => {
                let compiled = CpuFilter::new(&filter, program::cpu()?)?;
                warn_of_fallback(compiled.fallback_reason());
                Code::Cpu(compiled, filter.storage().into())
            }
        });
        variants.push((alpha, code.clone()));
        Ok(code)
    }

    /// The machine code for the first frame.
    pub(super) fn listing(&self) -> Result<String> {
        match &*self.variants.lock().expect(NO_PANIC)[0].1 {
            Code::Cpu(cpu, _) => Ok(cpu.listing()),
            Code::Gpu(_) => Err(Error::usage("--emit shows the code for the CPU")),
        }
    }

    /// Whether each frame must wait for the one before it.
    pub(super) fn is_sequential(&self) -> bool {
        let variants = self.variants.lock().expect(NO_PANIC);
        variants
            .iter()
            .any(|(_, code)| matches!(&**code, Code::Cpu(cpu, _) if cpu.filter().has_storage()))
    }

    /// Computes a frame and its alpha. Unless this is the `last` run for it, all else stays as it was.
    pub(super) fn run(
        &self,
        inputs: &Inputs<'_>,
        extras: &mut Extras,
        output: &mut Frame,
        crew: Crew<'_>,
        last: bool,
    ) -> Result<()> {
        let alpha = extras.alpha.as_ref().filter(|_| !self.shader.is_toy());
        let code = self.code(alpha.map(|alpha| alpha.shape().sample))?;
        let frames = WithAlpha {
            inputs: Inputs { frames: &inputs.frames[self.clocks..], ..*inputs },
            alpha,
        };
        let shape = self.output.shape;
        let mut new_alpha =
            alpha.map(|_| Frame::new(Shape { family: Family::Gray, subsampling: [0; 2], ..shape }));
        let planes = output.planes_mut().chain(new_alpha.iter_mut().flat_map(Frame::planes_mut));
        match (&*code, &self.gpu) {
            (Code::Cpu(cpu, storage), _) if last && cpu.filter().has_storage() => {
                cpu.run(&frames, planes, &mut storage.lock().expect(NO_PANIC), crew)?;
            }
            (Code::Cpu(cpu, storage), _) => {
                let mut copy = storage.lock().expect(NO_PANIC).clone();
                cpu.run(&frames, planes, &mut copy, crew)?;
            }
            (Code::Gpu(compiled), gpu) => {
                compiled.run(gpu.as_ref().expect("it was compiled for one"), &frames, planes)?
            }
        }
        if last {
            extras.alpha = new_alpha;
            extras.metadata.reshape(inputs.frames[0].shape(), shape);
        }
        Ok(())
    }
}

/// The frames of the inputs, and then the alpha of the first as a further clip.
struct WithAlpha<'a> {
    inputs: Inputs<'a>,
    alpha: Option<&'a Frame>,
}

impl FrameInfo for WithAlpha<'_> {
    fn number(&self) -> i32 {
        self.inputs.number
    }

    fn property(&self, _: usize, _: &CStr) -> Option<Property> {
        None
    }
}

impl Frames for WithAlpha<'_> {
    fn plane(&self, clip: usize, plane: usize) -> Plane<'_> {
        self.inputs
            .frames
            .get(clip)
            .or(self.alpha)
            .expect("the filter was made for these clips")
            .plane(plane)
    }
}
