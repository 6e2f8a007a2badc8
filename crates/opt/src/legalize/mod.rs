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
//! | [`supply_functions`] | Built-in functions, and some operators on vectors |
//! | [`flatten_varyings`] | Inputs and outputs other than one scalar or vector for each location |
//! | [`adjust_position`] | Vulkan's clip space |
//! | [`builtins_from_uniform`] | Built-in inputs that only the host knows, such as the first vertex |
//! | [`sizes_from_buffer`] | The length of a run-time array |
//! | [`split_samplers`] | Combined samplers |
//! | [`combine_samplers`] | Separate textures and samplers |

mod buffer_sizes;
mod builtins;
mod calls;
mod canvas;
mod compute;
mod edit;
mod fast_math;
mod flatten;
mod non_uniform;
mod position;
mod rounding;
mod samplers;
mod supply;
mod texel_offsets;
mod varyings;

pub use buffer_sizes::sizes_from_buffer;
pub use builtins::builtins_from_uniform;
pub use calls::{TooLarge, bind_globals, inline_functions};
pub use canvas::{Address, Canvas, CanvasKernel, Picture, canvas_kernel};
pub use compute::{ComputeShader, compute_kernel};
pub use edit::reached_globals;
pub use fast_math::expand_fast_math;
pub use flatten::flatten_varyings;
pub use non_uniform::spread_non_uniform;
pub use position::adjust_position;
pub use rounding::expand_rounding_modes;
pub use samplers::{combine_samplers, compared_handles, handle_root, split_samplers};
pub use supply::supply_functions;
pub use texel_offsets::add_texel_offsets;
pub use varyings::split_varying;
