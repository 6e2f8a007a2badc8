//! Writes shaders for other APIs than Vulkan: as OpenGL GLSL, WGSL, HLSL or MSL.
//!
//! ```
//! use raddle::glsl::{Compiler, Stage};
//! use raddle::target::{Bindings, Key, Language, Options};
//!
//! let source = "#version 450
//!     layout(set = 1, binding = 2) uniform Look { vec4 tint; };
//!     layout(location = 0) out vec4 color;
//!     void main() { color = tint; }";
//! let mut options = Options::new(Language::Msl);
//! options.bindings = Bindings::packed().bind(Key::Binding(1, 2), 4);
//! let stages = Compiler::new().module("sky.frag", source)?.write(&options)?.output;
//! assert!(stages[Stage::Fragment].text.contains("[[buffer(4)]]"));
//! assert_eq!(stages[Stage::Fragment].resources[0].slot.number, 4);
//! # Ok::<(), raddle::glsl::Error>(())
//! ```
//!
//! [`Form::Text`](crate::compile::Form::Text) does the same for any source, and [`write()`] for
//! [`Shader`]s. The text means what the SPIR-V means on Vulkan, or else there is a [`Refusal`].

use std::fmt;

use raddle_ir::{Line, SourceFile};
pub use raddle_writer::slots::{Bindings, Class, Key, Kind, Resource, Slot};
pub use raddle_writer::{Language, Options, Written};

use crate::glsl::Stage;
use crate::translate::{Error, Shader};

/// Why a shader cannot be written in a language. With a file it displays as
/// `FILE:LINE:COLUMN: error: TEXT`, less the numbers that are unknown, and otherwise as its text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The feature, and the version or option that would do.
    pub text: String,
    /// The stage that uses it.
    pub stage: Stage,
    /// The name of the source file, if that is known.
    pub file: Option<String>,
    /// The line, from 1; 0 if it is unknown.
    pub line: u32,
    /// The column, from 1; 0 if it is unknown.
    pub column: u32,
}

impl Refusal {
    pub(crate) fn new(text: String, stage: Stage) -> Self {
        Self { text, stage, file: None, line: 0, column: 0 }
    }

    /// Takes the place from the refusal of a second attempt that had places. Failing that, it blames
    /// the file with this name.
    pub(crate) fn or_placed(self, again: Option<Self>, file: &str) -> Self {
        let mut refusal = again.filter(|it| it.text == self.text).unwrap_or(self);
        refusal.file.get_or_insert_with(|| file.into());
        refusal
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            f.write_str(file)?;
            for number in [self.line, self.column].into_iter().take_while(|&number| number > 0) {
                write!(f, ":{number}")?;
            }
            f.write_str(": error: ")?;
        }
        f.write_str(&self.text)
    }
}

impl std::error::Error for Refusal {}

/// Writes the stages of a pipeline, with one numbering of slots for all. Each is a shader and the
/// position of an entry point in it.
pub fn write(
    stages: impl IntoIterator<Item = (Shader, usize)>,
    options: &Options,
) -> Result<Vec<Written>, Error> {
    let stages: Vec<_> = stages.into_iter().collect();
    match stages.iter().find(|(shader, at)| *at >= shader.module().entry_points.len()) {
        Some(&(_, position)) => Err(Error::NoEntryPoint(position)),
        None => write_stages(stages, options).map_err(Error::Refused),
    }
}

/// Like [`write()`], for entry points that are known to exist.
pub(crate) fn write_stages(
    stages: Vec<(Shader, usize)>,
    options: &Options,
) -> Result<Vec<Written>, Refusal> {
    let stages: Vec<_> =
        stages.into_iter().map(|(shader, at)| (shader.into_module(), at)).collect();
    // The writer consumes the modules, so what a refusal needs of them is set aside.
    let mut origins = Vec::new();
    for (module, at) in &stages {
        let files = module.source.iter().flat_map(|source| &source.files);
        let names: Vec<_> = files.map(|SourceFile { name, .. }| name.to_string()).collect();
        origins.push((module.entry_points[*at].stage, names));
    }
    raddle_writer::write_stages(stages, options).map_err(|refused| {
        let (stage, names) = &origins[refused.stage];
        let refusal = Refusal::new(refused.text, *stage);
        match refused.line {
            Some(Line { file, line, column, .. }) => {
                Refusal { file: names.get(file as usize).cloned(), line, column, ..refusal }
            }
            None => refusal,
        }
    })
}
