//! What must hold for any bytes at all. Each check panics if it does not.
//!
//! The fuzzers in `fuzz/` and the short runs of the tests both call these.

pub(crate) mod dispatch;
mod exactness;
mod hooks;
mod mutate;
mod pixel;
pub(crate) mod seeds;
pub(crate) mod shader;
mod writers;

pub use self::dispatch::dispatch;
pub use self::hooks::hooks;
pub use self::mutate::mutate;
pub use self::pixel::{infix, postfix};
pub use self::shader::{glsl, ir, module, spirv};
pub use self::writers::writers;
