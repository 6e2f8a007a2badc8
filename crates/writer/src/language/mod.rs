//! The dialects.

pub(crate) mod glsl;
