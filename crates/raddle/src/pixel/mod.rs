//! Compiles and runs pixel programs, which compute images.
//!
//! A [`Filter`] is a checked per-sample program for clips of known [`Shape`]s. A back end compiles
//! it, and runs it on [`Frames`]: this module's own [`Frame`]s, or a host's memory.
//!
//! ```
//! use raddle::pixel::{CpuFilter, CpuTarget, Family, Filter, Frame, Inputs, Options, Sample, Shape};
//!
//! let shape = Shape::new(Family::Gray, Sample::Integer(8), 4, 1);
//! let filter = Filter::new(&["x X 10 * +"], &[shape], shape.sample, &Options::default())?;
//! let compiled = CpuFilter::new(&filter, CpuTarget::best());
//!
//! let (mut input, mut output) = (Frame::new(shape), Frame::new(filter.output()));
//! input.bytes_mut().fill(7);
//! compiled.run(&Inputs { number: 0, frames: &[input] }, &mut output, 1)?;
//! assert_eq!(output.bytes(), [7, 17, 27, 37]);
//! # Ok::<(), raddle::pixel::Error>(())
//! ```
//!
//! A [`FrameFilter`] runs once per frame instead, and a [`Formula`] computes one number from a
//! frame's properties. Equal programs share their compiled code for as long as any of them lives.

// `filter` compiles text to kernels, and `fuse` fuses two filters. `cpu` and `gpu` run a filter,
// and `per_frame` the other kinds of program.
#[cfg(feature = "jit")]
mod cpu;
mod error;
mod filter;
mod frame;
#[cfg(feature = "jit")]
mod fuse;
#[cfg(feature = "vulkan")]
mod gpu;
#[cfg(feature = "jit")]
mod per_frame;

pub use raddle_expr::{
    Family, FrameInfo, Mode, Options, Pass, Passes, Property, Sample, Shape, Source, Syntax,
    Uniform, features,
};
#[cfg(feature = "vulkan")]
pub use raddle_gpu::Gpu;
pub use raddle_ir::kernel::{Boundary, MAX_SIDE, Plane, PlaneMut, Size};
#[cfg(feature = "jit")]
pub use raddle_jit::{CpuTarget, TargetError};

#[cfg(feature = "jit")]
pub use self::cpu::CpuFilter;
pub use self::error::Error;
pub use self::filter::{Filter, Text};
pub use self::frame::{Frame, Frames, Inputs};
#[cfg(feature = "vulkan")]
pub use self::gpu::{GPU_MACRO, GpuFilter};
#[cfg(feature = "jit")]
pub use self::per_frame::{Change, Formula, FrameFilter};
#[cfg(feature = "jit")]
pub use crate::threads::Crew;

/// What a host needs to run filters on a Vulkan device, its own or one that [`Gpu`] opens.
#[cfg(feature = "vulkan")]
pub mod vulkan {
    pub use raddle_gpu::{
        ArrayBuffer, Batch, Buffer, Context, Device, Download, Error, Gpu, GpuKernel, Handles, Job,
        Layout, ROW_ALIGNMENT, Recorder, Session, Shader, Surface, Traits, Turn, Turnstile, vk,
    };
}
