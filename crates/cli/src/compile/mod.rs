//! `raddle compile`: reads the options that all languages share, and hands each input to the module
//! of its language. Each of those has a `Flags` for options of its own, a `HELP` and a `compile`.

mod glsl;
mod pixel;
mod spirv;

use std::path::{Path, PathBuf};

use crate::{Args, Error, Result, files, program};

const HELP: &str = "\
Compiles a shader or a pixel program.

Usage: raddle compile INPUT -o OUTPUT [OPTION...]

The name of INPUT tells its language, and that of OUTPUT what to write. `-` is a standard stream.

Options:
  -o OUTPUT            where to write; text goes to standard output by default
  --emit FORM          what to write: spirv, glsl, ir, asm, postfix, dot (the nested regions, for
                       Graphviz) or input-dot (the graph before it is structured)
  -E                   only run the preprocessor
";

/// What `--emit` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Emit {
    Spirv,
    Glsl,
    Dot,
    InputDot,
    Ir,
    Asm,
    Postfix,
    Preprocessed,
}

const FORMS: &[(&str, Emit)] = &[
    ("spirv", Emit::Spirv),
    ("glsl", Emit::Glsl),
    ("dot", Emit::Dot),
    ("input-dot", Emit::InputDot),
    ("ir", Emit::Ir),
    ("asm", Emit::Asm),
    ("postfix", Emit::Postfix),
];

/// The options that mean the same in every language.
#[derive(Default)]
pub(crate) struct Common {
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) output: Option<PathBuf>,
    pub(crate) emit: Option<Emit>,
    /// Each `-D`, as `NAME` or `NAME=BODY`.
    pub(crate) macros: Vec<String>,
}

impl Common {
    fn take(&mut self, args: &mut Args) -> Result<()> {
        if let Some(output) = args.path(&["-o", "--output"])? {
            self.output = Some(output);
        } else if let Some(emit) = args.choice(&["--emit"], FORMS)? {
            self.emit = Some(emit);
        } else if let Some(definition) = args.value(&["-D"])? {
            self.macros.push(definition);
        } else if args.flag(&["-E"]) {
            self.emit = Some(Emit::Preprocessed);
        } else {
            self.inputs.push(args.operand()?);
        }
        Ok(())
    }

    /// Writes `text` to the output, or to standard output if none was named.
    pub(crate) fn write_text(&self, text: &str) -> Result<()> {
        files::write(self.output.as_deref().unwrap_or(Path::new("-")), text.as_bytes())
    }
}

/// `emit` is what to write unless the command says otherwise. Without it, the output's name tells.
pub(crate) fn main(mut args: Args, emit: Option<Emit>) -> Result<()> {
    let (mut common, mut pixel) = (Common { emit, ..Common::default() }, pixel::Flags::default());
    let (mut glsl, mut spirv) = (glsl::Flags::default(), spirv::Flags::default());
    while !args.is_empty() {
        if args.flag(&["--help", "-h"]) {
            return files::print(
                &[HELP, glsl::HELP, spirv::HELP, pixel::HELP, program::HELP].concat(),
            );
        }
        if !glsl.take(&mut args, common.inputs.len())?
            && !spirv.take(&mut args)?
            && !pixel.take(&mut args)?
        {
            common.take(&mut args)?;
        }
    }
    match common.inputs.first() {
        _ if pixel.claims(&common) => pixel::compile(&common, &pixel),
        _ if spirv.claims(&common) => spirv::compile(&common, &spirv, glsl.optimizes),
        Some(_) => glsl::compile(&common, glsl),
        None => Err(Error::usage("there is nothing to compile; see --help")),
    }
}
