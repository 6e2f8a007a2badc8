//! Writes one entry point of a module as Vulkan GLSL 4.60 that reads as if a person had written it.
//!
//! `prepare` first rewrites what GLSL lacks into what it has. Each function is then lowered from its
//! region tree to a syntax tree with a statement for each instruction. The passes in `tidy` form
//! expressions, merge variables, find the shapes of loops and place the declarations. `unit` holds
//! all that stands outside functions.
//!
//! Nothing that affects results is left out. Each decoration, operand and mode has a form in GLSL, is
//! known to be mere advice, goes through `GL_EXT_spirv_intrinsics`, or is an error.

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
    let structurize =
        |&it: &Func| raddle_opt::structurize(&module.types, &mut module.functions[it], Dialect::C);
    let trees: Vec<_> = order.iter().map(structurize).collect();
    let pinned = prepare::pin_precision(&mut module, &order);

    let mut unit = Unit::new(&module, &module.entry_points[entry_point]);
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
