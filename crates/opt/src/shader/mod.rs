//! The passes that only shaders need. [`crate::pipeline::shader`] gives their order.

pub(crate) mod compact;
mod facts;
pub(crate) mod inline;
pub(crate) mod interface;
pub(crate) mod variables;

pub(crate) use facts::{Declarations, Facts, is_narrow};
