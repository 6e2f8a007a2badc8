//! `raddle compile`. This reads the options that all languages share, and passes the inputs to the
//! module for their language: `glsl`, `spirv` or `pixel`. Each of those has a `Flags` for its own
//! options, and a function `compile`.
//!
//! `source` has the options for reading GLSL and `target` those for writing other languages.
//! `destination` names outputs, `rule` writes Make rules, and `dump` prints the IR between passes.

mod destination;
pub(crate) mod dump;
mod glsl;
mod pixel;
pub(crate) mod rule;
pub(crate) mod source;
pub(crate) mod spirv;
pub(crate) mod target;

use std::path::{Path, PathBuf};

use raddle::compile::Form;
use raddle::target::Language;

use crate::options::{Command, Group, Kind, Opt, Options, words};
use crate::{Error, Result, output};

/// What `--emit` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Emit {
    Spirv,
    Text(Language),
    Dot,
    InputDot,
    Ir,
    Asm,
    Postfix,
    Preprocessed,
}

/// The words of `--emit`.
fn forms() -> Vec<(&'static str, Emit)> {
    let languages = Language::ALL.iter().map(|&(name, language)| (name, Emit::Text(language)));
    [("spirv", Emit::Spirv)].into_iter().chain(languages).chain(VIEWS.iter().copied()).collect()
}

/// The forms that show the compiler's work.
const VIEWS: &[(&str, Emit)] = &[
    ("dot", Emit::Dot),
    ("input-dot", Emit::InputDot),
    ("ir", Emit::Ir),
    ("asm", Emit::Asm),
    ("postfix", Emit::Postfix),
];

const FORMATS: &[(&str, Form)] =
    &[("bin", Form::Spirv), ("num", Form::SpirvNumbers), ("c", Form::SpirvInitializer)];

/// The options that mean the same in every language.
#[derive(Default)]
pub(crate) struct Common {
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) output: Option<PathBuf>,
    emit: Option<Emit>,
    /// What `-mfmt` asks for.
    format: Option<Form>,
    wants_assembly: bool,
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
            |flags, value| value.path().map(|path| flags.output = Some(path))),
        Opt::value(&["--emit"], ("FORM", Kind::Word(|| words(&forms()))),
            "what to write: {}. dot draws the nested regions for Graphviz, and input-dot the graph \
             before it is structured",
            |flags, value| value.choice(&forms()).map(|form| flags.emit = Some(form))),
        Opt::flag(&["-E"], "only run the preprocessor",
            |flags| flags.emit = Some(Emit::Preprocessed)),
        Opt::flag(&["-S"], "write SPIR-V as assembly text, for GLSL to INPUT.spvasm",
            |flags| flags.wants_assembly = true),
        Opt::value(&["-mfmt"], ("=FORM", Kind::Word(|| words(FORMATS))),
            "write SPIR-V as bin (the default), num (a list of numbers) or c (that list in braces)",
            |flags, value| value.choice(FORMATS).map(|format| flags.format = Some(format))),
    ];
}

impl Common {
    /// What `--emit` or else the output's name asks for. The default is SPIR-V.
    fn emit(&self) -> Emit {
        let by_name = || destination::emit_of(self.output.as_deref()?);
        self.emit.or_else(by_name).unwrap_or(Emit::Spirv)
    }

    /// The form in which to write a shader.
    fn form(&self) -> Result<Form> {
        let format = self.format.unwrap_or(Form::Spirv);
        Ok(match self.emit() {
            _ if self.wants_assembly && format != Form::Spirv => {
                return Err(Error::usage("-S and -mfmt exclude each other"));
            }
            Emit::Spirv if self.wants_assembly => Form::SpirvAssembly,
            Emit::Spirv => format,
            Emit::Text(Language::Glsl) => Form::Glsl,
            Emit::Text(language) => Form::Text(language),
            Emit::Dot => Form::Dot,
            Emit::InputDot => Form::InputDot,
            Emit::Ir => Form::Ir,
            Emit::Preprocessed => Form::Preprocessed,
            Emit::Asm | Emit::Postfix => {
                return Err(Error::usage("a shader cannot be written in this form"));
            }
        })
    }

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
    target: target::Flags,
    rule: rule::Flags,
    spirv: spirv::Flags,
    pixel: pixel::Flags,
    dump: dump::Flags,
}

impl Compile {
    /// A command that writes SPIR-V, whatever the output's name.
    pub(crate) fn as_glslc() -> Self {
        Self { common: Common { emit: Some(Emit::Spirv), ..Common::default() }, ..Self::default() }
    }
}

impl Command for Compile {
    fn groups(&mut self) -> Vec<&mut dyn Group> {
        let Self { common, source, glsl, target, rule, spirv, pixel, dump } = self;
        vec![common, glsl, rule, source, target, spirv, &mut pixel.clips, &mut pixel.program, dump]
    }

    fn run(self: Box<Self>, inputs: Vec<PathBuf>) -> Result<()> {
        let Self { common, mut source, glsl, target, rule, spirv, pixel, dump } = *self;
        let mut common = Common { inputs, ..common };
        glsl.configure(&mut source);
        // `--dump` alone implies machine code, since only that runs every pass on a pixel program.
        if dump.is_set()
            && pixel.claims(&common)
            && common.output.is_none()
            && !common.wants_assembly
        {
            common.emit.get_or_insert(Emit::Asm);
        }
        let target = target.options(common.form().ok(), &source)?;
        dump.during(|| match common.inputs.first() {
            _ if pixel.claims(&common) => pixel::compile(&common, &pixel, &source.macros, &target),
            _ if spirv.claims(&common) => {
                spirv::compile(&common, &spirv, source.compiler(), target, glsl.is_quiet)
            }
            Some(_) => glsl::compile(&common, &source, &glsl, &rule, &target, !dump.is_set()),
            None => Err(Error::usage("there is nothing to compile; see --help")),
        })
    }
}
