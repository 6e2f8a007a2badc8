//! Analyses, which read the IR and change nothing. None is cached: a pass computes what it needs.

pub(crate) mod facts;
pub(crate) mod range;
pub(crate) mod reach;
pub mod regions;
pub(crate) mod varying;
