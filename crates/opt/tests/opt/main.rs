//! The tests of the passes and the structurizer.

mod structurize;
