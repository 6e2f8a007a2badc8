//! Rewrites for the back ends that can express less than SPIR-V can.
//!
//! [`compute_kernel`] and [`canvas_kernel`] do all that the JIT needs. The other passes serve the writers of source
//! languages. Each replaces one feature by plainer code with the same results. A writer runs those
//! that its language needs, and still refuses whatever they leave.
//!
//! | Pass | What a language may lack |
//! |---|---|
//! | [`bind_globals`] | Parameters that point to global variables |
//! | [`inline_functions`] | Any other kind of parameter, or an instruction outside `main` |
//! | [`split_varying`] | Inputs and outputs that are structs |
//! | [`spread_non_uniform`] | A way to call a handle non-uniform, other than by its index |
//! | [`add_texel_offsets`] | An offset for reads and writes of single texels |
//! | [`expand_rounding_modes`] | Conversions with a rounding mode |
//! | [`expand_fast_math`] | Rules of floating point for single instructions |

mod calls;
mod canvas;
mod compute;
mod fast_math;
mod non_uniform;
mod rounding;
mod texel_offsets;
mod varyings;

pub use calls::{TooLarge, bind_globals, inline_functions};
pub use canvas::{Address, Canvas, CanvasKernel, Picture, canvas_kernel};
pub use compute::{ComputeShader, compute_kernel};
pub use fast_math::expand_fast_math;
pub use non_uniform::spread_non_uniform;
pub use rounding::expand_rounding_modes;
pub use texel_offsets::add_texel_offsets;
pub use varyings::split_varying;
