//! Runs mpv's hook shaders and Shadertoy-style shaders on video frames, on the CPU or on Vulkan.
//!
//! A [`Shader`] is some files of hooks, or one *toy*. A [`Filter`] is that shader for clips of known formats,
//! and a back end compiles it.
//!
//! ```
//! use raddle::hooks::{Clip, CpuFilter, Filter, Options, Shader};
//! use raddle::pixel::{CpuTarget, Family, Frame, Inputs, Sample, Shape, Text};
//!
//! let text = "//!HOOK LUMA
//!     //!BIND HOOKED
//!     vec4 hook() { return max(HOOKED_texOff(0), HOOKED_texOff(vec2(1, 0))); }";
//! let shader = Shader::new(&[Text { name: "grow.glsl", text }])?;
//! let clip = Clip::new(Shape::new(Family::Gray, Sample::Integer(8), 4, 1));
//! let filter = Filter::new(&shader, &[clip], &clip, &Options::default())?;
//! let compiled = CpuFilter::new(&filter, CpuTarget::best())?;
//!
//! let (mut input, mut output) = (Frame::new(clip.shape), Frame::new(clip.shape));
//! input.bytes_mut().copy_from_slice(&[0, 0, 9, 0]);
//! let inputs = Inputs { number: 0, frames: &[input] };
//! compiled.run(&inputs, output.planes_mut(), &mut filter.storage(), 1)?;
//! assert_eq!(output.bytes(), [0, 9, 9, 0]);
//! # Ok::<(), raddle::hooks::Error>(())
//! ```

// `filter` plans the passes and compiles their GLSL, and `kernels` legalizes those that the output needs. `cpu`
// and `gpu` run the kernels, and `interpreted` runs the passes as they are written.
#[cfg(feature = "jit")]
mod cpu;
mod filter;
#[cfg(feature = "vulkan")]
mod gpu;
#[cfg(feature = "jit")]
mod interpreted;
mod kernels;

pub use raddle_hooks::{Clip, MAX_BYTES, Matrix, Range, Scaler, Siting, has_hooks};

#[cfg(feature = "jit")]
pub use self::cpu::CpuFilter;
pub use self::filter::{Filter, Options, Shader, Storage};
#[cfg(feature = "vulkan")]
pub use self::gpu::GpuFilter;
pub use crate::compute::Error;
