//! The tests of the SPIR-V reader and writer.

mod write;
