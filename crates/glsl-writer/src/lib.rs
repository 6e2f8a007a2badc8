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

mod confined;
mod function;
mod lower;
mod names;
mod prepare;
mod print;
mod syntax;
mod tidy;
mod unit;

use std::fmt;

use raddle_ir::{Func, Module};
use raddle_opt::regions::Dialect;

use function::Code;
pub use prepare::passes;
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
    let pinned = prepare::pin_precision(&mut module, &order);

    // Callees come first, so a call finds its function's name and effects.
    let mut unit = Unit::new(&module, &module.entry_points[entry_point]);
    unit.callbacks = order.iter().flat_map(|&func| module.functions[func].callbacks()).collect();
    let attributes = unit.declare_modes(&order)?;
    for global in prepare::globals_of(&module, entry_point, &order) {
        unit.add_variable(global)?;
    }
    let mut functions = Vec::new();
    for ((&handle, tree), pinned) in order.iter().zip(&trees).zip(&pinned) {
        functions.push(function::write(&mut unit, Code { handle, tree, pinned }, &attributes)?);
    }
    unit.finish(functions)
}
