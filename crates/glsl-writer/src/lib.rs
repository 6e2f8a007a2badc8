//! Writes one entry point of a module as Vulkan GLSL 4.60 that reads as if a person had written it.
//!
//! Each function is lowered from its region tree to a syntax tree with a statement for each
//! instruction. The passes in `tidy` then form expressions, merge variables, find the shapes of
//! loops and place the declarations.

#![forbid(unsafe_code)]

mod function;
mod lower;
mod names;
mod print;
mod specialize;
mod syntax;
mod tidy;
mod unit;

use std::collections::BTreeSet;
use std::fmt;

use raddle_ir::entity::Table;
use raddle_ir::{Func, Module, Op};
use raddle_opt::regions::Dialect;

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
pub fn write(mut module: Module, entry_point: usize) -> Result<String> {
    let main = module.entry_points[entry_point].function;
    module.functions.values_mut().for_each(raddle_opt::remove_unreachable_code);
    callees_first(&module, main)?;
    specialize::bind_globals(&mut module, main)?;
    let order = callees_first(&module, main)?;
    order
        .iter()
        .for_each(|&it| raddle_opt::legalize::expand_rounding_modes(&mut module.functions[it]));
    let structurize =
        |&it: &Func| raddle_opt::structurize(&module.types, &mut module.functions[it], Dialect::C);
    let trees: Vec<_> = order.iter().map(structurize).collect();

    let mut unit = Unit::new(&module, &module.entry_points[entry_point]);
    let mut globals: BTreeSet<_> = unit.entry.interface.iter().copied().collect();
    for function in order.iter().map(|&it| &module.functions[it]) {
        for data in function.blocks.values() {
            let args = data.insts.iter().flat_map(|&inst| function.args(inst)).copied();
            for value in args.chain(data.terminator.uses()) {
                if let Op::Global(global) = function[value].op {
                    globals.insert(global);
                }
            }
        }
    }
    let attributes = unit.declare_modes()?;
    globals.into_iter().try_for_each(|global| unit.add_variable(global))?;
    unit.declare_specializations(&order);
    let functions = order
        .iter()
        .zip(&trees)
        .map(|(&it, tree)| function::write(&mut unit, it, tree, &attributes));
    let functions = functions.collect::<Result<_>>()?;
    unit.finish(functions)
}

/// The functions that `main` reaches, each after those that it calls.
fn callees_first(module: &Module, main: Func) -> Result<Vec<Func>> {
    let order = module.callees_first([main]);
    let mut is_earlier = Table::filled(module.functions.len(), false);
    for &function in &order {
        if module.functions[function].callees().any(|callee| !is_earlier[callee]) {
            return unsupported("recursion");
        }
        is_earlier[function] = true;
    }
    Ok(order)
}
