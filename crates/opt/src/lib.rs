//! Passes over the IR. Each takes a valid function and leaves one with the same results and the
//! same merge hints, in time close to linear and without recursion that grows with the input.

#![forbid(unsafe_code)]

mod contract;
mod dead_code;
mod if_conversion;
mod integers;
pub mod legalize;
mod math;
pub mod pipeline;
mod promote;
mod range;
mod reach;
pub mod regions;
mod rewrite;
mod shader;
mod simplify;
mod speculate;
mod splice;
mod split_arrays;
pub mod structurize;
mod unroll;
mod varying;

pub use contract::{contract, keep_products_apart};
pub use dead_code::aggressive::{Stage, Usage, remove_dead_code_of_stage};
pub use dead_code::{remove_dead_code, remove_unreachable_code};
pub use math::{MAX_INSTRUCTIONS, MathTarget};
pub use promote::{definition_blocks, promote, promote_cheaply, repair_ssa, try_promote};
pub use range::{Range, most_runs, ranges};
pub use rewrite::{map_uses_in_block, remove_empty_accesses, rewrite, use_counts};
pub use simplify::simplify;
pub use speculate::FIRST_GUESS;
pub use splice::{Renumbering, can_splice, splice};
pub use structurize::structurize;
pub use varying::{Varying, stored_local};
