//! Runs compute shaders on slices, on the CPU or on Vulkan.
//!
//! A [`Program`] is a checked shader from GLSL or SPIR-V. A back end compiles it once, and then
//! dispatches it any number of times on [`Bindings`], which borrow the caller's memory.
//!
//! ```
//! use raddle::compute::{Bindings, CpuProgram, Options, Program};
//!
//! let source = "#version 450
//!     layout(local_size_x = 64) in;
//!     layout(binding = 0) readonly buffer X { float x[]; };
//!     layout(binding = 1) buffer Y { float y[]; };
//!     layout(push_constant) uniform Push { float a; };
//!     void main() { y[gl_GlobalInvocationID.x] += a * x[gl_GlobalInvocationID.x]; }";
//! let program = Program::from_glsl("saxpy.comp", source, &Options::default())?;
//! let compiled = CpuProgram::new(&program)?;
//!
//! let (x, mut y) = ([1.0f32, 2.0, 3.0], [10.0f32; 3]);
//! let mut bindings = Bindings::new().buffer(0, &x).buffer_mut(1, &mut y).push(&[0.5f32]);
//! compiled.dispatch([1, 1, 1], &mut bindings)?;
//! assert_eq!(y, [10.5, 11.0, 11.5]);
//! # Ok::<(), raddle::compute::Error>(())
//! ```
//!
//! Of the 64 invocations there, 61 reach past the slices. Their reads give 0 and their writes are
//! dropped: no shader can reach outside what was bound, and one that never ends gets an error.

// `program` compiles the source, and has `uses` and `interface` find what it must be given.
// `validate` holds `bindings` against that, before `cpu` or `gpu` runs it.
mod bindings;
#[cfg(feature = "jit")]
mod cpu;
mod error;
#[cfg(feature = "vulkan")]
mod gpu;
mod interface;
mod program;
mod uses;
mod validate;

#[cfg(feature = "vulkan")]
pub use raddle_gpu::Gpu;
pub use raddle_ir::dispatch::{
    Channel, Filter, Format, MAX_GROUPS, MAX_JUMPS, MAX_RESOURCE_BYTES, Numbers, SUBGROUP_SIZE,
    Sampler, Slot, Texels, Wrap,
};
#[cfg(feature = "jit")]
pub use raddle_jit::CpuTarget;

pub use self::bindings::{Bindings, Pointer};
#[cfg(feature = "jit")]
pub use self::cpu::CpuProgram;
pub use self::error::{Error, Problem};
pub(crate) use self::error::{refused, too_many_jumps};
#[cfg(feature = "vulkan")]
pub use self::gpu::GpuProgram;
pub use self::interface::{Descriptor, ImageKind, Kind};
pub use self::program::{Options, Program};
