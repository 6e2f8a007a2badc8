//! The tests of the passes and the structurizer.

mod files;
mod structurize;
