//! Helpers that the tests of several crates share.
//!
//! A test that needs something outside the project asks for it here. If it is missing, the check is
//! skipped with a line that says so. It fails instead if the environment variable `RADDLE_REQUIRE`
//! lists that [`Need`], as in `RADDLE_REQUIRE="spirv-tools glslc avx2"`.
//!
//! ```no_run
//! # let words = [];
//! let Some(validator) = raddle_testkit::Tool::find("spirv-val") else { return };
//! validator.run(&["-"], &raddle_testkit::to_bytes(&words)).unwrap();
//! ```

#![deny(unsafe_code)]

#[expect(unsafe_code, reason = "only the system can make a page fault")]
mod fenced;
pub mod flow;
mod needs;
pub mod nonsense;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[expect(unsafe_code, reason = "only the system can hold a process to rules")]
pub mod pages;
#[expect(unsafe_code, reason = "Vulkan trusts a shader to stay inside its buffers")]
mod vulkan;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, thread};

pub use fenced::Fenced;
pub use needs::{Need, instruction_sets, skip, targets};
use raddle_ir::spirv::Op;
pub use vulkan::{compute, gpu};

/// The seeds of a random test: so many, unless `RADDLE_SEEDS` asks for another number.
pub fn seeds(default: u64) -> std::ops::Range<u64> {
    0..env::var("RADDLE_SEEDS").map_or(default, |count| count.parse().expect("a number"))
}

/// A program on the `PATH`.
#[derive(Clone, Debug)]
pub struct Tool(PathBuf);

impl Tool {
    /// The program `name`: glslc, glslangValidator, xcrun, bash, a build tool or one of SPIRV-Tools. If there is none, this
    /// calls [`skip`].
    pub fn find(name: &str) -> Option<Self> {
        let file = format!("{name}{}", env::consts::EXE_SUFFIX);
        let folders = env::var_os("PATH").unwrap_or_default();
        let found = env::split_paths(&folders).map(|it| it.join(&file)).find(|it| it.is_file());
        if found.is_none() {
            skip(match name {
                "glslc" | "glslangValidator" => Need::Glslc,
                "xcrun" => Need::Metal,
                "bash" => Need::Bash,
                "cc" | "c++" | "cmake" | "meson" | "ninja" => Need::BuildTools,
                _ => Need::SpirvTools,
            });
        }
        found.map(Self)
    }

    /// The Python of `scripts/tools`, which has NumPy. If there is none, this calls [`skip`].
    pub fn python() -> Option<Self> {
        let found = env::var_os("RADDLE_PYTHON");
        if found.is_none() {
            skip(Need::Numpy);
        }
        found.map(|path| Self(path.into()))
    }

    /// A command that starts it.
    pub fn command(&self) -> Command {
        Command::new(&self.0)
    }

    /// Runs it on `input`, and returns its standard output or, if it fails, all that it printed.
    pub fn run(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
        let mut command = self.command();
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|error| format!("{:?}: {error}", self.0))?;
        let mut stdin = child.stdin.take().expect("stdin is piped");
        let output = thread::scope(|scope| {
            // A tool that fails early closes the pipe; its status tells why.
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().expect("the child was started")
        });
        if output.status.success() {
            return Ok(output.stdout);
        }
        Err(String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned())
    }
}

/// The bytes of a SPIR-V module.
pub fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The words of a SPIR-V module.
pub fn to_words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// The instructions of a SPIR-V module.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = &words[5..];
    std::iter::from_fn(move || rest.split_off(..*rest.first()? as usize >> 16))
}

/// The module without the instructions that have these opcodes.
pub fn without(words: &[u32], ops: &[Op]) -> Vec<u32> {
    let kept = instructions(words).filter(|inst| ops.iter().all(|&op| inst[0] as u16 != op as u16));
    words[..5].iter().chain(kept.flatten()).copied().collect()
}

/// Has `spirv-val` check a module for `target`, such as `vulkan1.1`, unless that is [skipped](skip).
///
/// # Panics
/// If the module is invalid, with the reason and the module's text.
#[track_caller]
pub fn validate(words: &[u32], target: &str) {
    let Some(validator) = Tool::find("spirv-val") else { return };
    let args = ["--target-env", target, "--scalar-block-layout", "-"];
    if let Err(reason) = validator.run(&args, &to_bytes(words)) {
        panic!("{}\nspirv-val: {reason}", disassemble(words).unwrap_or_default());
    }
}

/// The text of a module by `spirv-dis`, or `None` if that is [skipped](skip).
pub fn disassemble(words: &[u32]) -> Option<String> {
    let text = Tool::find("spirv-dis")?.run(&["--no-header", "-"], &to_bytes(words));
    Some(text.map_or_else(|reason| reason, |text| String::from_utf8_lossy(&text).into_owned()))
}

/// The module that `spirv-as` makes of `text` for `target`, or `None` if that is [skipped](skip).
///
/// # Panics
/// If the text does not assemble.
#[track_caller]
pub fn assemble(text: &str, target: &str) -> Option<Vec<u32>> {
    match Tool::find("spirv-as")?.run(&["--target-env", target, "-", "-o", "-"], text.as_bytes()) {
        Ok(bytes) => Some(to_words(&bytes)),
        Err(reason) => panic!("{text}\nspirv-as: {reason}"),
    }
}

/// The module that `glslc` makes of `source`, or `None` if that is [skipped](skip). `stage` is a
/// file extension, such as `comp`.
///
/// # Panics
/// If the source does not compile.
#[track_caller]
pub fn glslc(source: &str, stage: &str, target: &str) -> Option<Vec<u32>> {
    let (stage, target) = (format!("-fshader-stage={stage}"), format!("--target-env={target}"));
    match Tool::find("glslc")?.run(&[&stage, &target, "-", "-o", "-"], source.as_bytes()) {
        Ok(bytes) => Some(to_words(&bytes)),
        Err(reason) => panic!("{source}\nglslc: {reason}"),
    }
}
