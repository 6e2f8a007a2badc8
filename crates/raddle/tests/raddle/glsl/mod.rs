//! The tests of GLSL that generate their input or are about the interface. The rest are file tests.

mod arithmetic;
mod intrinsics;
mod limits;
mod pipelines;
mod preprocessor;
mod reports;
mod stages;

use raddle::glsl::{Compiler, Error, Message};
use raddle::ir::spirv::Op;
use raddle_testkit::instructions;

fn compiler() -> Compiler {
    Compiler::new().vulkan(3)
}

/// The module of a shader that must compile without a message, once spirv-val has accepted it.
#[track_caller]
fn build(compiler: &Compiler, name: &str, source: &str) -> Vec<u32> {
    let compiled =
        compiler.compile(name, source).unwrap_or_else(|error| panic!("{error}\n{source}"));
    assert_eq!(compiled.warnings, []);
    let target = match compiled.output[1] >> 8 & 0xFF {
        0 => "vulkan1.0",
        1..=3 => "vulkan1.1",
        4 | 5 => "vulkan1.2",
        _ => "vulkan1.3",
    };
    raddle_testkit::validate(&compiled.output, target);
    compiled.output
}

/// The messages about a shader that must not compile.
#[track_caller]
fn errors(name: &str, source: &str) -> Vec<Message> {
    match compiler().compile(name, source) {
        Err(Error::Shader(messages)) => messages,
        other => panic!("expected errors, got {:?} for\n{source}", other.map(|it| it.warnings)),
    }
}

/// The operands of each instruction with this opcode.
fn find(words: &[u32], op: Op) -> Vec<&[u32]> {
    let found = instructions(words).filter(|inst| inst[0] & 0xFFFF == op as u32);
    found.map(|inst| &inst[1..]).collect()
}
