//! The passes that optimize, and the walks that they share. [`crate::pipeline`] gives their order.

pub(crate) mod bounded_counters;
pub(crate) mod contract;
pub(crate) mod dead_code;
pub(crate) mod if_conversion;
pub(crate) mod inline;
pub(crate) mod integers;
pub(crate) mod interface;
pub(crate) mod merge_blocks;
pub(crate) mod promote;
pub(crate) mod ranges;
pub(crate) mod rewrite;
pub(crate) mod simplify;
pub(crate) mod speculate;
pub(crate) mod split_arrays;
pub(crate) mod unroll;
pub(crate) mod variables;
