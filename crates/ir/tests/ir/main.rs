//! Tests of the IR's text form and dominators. Those of the verifier and the interpreter are files.

mod dominators;
mod text;

use raddle_ir::Module;

fn parse(text: &str) -> Module {
    raddle_ir::text::parse(text).unwrap_or_else(|error| panic!("{}", error.render("ir", text)))
}
