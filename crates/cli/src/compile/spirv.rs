//! `raddle compile` for SPIR-V, whether it is an input or a pixel program's shader.

use std::io::Read;
use std::path::Path;

use raddle::compile::{self, Form, Request, Source};
use raddle::glsl::Compiler;
use raddle::target;
use raddle::translate::is_spirv;

use super::Common;
use super::destination::Destination;
use crate::error::note;
use crate::options::{Kind, Opt, Options};
use crate::{Error, Result, files, output};

#[derive(Default)]
pub(super) struct Flags {
    is_forced: bool,
    entry: Option<String>,
}

#[rustfmt::skip]
impl Options for Flags {
    const INTRODUCTION: &str = "\
SPIR-V (*.spv) may have any branches, and missing or wrong merge instructions:
  raddle compile tangled.spv -o valid.spv
  raddle compile tangled.spv -o readable.comp
  raddle compile tangled.spv --emit dot | dot -Tsvg -o regions.svg";
    const TABLE: &[Opt<Self>] = &[
        Opt::flag(&["--spirv"], "the input is SPIR-V, whatever its name",
            |flags| flags.is_forced = true),
        Opt::value(&["--entry"], ("NAME", Kind::Text),
            "the entry point to write as source text, if there are several",
            |flags, value| value.parse().map(|name| flags.entry = Some(name))),
    ];
}

impl Flags {
    /// Whether the command is about SPIR-V.
    pub(super) fn claims(&self, common: &Common) -> bool {
        let is_binary = |path: &Path| files::has_extension(path, "spv") || starts_as_spirv(path);
        self.is_forced || common.inputs.iter().any(|input| is_binary(input))
    }
}

/// Whether `path` starts with SPIR-V's magic number. Only a regular file is tested, since reading
/// from a pipe would consume its bytes.
fn starts_as_spirv(path: &Path) -> bool {
    let mut magic = [0; 4];
    path.is_file()
        && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && is_spirv(&magic)
}

pub(super) fn compile(
    common: &Common,
    flags: &Flags,
    compiler: Compiler,
    target: target::Options,
    is_quiet: bool,
) -> Result<()> {
    let [input] = &common.inputs[..] else { return Err(Error::usage("give one SPIR-V module")) };
    let bytes = files::read(input)?;
    let form = common.form()?;
    // A module may be optimized in place, as with spirv-opt.
    files::keep_inputs(common.output.as_deref().filter(|_| form != Form::Spirv), [input])?;
    let mut request = Request::new(Source::Spirv(&bytes), form);
    request.compiler = compiler;
    request.target = target;
    request.entry_point.clone_from(&flags.entry);
    let path = common.output.as_deref();
    let bytes = make(request, &input.to_string_lossy(), path, is_quiet)?;
    output::write(path.unwrap_or(Path::new("-")), &bytes)
}

/// Runs a request whose source is SPIR-V, and returns what is to be written to `path`. Messages
/// call the source `name`.
pub(super) fn make(
    mut request: Request,
    name: &str,
    path: Option<&Path>,
    is_quiet: bool,
) -> Result<Vec<u8>> {
    if request.form == Form::Spirv && path.is_none() {
        return Err(Error::usage("SPIR-V needs -o; `-o -` is standard output"));
    }
    request.stage = Destination::new(path).stage();
    let output = request.run().map_err(|error| failure(error, name))?.output.remove(0);
    if !is_quiet {
        output.warnings.iter().for_each(|text| note(&format!("{name}: warning: {text}")));
    }
    Ok(output.bytes)
}

/// Words the failure of a request for the SPIR-V with this name.
pub(crate) fn failure(error: compile::Error, name: &str) -> Error {
    match error {
        compile::Error::Refused(refusal) if refusal.file.is_some() => {
            Error::rendered(refusal.to_string())
        }
        compile::Error::Refused(refusal) => Error::rendered(format!("{name}: error: {refusal}")),
        compile::Error::Form(reason) => Error::usage(reason),
        compile::Error::EntryPoint { .. } => {
            Error::new(format_args!("{error}; choose with --entry or by the output's extension"))
        }
        _ => Error::new(format_args!("{name}: {error}")),
    }
}
