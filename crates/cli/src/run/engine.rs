//! One interface to every kind of compiled program, on the CPU or on a GPU.

use std::collections::BTreeSet;
use std::ffi::CString;

use raddle::pixel::{CpuFilter, Crew, Frame, FrameFilter, Gpu, GpuFilter, Inputs, Mode, Shape};

use super::flags::Flags;
use super::reader::Reader;
use super::{Run, shader};
use crate::error::note;
use crate::picture::Extras;
use crate::{Error, Result, program};

/// A compiled program.
pub(super) enum Engine {
    Cpu(CpuFilter),
    Gpu(GpuFilter, Box<Gpu>),
    PerFrame(FrameFilter),
    Shader(Box<shader::Engine>),
}

impl Engine {
    pub(super) fn new(
        run: &Run,
        program: &program::Program,
        readers: &[Reader],
        gpu: Option<Gpu>,
    ) -> Result<Self> {
        let clips: &[Shape] = &readers.iter().map(|reader| reader.shape).collect::<Vec<_>>();
        let sample = run.program.output_sample(clips[0]);
        if run.program.mode() == Mode::Frame {
            let filter = program.frame_filter(clips, sample)?;
            warn_of_mismatches(
                &run.flags,
                readers,
                &filter.clips_used(),
                filter.properties_needed(),
            );
            warn_of_fallback(filter.fallback_reason().as_deref());
            return Ok(Self::PerFrame(filter));
        }
        let filter = program.filter(clips, sample)?;
        warn_of_mismatches(&run.flags, readers, &filter.clips_used(), filter.properties_needed());
        if let Some(gpu) = gpu {
            return Ok(Self::Gpu(GpuFilter::new(&filter, gpu.device())?, gpu.into()));
        }
        let filter = CpuFilter::new(&filter, program::cpu()?);
        warn_of_fallback(filter.fallback_reason());
        Ok(Self::Cpu(filter))
    }

    /// Whether each frame must wait for the one before it.
    pub(super) fn is_sequential(&self) -> bool {
        matches!(self, Self::Shader(engine) if engine.is_sequential())
    }

    /// How many times its progress goes from 0 to 1 in a frame of this shape.
    pub(super) fn parts(&self, shape: Shape) -> usize {
        if let Self::Shader(_) = self { 1 } else { shape.planes() }
    }

    /// Computes a frame. `last` says whether this is the last time that it does so.
    pub(super) fn run(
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

/// Warns of inputs that the program does not read, and of properties that it reads but is not
/// given. Both are allowed, but are usually mistakes.
fn warn_of_mismatches(
    flags: &Flags,
    readers: &[Reader],
    used: &[bool],
    properties: BTreeSet<CString>,
) {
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
    let is_given = |key: &CString| flags.properties.iter().any(|given| given.0 == *key);
    for key in properties.iter().filter(|key| !is_given(key)) {
        let key = key.to_string_lossy();
        note(&format!("warning: the property `{key}` is read as NaN, since no --prop gives it"));
    }
}

pub(super) fn warn_of_fallback(reason: Option<&str>) {
    if let Some(reason) = reason {
        note(&format!("warning: the program is interpreted, slowly: {reason}"));
    }
}
