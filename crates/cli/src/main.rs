//! The `raddle` command.

#![forbid(unsafe_code)]

mod args;
mod compile;
mod error;
mod files;
mod program;
mod run;

use std::process::ExitCode;

use args::Args;
use error::{Error, Result};

const HELP: &str = "\
A shader compiler that takes any control flow.

Usage:
  raddle compile INPUT -o OUTPUT            compile a shader or a pixel program
  raddle run PROGRAM [INPUT...] -o OUTPUT   run a pixel program on images or video
  raddle COMMAND --help                     show a command's options and examples
  raddle --version
";

fn main() -> ExitCode {
    let name = std::env::args_os().next().map(std::path::PathBuf::from);
    let is_glslc = name.is_some_and(|name| name.file_stem().is_some_and(|stem| stem == "glslc"));
    let result = if is_glslc { as_glslc(Args::from_env()) } else { dispatch(Args::from_env()) };
    result.map_or_else(Error::report, |()| ExitCode::SUCCESS)
}

/// Under the name `glslc` there is no command, any output is SPIR-V, and every failure has the status 1.
fn as_glslc(args: Args) -> Result<()> {
    if args.peek() == Some("--version") {
        return dispatch(args);
    }
    compile::main(args, Some(compile::Emit::Spirv))
        .map_err(|error| Error::rendered(error.to_string()))
}

fn dispatch(mut args: Args) -> Result<()> {
    if args.flag(&["compile"]) {
        compile::main(args, None)
    } else if args.flag(&["run"]) {
        run::main(args)
    } else if args.flag(&["--version", "-V"]) {
        files::print(concat!("raddle ", env!("CARGO_PKG_VERSION"), "\n"))
    } else if args.flag(&["--help", "-h", "help"]) {
        files::print(HELP)
    } else if args.is_empty() {
        Err(Error::usage(format!("a command is needed\n\n{HELP}")))
    } else {
        let command = args.operand()?;
        Err(Error::usage(format!("unknown command `{}`\n\n{HELP}", command.display())))
    }
}
