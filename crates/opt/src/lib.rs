//! Passes over the IR. Each takes a valid function and leaves one with the same results and the
//! same merge hints, in time close to linear and without recursion that grows with the input.

#![forbid(unsafe_code)]

mod dead_code;
mod promote;
mod simplify;

pub use dead_code::remove_dead_code;
pub use promote::{definition_blocks, promote, repair_ssa};
pub use simplify::simplify;
