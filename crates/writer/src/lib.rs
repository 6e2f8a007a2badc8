//! Writes shaders as GLSL, WGSL, HLSL or MSL that reads as if a person had written it.
//! 1. `legalize` rewrites the IR, replacing what the language lacks by what it has. Then the
//!    resources of all stages get their [`slots`], and the functions are structurized.
//! 2. `build` turns each function's region tree into a `tree` of statements, with one statement and
//!    one temporary for each instruction.
//! 3. `tidy` folds the temporaries into expressions, merges variables, finds the shapes of loops
//!    and places the declarations.
//! 4. `print` names the variables and writes the text.
//!
//! Meanwhile `unit` collects all that stands outside functions, as the code asks for it. Each
//! `language` spells and declares in its own way, of which WGSL, HLSL and MSL share much in `dialect`.
//!
//! Nothing that affects results is left out. Each decoration, operand and mode has a form in the
//! language, is known to be mere advice, or is an error. Vulkan GLSL passes the rest on through
//! `GL_EXT_spirv_intrinsics`. Several files work around the faults of a compiler, and say so.

#![forbid(unsafe_code)]

mod build;
mod dialect;
mod function;
mod language;
mod legalize;
mod names;
mod options;
mod print;
pub mod slots;
mod stage;
mod text;
mod tidy;
mod tree;
mod unit;

use std::fmt;

use raddle_ir::Module;
use raddle_ir::spirv::ExecutionModel;
use smallvec::SmallVec;

pub use legalize::passes;
pub use options::{Language, Options};
use stage::Stage;

/// The module holds something that the language cannot express, which this names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsupported(pub String);

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GLSL cannot express {}", self.0)
    }
}

impl std::error::Error for Unsupported {}

type Result<T> = std::result::Result<T, Unsupported>;

fn unsupported<T>(what: impl Into<String>) -> Result<T> {
    Err(Unsupported(what.into()))
}

/// The source of the entry point at this position in `module`, which must be valid but need not be
/// structured. The entry point becomes `main`.
///
/// # Panics
/// If there is no such entry point.
pub fn write(module: Module, entry_point: usize) -> Result<String> {
    let mut stage = Stage::new(module, entry_point, Options::new(Language::Glsl));
    stage.prepare()?;
    Ok(stage.write()?.text)
}

/// Why a pipeline cannot be written in a language.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The feature, and the version or option that would do.
    pub text: String,
    /// The position of the stage that is refused.
    pub stage: usize,
    /// Where the feature is used, if the module has lines.
    pub line: Option<raddle_ir::Line>,
}

/// One stage as text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// The source.
    pub text: String,
    /// The name of its entry point.
    pub entry_point: String,
    /// What the host must bind. It is empty for Vulkan GLSL.
    pub resources: Vec<slots::Resource>,
    /// Each is one sentence on something that the language could not keep.
    pub warnings: Vec<String>,
}

/// Writes the stages of a pipeline, each a module and the position of an entry point in it.
///
/// # Panics
/// If a module has no such entry point.
pub fn write_stages(
    stages: Vec<(Module, usize)>,
    options: &Options,
) -> std::result::Result<Vec<Written>, Refusal> {
    // To name a version that would do, the later ones are tried.
    let spare = options.language.successor().map(|_| stages.clone());
    attempt(stages, options).map_err(|mut refusal| {
        let mut later = std::iter::successors(options.language.successor(), |it| it.successor());
        let works = |&language: &Language| {
            let stages = spare.clone().unwrap_or_default();
            attempt(stages, &Options { language, ..options.clone() }).is_ok()
        };
        if let Some(language) = later.find(works) {
            refusal.text += &format!("; {language} would do");
        }
        refusal
    })
}

fn attempt(
    modules: Vec<(Module, usize)>,
    options: &Options,
) -> std::result::Result<Vec<Written>, Refusal> {
    use ExecutionModel::{Geometry, TessellationEvaluation, Vertex};
    let kinds: SmallVec<[_; 2]> =
        modules.iter().map(|(module, at)| module.entry_points[*at].stage).collect();
    let placing =
        [Geometry, TessellationEvaluation, Vertex].into_iter().find(|it| kinds.contains(it));
    let refusal = |stage: usize, line, what: Unsupported| {
        let name = match options.language {
            Language::Glsl => "GLSL".into(),
            language => language.to_string(),
        };
        Refusal { text: format!("{name} cannot express {}", what.0), stage, line }
    };

    let mut stages = Vec::with_capacity(modules.len());
    for (index, (module, position)) in modules.into_iter().enumerate() {
        let mut options = options.clone();
        options.flips_y &= placing == Some(kinds[index]);
        options.has_gl_depth &= placing == Some(kinds[index]);
        let mut stage = Stage::new(module, position, options);
        stage.prepare().map_err(|what| refusal(index, stage.line(), what))?;
        stages.push(stage);
    }
    if options.language != Language::Glsl {
        let mut needs: SmallVec<[_; 2]> = stages.iter_mut().map(Stage::needs).collect();
        slots::assign(options.language, &options.bindings, &mut needs)?;
    }
    let write = |(index, stage): (usize, &mut Stage)| {
        stage.write().map_err(|what| refusal(index, stage.line(), what))
    };
    stages.iter_mut().enumerate().map(write).collect()
}
