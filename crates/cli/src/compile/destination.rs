//! Names the output files of a GLSL compilation, by glslc's rules where it has any.

use std::ffi::OsString;
use std::path::{Path, PathBuf, is_separator};

use raddle::glsl::{Stage, parse_stage, stage_extension, stage_of_name};
use raddle::target::Language;

use super::Emit;
use crate::files;

/// The form that each extension of an output asks for.
const EXTENSIONS: &[(&str, Emit)] = &[
    ("spv", Emit::Spirv),
    ("glsl", Emit::Text(Language::Glsl)),
    ("wgsl", Emit::Text(Language::Wgsl)),
    ("hlsl", Emit::Text(Language::Hlsl)),
    ("metal", Emit::Text(Language::Msl)),
    ("dot", Emit::Dot),
];

/// The form that an output's name asks for. A stage's extension stands for Vulkan GLSL.
pub(super) fn emit_of(path: &Path) -> Option<Emit> {
    let row = EXTENSIONS.iter().find(|row| files::has_extension(path, row.0));
    let stage = stage_of_name(&path.to_string_lossy().to_ascii_lowercase());
    row.map(|row| row.1).or(stage.map(|_| Emit::Text(Language::Glsl)))
}

/// What `-o` names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Destination<'a> {
    Unnamed,
    File(&'a Path),
    /// A directory that exists, or a name that ends in a slash.
    Directory(&'a Path),
}

impl<'a> Destination<'a> {
    pub(super) fn new(output: Option<&'a Path>) -> Self {
        match output {
            None => Self::Unnamed,
            Some(path) if files::is_stream(path) => Self::File(path),
            Some(path) if path.to_string_lossy().ends_with(is_separator) || path.is_dir() => {
                Self::Directory(path)
            }
            Some(path) => Self::File(path),
        }
    }

    /// The path of an output whose default file name is `name`.
    pub(super) fn path(self, name: OsString) -> PathBuf {
        match self {
            Self::Unnamed => name.into(),
            Self::File(path) => path.into(),
            Self::Directory(path) => path.join(name),
        }
    }

    /// The stage that a name such as `sky.frag.spv`, `sky.frag.wgsl` or `sky.frag` asks for.
    pub(super) fn stage(self) -> Option<Stage> {
        let Self::File(path) = self else { return None };
        let name = path.to_string_lossy().to_ascii_lowercase();
        let stem = [".spv", ".wgsl", ".hlsl", ".metal"].iter().find_map(|it| name.strip_suffix(it));
        stage_of_name(stem.unwrap_or(&name))
    }
}

/// As with glslc, `sky.frag` gives `sky.frag.spv`, and `sky.glsl` gives `sky.spv`.
pub(super) fn shader_name(input: &Path, emit: Emit) -> OsString {
    let name = if has_stage(input) { input.file_name() } else { input.file_stem() };
    with_suffix(name.filter(|_| !files::is_stream(input)).unwrap_or("a".as_ref()).into(), emit)
}

/// `sky.glsl`, `sky.frag` and `sky.frag.glsl` all give `sky`.
pub(super) fn stem(input: &Path) -> OsString {
    let once =
        Path::new(input.file_stem().filter(|_| !files::is_stream(input)).unwrap_or("a".as_ref()));
    once.file_stem().filter(|_| has_stage(once)).unwrap_or(once.as_os_str()).into()
}

/// `sky.glsl` gives `sky.frag.spv` for its fragment stage, or `sky.frag` as GLSL.
pub(super) fn stage_name(input: &Path, stage: Stage, emit: Emit) -> OsString {
    let mut name = stem(input);
    name.extend([".", stage_extension(stage).unwrap_or_default()].map(OsString::from));
    match emit {
        Emit::Text(language) if language == Language::Glsl || language.is_opengl() => name,
        _ => with_suffix(name, emit),
    }
}

/// Whether the last extension of `path` names a stage.
fn has_stage(path: &Path) -> bool {
    path.extension().and_then(|extension| parse_stage(extension.to_str()?)).is_some()
}

fn with_suffix(mut name: OsString, emit: Emit) -> OsString {
    name.push(match emit {
        Emit::Spirv => ".spv",
        Emit::Ir => ".ir",
        Emit::Dot | Emit::InputDot => ".dot",
        Emit::Text(Language::Wgsl) => ".wgsl",
        Emit::Text(Language::Hlsl | Language::Hlsl50) => ".hlsl",
        Emit::Text(Language::Msl) => ".metal",
        _ => ".glsl",
    });
    name
}
