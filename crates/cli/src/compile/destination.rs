//! Names the output files of a GLSL compilation, by glslc's rules where it has any.

use std::ffi::OsString;
use std::path::{Path, PathBuf, is_separator};

use raddle::glsl::{Stage, parse_stage, stage_extension, stage_of_name};

use super::Emit;
use crate::files;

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

    /// The stage that a name such as `sky.frag.spv` or `sky.frag` asks for.
    pub(super) fn stage(self) -> Option<Stage> {
        let Self::File(path) = self else { return None };
        let name = path.to_string_lossy().to_ascii_lowercase();
        stage_of_name(name.strip_suffix(".spv").unwrap_or(&name))
    }
}

/// As with glslc, `sky.frag` gives `sky.frag.spv`, and `sky.glsl` gives `sky.spv`.
pub(super) fn shader_name(input: &Path, emit: Emit) -> OsString {
    let is_stage =
        input.extension().and_then(|extension| parse_stage(extension.to_str()?)).is_some();
    let name = if is_stage { input.file_name() } else { input.file_stem() };
    with_suffix(name.filter(|_| !files::is_stream(input)).unwrap_or("a".as_ref()).into(), emit)
}

/// `sky.glsl`, `sky.frag` and `sky.frag.glsl` all give `sky`.
pub(super) fn stem(input: &Path) -> OsString {
    let once =
        Path::new(input.file_stem().filter(|_| !files::is_stream(input)).unwrap_or("a".as_ref()));
    let has_stage =
        once.extension().and_then(|extension| parse_stage(extension.to_str()?)).is_some();
    once.file_stem().filter(|_| has_stage).unwrap_or(once.as_os_str()).into()
}

/// `sky.glsl` gives `sky.frag.spv` for its fragment stage, or `sky.frag` as GLSL.
pub(super) fn stage_name(input: &Path, stage: Stage, emit: Emit) -> OsString {
    let mut name = stem(input);
    name.extend([".", stage_extension(stage).unwrap_or_default()].map(OsString::from));
    if emit == Emit::Glsl { name } else { with_suffix(name, emit) }
}

fn with_suffix(mut name: OsString, emit: Emit) -> OsString {
    name.push(match emit {
        Emit::Spirv => ".spv",
        Emit::Ir => ".ir",
        Emit::Dot | Emit::InputDot => ".dot",
        _ => ".glsl",
    });
    name
}
