//! `raddle compile` for SPIR-V, and the forms in which a shader of any language can be written.

use std::io::Read;
use std::path::Path;

use raddle::glsl::{stage_extension, stage_of_name};
use raddle::ir::spirv::ExecutionModel;
use raddle::translate::{Shader, is_spirv};

use super::format::{Format, encode};
use super::{Common, Emit};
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
        Opt::flag(&["--spirv"], "the input is SPIR-V, whatever its name", |it| it.is_forced = true),
        Opt::value(&["--entry"], ("NAME", Kind::Text),
            "the entry point to write as GLSL, if there are several",
            |it, value| value.parse().map(|name| it.entry = Some(name))),
    ];
}

impl Flags {
    /// Whether the command is about SPIR-V.
    pub(super) fn claims(&self, common: &Common) -> bool {
        self.is_forced
            || common.inputs.iter().any(|it| files::has_extension(it, "spv") || starts_as_spirv(it))
    }
}

/// Only a plain file can be read twice.
fn starts_as_spirv(path: &Path) -> bool {
    let mut magic = [0; 4];
    path.is_file()
        && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && is_spirv(&magic)
}

pub(super) fn compile(common: &Common, flags: &Flags, optimizes: bool) -> Result<()> {
    let [input] = &common.inputs[..] else { return Err(Error::usage("give one SPIR-V module")) };
    let failure = |error| Error::new(format_args!("{}: {error}", input.display()));
    let mut shader = Shader::from_bytes(&files::read(input)?).map_err(failure)?;
    if optimizes {
        shader.optimize();
    }
    write(common, shader, flags.entry.as_deref())
}

fn stage_of(path: &Path) -> Option<ExecutionModel> {
    stage_of_name(&path.to_string_lossy().to_ascii_lowercase())
}

/// What `--emit` or else the output's name asks for. The default is SPIR-V.
pub(super) fn form(common: &Common) -> Emit {
    common.emit.unwrap_or(match &common.output {
        Some(path) if files::has_extension(path, "glsl") || stage_of(path).is_some() => Emit::Glsl,
        Some(path) if files::has_extension(path, "dot") => Emit::Dot,
        _ => Emit::Spirv,
    })
}

/// Writes `shader` in the [`form`] that the command asks for.
pub(super) fn write(common: &Common, mut shader: Shader, entry: Option<&str>) -> Result<()> {
    match (form(common), &common.output) {
        (Emit::Spirv, Some(output)) => {
            let words = shader.spirv().map_err(Error::new)?;
            output::write(output, &encode(&words, Format::Binary))
        }
        (Emit::Spirv, None) => Err(Error::usage("SPIR-V needs -o; `-o -` is standard output")),
        _ => common.write_text(&text(common, shader, entry)?),
    }
}

/// `shader` in the [`form`] that the command asks for, which must be text.
pub(super) fn text(common: &Common, mut shader: Shader, entry: Option<&str>) -> Result<String> {
    let form = form(common);
    if matches!(form, Emit::Ir | Emit::Dot) {
        shader.structurize();
    }
    Ok(match (form, &common.output) {
        (Emit::Glsl, output) => {
            let position = entry_point(&shader, entry, output.as_deref().and_then(stage_of))?;
            shader.glsl(position).map_err(Error::new)?
        }
        (Emit::Ir, _) => shader.module().to_string(),
        (Emit::Dot | Emit::InputDot, _) => shader.dot(),
        _ => return Err(Error::usage("a shader cannot be written in this form")),
    })
}

/// The position of the one entry point with this name and stage, as far as those are given.
fn entry_point(
    shader: &Shader,
    name: Option<&str>,
    stage: Option<ExecutionModel>,
) -> Result<usize> {
    let all = &shader.module().entry_points;
    let fits = |&position: &usize| {
        name.is_none_or(|it| it == &*all[position].name)
            && stage.is_none_or(|it| it == all[position].stage)
    };
    let problem = match (0..all.len()).filter(fits).collect::<Vec<_>>()[..] {
        [position] => return Ok(position),
        [] => "no entry point fits --entry and the output's name",
        _ => {
            "a GLSL file holds one entry point; choose it with --entry or by the output's extension"
        }
    };
    let extension = |stage| stage_extension(stage).unwrap_or("glsl");
    let list: Vec<_> =
        all.iter().map(|it| format!("{:?} (.{})", it.name, extension(it.stage))).collect();
    Err(Error::new(format_args!("{problem}; the module has {}", list.join(", "))))
}
