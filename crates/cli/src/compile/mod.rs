//! `raddle compile`: reads the options that all languages share, and hands each input to the module
//! of its language. Each of those has a `Flags` for options of its own, and a `compile`.

mod destination;
mod format;
mod glsl;
mod pixel;
mod rule;
pub(crate) mod source;
mod spirv;

use std::path::{Path, PathBuf};

use crate::options::{Command, Group, Kind, Opt, Options, words};
use crate::{Error, Result, output};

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
}

#[rustfmt::skip]
impl Options for Common {
    const INTRODUCTION: &str = "\
Compiles a shader or a pixel program.

Usage: raddle compile INPUT -o OUTPUT [OPTION...]

The name of INPUT tells its language, and that of OUTPUT what to write. `-` is a standard stream.";
    const TABLE: &[Opt<Self>] = &[
        Opt::value(&["-o", "--output"], ("FILE", Kind::File),
            "where to write; text goes to standard output by default",
            |it, value| value.path().map(|path| it.output = Some(path))),
        Opt::value(&["--emit"], ("FORM", Kind::Word(|| words(FORMS))),
            "what to write: {}. dot draws the nested regions for Graphviz, and input-dot the graph \
             before it is structured",
            |it, value| value.choice(FORMS).map(|form| it.emit = Some(form))),
        Opt::flag(&["-E"], "only run the preprocessor", |it| it.emit = Some(Emit::Preprocessed)),
    ];
}

impl Common {
    /// Writes `text` to the output, or to standard output if none was named.
    pub(crate) fn write_text(&self, text: &str) -> Result<()> {
        output::write(self.output.as_deref().unwrap_or(Path::new("-")), text.as_bytes())
    }
}

#[derive(Default)]
pub(crate) struct Compile {
    common: Common,
    source: source::Flags,
    glsl: glsl::Flags,
    rule: rule::Flags,
    spirv: spirv::Flags,
    pixel: pixel::Flags,
}

impl Compile {
    /// A command that writes SPIR-V, whatever the output's name.
    pub(crate) fn as_glslc() -> Self {
        Self { common: Common { emit: Some(Emit::Spirv), ..Common::default() }, ..Self::default() }
    }
}

impl Command for Compile {
    fn groups(&mut self) -> Vec<&mut dyn Group> {
        let Self { common, source, glsl, rule, spirv, pixel } = self;
        vec![common, glsl, rule, source, spirv, &mut pixel.clips, &mut pixel.program]
    }

    fn run(self: Box<Self>, inputs: Vec<PathBuf>) -> Result<()> {
        let Self { common, source, glsl, rule, spirv, pixel } = *self;
        let common = Common { inputs, ..common };
        match common.inputs.first() {
            _ if pixel.claims(&common) => pixel::compile(&common, &pixel, &source.macros),
            _ if spirv.claims(&common) => spirv::compile(&common, &spirv, glsl.optimizes),
            Some(_) => glsl::compile(&common, &source, &glsl, &rule),
            None => Err(Error::usage("there is nothing to compile; see --help")),
        }
    }
}
