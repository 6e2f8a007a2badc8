//! The `raddle` command. It handles only arguments and files, and leaves all compiling to the
//! `raddle` library.
//!
//! | Module | Job |
//! |---|---|
//! | [`compile`], [`glslang`], [`reflect`], [`dispatch`], [`run`], [`completions`] | Are the commands. |
//! | [`options`], [`help`] | Parse the command line and write `--help`, from tables of options. |
//! | [`program`] | Loads pixel programs, and describes their clips. |
//! | [`picture`] | Decodes and encodes pictures, in every format but Y4M. |
//! | [`device`] | Names where a program runs, and on how many threads. |
//! | [`timing`] | Measures what `--time` prints. |
//! | [`files`], [`output`] | Read inputs, and write outputs whole or not at all. |
//! | [`error`], [`interrupt`], [`system`] | End the process early, and clean up. |

#![deny(unsafe_code)]

mod compile;
mod completions;
mod device;
mod dispatch;
mod error;
mod files;
mod glslang;
mod help;
mod interrupt;
mod options;
mod output;
mod picture;
mod program;
mod reflect;
mod run;
#[expect(unsafe_code, reason = "an allocator and a signal's action have no safe interface")]
mod system;
mod timing;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use error::{Error, Result};
use options::Command;

/// A row of [`COMMANDS`].
struct Entry {
    name: &'static str,
    summary: &'static str,
    new: fn() -> Box<dyn Command>,
}

const COMMANDS: &[Entry] = &[
    Entry {
        name: "compile",
        summary: "compile a shader or a pixel program",
        new: || Box::<compile::Compile>::default(),
    },
    Entry {
        name: "glslang",
        summary: "compile GLSL with the options of glslang and glslangValidator",
        new: || Box::<glslang::Glslang>::default(),
    },
    Entry {
        name: "reflect",
        summary: "describe the bindings, inputs and outputs of shaders as JSON",
        new: || Box::<reflect::Reflect>::default(),
    },
    Entry {
        name: "dispatch",
        summary: "run a compute shader on arrays and images",
        new: || Box::<dispatch::Dispatch>::default(),
    },
    Entry {
        name: "run",
        summary: "run a pixel program on images or video",
        new: || Box::<run::Run>::default(),
    },
    Entry {
        name: "completions",
        summary: "print a script that makes a shell complete these commands",
        new: || Box::new(completions::Completions),
    },
];

fn main() -> ExitCode {
    system::keep_freed_memory();
    interrupt::catch();
    let mut arguments = std::env::args_os();
    let name = PathBuf::from(arguments.next().unwrap_or_default());
    let arguments = arguments.collect();
    let result = match name.file_stem().and_then(|stem| stem.to_str()) {
        Some("glslc") => as_glslc(arguments),
        Some("glslang" | "glslangValidator") => {
            start(Box::<glslang::Glslang>::default(), arguments)
        }
        _ => choose_command(arguments),
    };
    // Ctrl-C also ends the other programs of a shell pipeline. Report the signal, and not the
    // broken pipe or cut-off input that it caused.
    interrupt::check();
    result.map_or_else(Error::report, |()| ExitCode::SUCCESS)
}

/// Runs as a replacement for `glslc`, which the program does if it is started under that name.
/// There is no command word, every output is SPIR-V, and every failure has the status 1.
fn as_glslc(arguments: Vec<OsString>) -> Result<()> {
    if arguments.first().is_some_and(|first| first == "--version") {
        return choose_command(arguments);
    }
    start(Box::new(compile::Compile::as_glslc()), arguments)
        .map_err(|error| Error::rendered(error.to_string()))
}

fn choose_command(mut arguments: Vec<OsString>) -> Result<()> {
    let wrong = |reason: &str| Err(Error::usage(format!("{reason}\n\n{}", help::overview())));
    if arguments.is_empty() {
        return wrong("a command is needed");
    }
    match &*arguments.remove(0).to_string_lossy() {
        "--version" | "-V" => output::print(concat!("raddle ", env!("CARGO_PKG_VERSION"), "\n")),
        "help" if arguments.len() == 1 => {
            choose_command(vec![arguments.remove(0), "--help".into()])
        }
        "--help" | "-h" | "help" => output::print(&help::overview()),
        name => match COMMANDS.iter().find(|entry| entry.name == name) {
            Some(entry) => start((entry.new)(), arguments),
            None => wrong(&format!("unknown command `{name}`")),
        },
    }
}

fn start(mut command: Box<dyn Command>, arguments: Vec<OsString>) -> Result<()> {
    let wording = command.wording();
    let result = match options::parse(&mut *command, arguments).map_err(wording)? {
        Some(operands) => {
            if operands.len() > 1 {
                interrupt::watch();
            }
            command.run(operands)
        }
        None => output::print(&help::of(&mut *command)),
    };
    result.map_err(wording)
}
