//! Tests of the IR's text form, verifier, dominators and interpreter.

mod dominators;
mod interpreter;
mod text;
mod verify;

use raddle_ir::Module;

fn parse(text: &str) -> Module {
    raddle_ir::text::parse(text).unwrap_or_else(|error| panic!("{}", error.render("ir", text)))
}
