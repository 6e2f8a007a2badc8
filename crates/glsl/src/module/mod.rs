//! Plans the stages of a module from its syntax alone, once for all its variants.
//!
//! A module is a file with several stages, or with imports. `plan` decides which declarations each
//! stage has, `merge` joins the repeated ones, and `dependence` finds what each constant can
//! change.

pub(crate) mod dependence;
mod merge;
pub(crate) mod plan;
pub(crate) mod value;
