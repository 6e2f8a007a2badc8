//! GLSL through the library. Modules are judged by spirv-val, and results by glslc's on Vulkan.

#[cfg(feature = "vulkan")]
mod arithmetic;
mod diagnostics;
#[cfg(feature = "vulkan")]
mod execution;
mod intrinsics;
mod limits;
mod optimizer;
mod pipelines;
mod preprocessor;
mod qualifiers;
mod reports;
mod stages;

use raddle::glsl::{Compiler, Error, Message};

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
fn find(words: &[u32], op: raddle::ir::spirv::Op) -> Vec<&[u32]> {
    let (mut rest, mut found) = (&words[5..], Vec::new());
    while let Some(&first) = rest.first() {
        let instruction = rest.split_off(..(first >> 16) as usize).expect("a whole instruction");
        found.extend((first & 0xFFFF == op as u32).then(|| &instruction[1..]));
    }
    found
}

#[cfg(feature = "vulkan")]
use crate::compute as run;

/// The seeds of a property test. `RADDLE_SEEDS` asks for another number of them.
fn seeds(default: u64) -> std::ops::Range<u64> {
    0..std::env::var("RADDLE_SEEDS").map_or(default, |count| count.parse().expect("a number"))
}
