//! Writes one entry point of a module as Vulkan GLSL 4.60 that reads as if a person had written it.
//! 1. `prepare` rewrites the IR, replacing what GLSL lacks by what it has, and the functions are
//!    structurized.
//! 2. `lower` turns each function's region tree into a `syntax` tree, with a statement and a
//!    temporary for each instruction.
//! 3. `tidy` folds the temporaries into expressions, merges variables, finds the shapes of loops
//!    and places the declarations.
//! 4. `print` names the variables and writes the text.
//!
//! Meanwhile `unit` collects all that stands outside functions, as the code asks for it.
//!
//! Nothing that affects results is left out. Each decoration, operand and mode has a form in GLSL,
//! is known to be mere advice, goes through `GL_EXT_spirv_intrinsics`, or is an error. The output
//! must also compile with glslang, so several files work around its faults, and say so.

#![forbid(unsafe_code)]

mod build;
mod function;
mod language;
mod legalize;
mod names;
mod options;
mod print;
pub mod slots;
mod tidy;
mod tree;
mod unit;

use std::fmt;

use raddle_ir::{Func, Module};
use raddle_opt::regions::Dialect;

use function::Code;
pub use legalize::passes;
pub use options::{Language, Options};
use unit::Unit;

/// The module holds something that GLSL cannot express, which this names.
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
    let mut subject = passes::EntryPoint::new(module, entry_point);
    passes::LEGALIZE.try_apply(&mut subject)?;
    let passes::EntryPoint { mut module, functions: order, .. } = subject;
    let structurize = |&func: &Func| {
        raddle_opt::structurize(&module.types, &mut module.functions[func], Dialect::C)
    };
    let trees: Vec<_> = order.iter().map(structurize).collect();
    let pinned = legalize::pin_precision(&mut module, &order);

    // Callees come first, so a call finds its function's name and effects.
    let mut unit = Unit::new(&module, &module.entry_points[entry_point]);
    unit.callbacks = order.iter().flat_map(|&func| module.functions[func].callbacks()).collect();
    let attributes = unit.declare_modes(&order)?;
    for global in legalize::globals_of(&module, entry_point, &order) {
        unit.add_variable(global)?;
    }
    let mut functions = Vec::new();
    for ((&handle, tree), pinned) in order.iter().zip(&trees).zip(&pinned) {
        functions.push(function::write(&mut unit, Code { handle, tree, pinned }, &attributes)?);
    }
    unit.finish(functions)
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
pub fn write_stages(
    stages: Vec<(Module, usize)>,
    _options: &Options,
) -> std::result::Result<Vec<Written>, Refusal> {
    let each = stages.into_iter().enumerate().map(|(stage, (module, position))| {
        let refusal = |it: Unsupported| Refusal { text: it.to_string(), stage, line: None };
        let text = write(module, position).map_err(refusal)?;
        Ok(Written { text, entry_point: "main".into(), resources: vec![], warnings: vec![] })
    });
    each.collect()
}
