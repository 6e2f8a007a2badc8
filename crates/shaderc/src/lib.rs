//! Raddle as a C library with the interface of libshaderc. It converts C's types, and leaves all
//! compiling to the `raddle` library. `include/shaderc/shaderc.h` says what each function does.
//!
//! | Module | Job |
//! |---|---|
//! | `compile` | Has the compiler's handle, and the functions that compile. |
//! | `options` | Has the options and their setters. |
//! | `lacking` | Fails a compilation that an option without a counterpart would have changed. |
//! | `include` | Asks the caller's callbacks for included files. |
//! | `result` | Holds an output or messages, for the caller to read. |
//! | `convert` | Reads C's strings and the header's enumerations. |
//!
//! There is no global state, and compiling changes no handle, so threads need no locks.
//!
//! # Safety
//!
//! All functions have one contract. A handle is null, or comes from this library and has not been
//! released, and no other thread uses it while it is changed or released. Any other pointer is null
//! or valid for what the header says of it. Enumerations arrive as integers, since C may pass any
//! value.

#![expect(clippy::missing_safety_doc, reason = "the one contract is at the top of the crate")]

mod compile;
mod convert;
mod include;
mod lacking;
mod options;
mod result;

pub use compile::*;
pub use include::{IncludeResult, Release, Resolve};
pub use lacking::*;
pub use options::*;
pub use result::*;
