//! Analyses and passes over the IR.
//!
//! | Module | Job |
//! |---|---|
//! | [`pipeline`] | Names each pass, lists the order for shaders and for pixel kernels, and runs those lists |
//! | `analysis` | Value ranges, SIMD divergence, and the [region tree](regions) of a structured function |
//! | `transform` | The optimizations, one to a file |
//! | [`mod@structurize`] | Turns any control flow into nested ifs and loops |
//! | `math` | Expands `sin`, `pow` and the like into plain arithmetic |
//! | [`number`] | Has handles to scalars of any type, whose operators emit code |
//! | [`legalize`] | Turns a compute shader into a kernel, and replaces what a shading language cannot express |
//!
//! Each pass takes a valid function and leaves one with the same results and the same merge hints. It
//! takes time close to linear, and has no recursion that grows with the input.

#![forbid(unsafe_code)]

mod analysis;
pub mod legalize;
mod math;
pub mod number;
pub mod pipeline;
pub mod structurize;
mod transform;

pub use analysis::range::{Range, ranges};
pub use analysis::regions;
pub use analysis::varying::{Varying, stored_local};
pub use math::{MAX_INSTRUCTIONS, MathTarget, expand_exponents, split_reciprocal};
pub use structurize::structurize;
pub use transform::bounded_counters::most_runs;
pub use transform::contract::{contract, keep_products_apart};
pub use transform::dead_code::aggressive::{Stage, Usage, remove_dead_code_of_stage};
pub use transform::dead_code::{remove_dead_code, remove_unreachable_code};
pub use transform::promote::{
    definition_blocks, promote, promote_cheaply, repair_ssa, try_promote,
};
pub use transform::rewrite::{map_uses_in_block, remove_empty_accesses, rewrite, use_counts};
pub use transform::simplify::{evaluate, simplify};
pub use transform::speculate::FIRST_GUESS;
