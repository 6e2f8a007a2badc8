//! The `raddle` command.
//!
//! | Module | Job |
//! |---|---|
//! | [`compile`], [`reflect`], [`run`], [`completions`] | The commands |
//! | [`options`], [`help`] | Tables of options, and their text |
//! | [`program`], [`picture`] | What the commands know of pixel programs and their clips |
//! | [`files`], [`output`] | Reading, and writing whole files or nothing |
//! | [`error`], [`interrupt`], [`system`] | The ways to end early |

#![deny(unsafe_code)]

mod compile;
mod completions;
mod error;
mod files;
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
        name: "reflect",
        summary: "describe the bindings, inputs and outputs of shaders as JSON",
        new: || Box::<reflect::Reflect>::default(),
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
    interrupt::catch();
    let mut arguments = std::env::args_os();
    let name = PathBuf::from(arguments.next().unwrap_or_default());
    let is_glslc = name.file_stem().is_some_and(|stem| stem == "glslc");
    let result = if is_glslc { as_glslc } else { dispatch }(arguments.collect());
    // Ctrl-C also ends the other programs of a pipeline, which is then no failure of its own.
    interrupt::check();
    result.map_or_else(Error::report, |()| ExitCode::SUCCESS)
}

/// Under the name `glslc` there is no command, any output is SPIR-V, and every failure has the status 1.
fn as_glslc(arguments: Vec<OsString>) -> Result<()> {
    if arguments.first().is_some_and(|first| first == "--version") {
        return dispatch(arguments);
    }
    start(Box::new(compile::Compile::as_glslc()), arguments)
        .map_err(|error| Error::rendered(error.to_string()))
}

fn dispatch(mut arguments: Vec<OsString>) -> Result<()> {
    let wrong = |reason: &str| Err(Error::usage(format!("{reason}\n\n{}", help::overview())));
    if arguments.is_empty() {
        return wrong("a command is needed");
    }
    match &*arguments.remove(0).to_string_lossy() {
        "--version" | "-V" => output::print(concat!("raddle ", env!("CARGO_PKG_VERSION"), "\n")),
        "help" if arguments.len() == 1 => dispatch(vec![arguments.remove(0), "--help".into()]),
        "--help" | "-h" | "help" => output::print(&help::overview()),
        name => match COMMANDS.iter().find(|entry| entry.name == name) {
            Some(entry) => start((entry.new)(), arguments),
            None => wrong(&format!("unknown command `{name}`")),
        },
    }
}

fn start(mut command: Box<dyn Command>, arguments: Vec<OsString>) -> Result<()> {
    match options::parse(&mut *command, arguments)? {
        Some(operands) => {
            if operands.len() > 1 {
                interrupt::watch();
            }
            command.run(operands)
        }
        None => output::print(&help::of(&mut *command)),
    }
}
