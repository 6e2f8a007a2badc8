//! The judges of a shader that are no part of Raddle: SPIRV-Tools, glslc and a Vulkan driver.
//!
//! Each passes whatever it is given if its tool is missing, which [`raddle_testkit`] then reports.

use raddle::glsl::{Stage, stage_extension};
use raddle_testkit::{Tool, to_bytes, to_words};

use crate::values::Run;
use crate::{cache, dispatch};

/// Has spirv-val check a module, for the oldest Vulkan that takes its version of SPIR-V.
pub(crate) fn validate(words: &[u32]) -> Result<(), String> {
    let minor = match words[1] >> 8 & 0xFF {
        0 => 0,
        1..=3 => 1,
        4 | 5 => 2,
        _ => 3,
    };
    let arguments = ["--target-env", &format!("vulkan1.{minor}"), "--scalar-block-layout", "-"];
    match run_tool("spirv-val", &arguments, &to_bytes(words)) {
        Ok(_) => Ok(()),
        Err(why) => Err(format!("{why}\n{}", disassemble(words, false)?.unwrap_or_default())),
    }
}

pub(crate) fn disassemble(words: &[u32], annotates: bool) -> Result<Option<String>, String> {
    let mut arguments = vec!["--no-header", "--no-indent", "-"];
    arguments.extend(annotates.then_some("--comment"));
    let text = run_tool("spirv-dis", &arguments, &to_bytes(words))?;
    Ok(text.map(|text| String::from_utf8_lossy(&text).replace("\r\n", "\n")))
}

pub(crate) fn assemble(text: &str, minor: u8) -> Result<Option<Vec<u32>>, String> {
    let arguments = ["--target-env", &format!("vulkan1.{minor}"), "-", "-o", "-"];
    let bytes = run_tool("spirv-as", &arguments, text.as_bytes());
    Ok(bytes.map_err(|why| format!("{why}\n{text}"))?.as_deref().map(to_words))
}

pub(crate) fn glslc(source: &str, stage: Stage, minor: u8) -> Result<Option<Vec<u32>>, String> {
    let stage = format!("-fshader-stage={}", stage_extension(stage).ok_or("GLSL lacks the stage")?);
    let arguments = [&stage, &format!("--target-env=vulkan1.{minor}"), "-", "-o", "-"];
    let bytes = run_tool("glslc", &arguments, source.as_bytes());
    Ok(bytes.map_err(|why| format!("{why}\n{source}"))?.as_deref().map(to_words))
}

fn run_tool(name: &str, arguments: &[&str], input: &[u8]) -> Result<Option<Vec<u8>>, String> {
    let output = Tool::find(name).map(|tool| cache::run(&tool, arguments, input));
    output.transpose().map_err(|why| format!("{name}: {why}"))
}

/// Validates a module, and dispatches it for each of `runs`. `name` says what made it.
pub(crate) fn validate_and_run(words: &[u32], runs: &[Run], name: &str) -> Result<(), String> {
    validate(words).map_err(|why| format!("{name} is invalid:\n{why}"))?;
    runs.iter().try_for_each(|run| dispatch::run(words, run, name))
}
