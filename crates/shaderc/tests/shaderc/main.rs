//! Tests of the C library: its functions as Rust calls them, and its header as C and C++ read it.

mod compiling;
#[cfg(target_os = "linux")]
mod header;
mod includes;
mod memory;
mod session;

use std::ffi::c_int;

use session::{Compile, Made, Session, set};

const VERTEX: c_int = 0;
const FRAGMENT: c_int = 1;
const COMPUTE: c_int = 2;
const INFERRED: c_int = 6;

const EMPTY: &str = "#version 450\nvoid main() {}";
