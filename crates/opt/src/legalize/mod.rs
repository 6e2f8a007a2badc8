//! Rewrites for the writers of source languages, which say less than SPIR-V does.
//!
//! Each pass replaces one feature by plainer code with the same results. A writer runs those that
//! its language needs, and still refuses whatever they leave.

mod rounding;

pub use rounding::expand_rounding_modes;
