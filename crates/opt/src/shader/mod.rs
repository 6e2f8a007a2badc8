//! What `-O` does to a shader.
//!
//! | Pass | Effect |
//! |---|---|
//! | `inline` | Copies functions into their callers, as far as a budget allows |
//! | `variables` | Makes private globals local, and takes aggregates apart |
//! | `promote`, `simplify` | Turn variables into values, and fold and share those |
//! | `branches` | Turns short branches into selects, and removes constructs without effect |
//! | `compact` | Joins the blocks that only a construct's shape keeps apart |
//!
//! Each pass is close to linear, and the number of rounds is fixed.

mod branches;
mod compact;
pub(crate) mod inline;
mod variables;

use raddle_ir::entity::Table;
use raddle_ir::spirv::{BuiltIn, Decoration, ExecutionMode, StorageClass};
use raddle_ir::{Alu, Func, Function, Global, GlobalData, Module, Op, Type, TypeData};

use crate::regions::Dialect;
use crate::simplify::simplify_in;
use crate::{promote_cheaply, structurize};

/// The declarations that a function of a shader is simplified against.
pub(crate) struct Declarations<'a> {
    /// The module, without the function being changed.
    pub(crate) module: &'a mut Module,
    /// The globals that keep their value while an invocation runs.
    pub(crate) is_constant: Table<Global, bool>,
    /// Whether the shader computes with scalars below 32 bits. If it only stores them, a constant of
    /// such a type would cost it a device feature.
    pub(crate) has_narrow_arithmetic: bool,
    /// Whether floats round to nearest and may keep subnormals. An execution mode can forbid either.
    pub(crate) has_default_floats: bool,
}

impl<'a> Declarations<'a> {
    fn new(module: &'a mut Module, functions: &[Func]) -> Self {
        use ExecutionMode::{DenormFlushToZero, RoundingModeRTZ};
        let mut modes = module.entry_points.iter().flat_map(|entry| &entry.modes);
        Self {
            is_constant: constant_globals(module, functions),
            has_narrow_arithmetic: functions
                .iter()
                .any(|&func| computes_narrowly(&module.functions[func])),
            has_default_floats: !modes
                .any(|mode| matches!(mode.kind, RoundingModeRTZ | DenormFlushToZero)),
            module,
        }
    }

    /// Lends out a function of the module, beside the rest.
    fn change(&mut self, func: Func, change: impl FnOnce(&mut Self, &mut Function)) {
        let mut function =
            std::mem::replace(&mut self.module.functions[func], Function::new(Type::VOID));
        change(self, &mut function);
        self.module.functions[func] = function;
    }
}

/// Turns the locals of each function into values, folds constants and drops dead code. Calls,
/// variables in memory and the interface stay, and the control flow may have any shape.
pub fn simplify_shader(module: &mut Module) {
    let functions: Vec<Func> = module.functions.keys().collect();
    let mut declarations = Declarations::new(module, &functions);
    for func in functions {
        declarations.change(func, |declarations, function| {
            promote_cheaply(function);
            simplify_in(function, Some(declarations));
        });
    }
}

/// Optimizes the functions that the entry points reach, which may have any control flow, and leaves
/// them structured. Unused inputs leave the interface, and so do resources that no code names,
/// unless `keeps_resources` is set.
pub fn optimize_shader(module: &mut Module, keeps_resources: bool) {
    trim_interfaces(module, keeps_resources);
    let order = module.callees_first(module.entry_points.iter().map(|entry| entry.function));
    let mut declarations = Declarations::new(module, &order);
    // A function is cheaper to tidy once than in each copy, and its size decides on inlining.
    for &func in &order {
        if declarations.module.entry_points.iter().all(|entry| entry.function != func) {
            declarations.change(func, |declarations, function| tidy(declarations, function, 1));
        }
    }
    let remaining = inline::inline(declarations.module, &order);
    variables::localize_globals(declarations.module, &remaining, &declarations.is_constant);
    for func in remaining {
        declarations.change(func, |declarations, function| tidy(declarations, function, 3));
        let Module { types, functions, .. } = &mut *declarations.module;
        structurize(types, &mut functions[func], Dialect::SpirV);
        compact::compact(&mut functions[func]);
    }
}

/// Leaves in each interface the outputs, and the resources and built-ins that the code names. Those
/// stay even if that code is dead, so that what a host reflects does not depend on the optimizer.
fn trim_interfaces(module: &mut Module, keeps_resources: bool) {
    for index in 0..module.entry_points.len() {
        let mut kept = Table::filled(module.globals.len(), false);
        for func in module.callees_first([module.entry_points[index].function]) {
            let function = &module.functions[func];
            for value in function.values() {
                if let Op::Global(global) = function[value].op {
                    let has = |kind| module.globals[global].annotations.get(kind).is_some();
                    kept[global] = has(Decoration::Binding) || has(Decoration::BuiltIn);
                }
            }
        }
        for &global in &module.entry_points[index].interface {
            let data = &module.globals[global];
            kept[global] |=
                matches!(module.types.get(data.ty), TypeData::Pointer(StorageClass::Output, _))
                    || keeps_resources && data.annotations.get(Decoration::Binding).is_some();
        }
        module.entry_points[index].interface = kept.keys().filter(|&global| kept[global]).collect();
    }
}

/// Runs the passes on one function. Folding makes indices constant and arms empty, so a further
/// round may find more.
fn tidy(declarations: &mut Declarations, function: &mut Function, rounds: usize) {
    structurize(&declarations.module.types, function, Dialect::SpirV);
    for round in 0..rounds {
        let has_split = variables::split(declarations.module, function);
        promote_cheaply(function);
        if round == 0 || has_split {
            simplify_in(function, Some(declarations));
        }
        if branches::prune(&declarations.module.types, function) {
            simplify_in(function, Some(declarations));
        } else if round > 0 && !has_split {
            break;
        }
    }
}

fn constant_globals(module: &Module, functions: &[Func]) -> Table<Global, bool> {
    use StorageClass::*;
    let is_buffer = |ty| match module.types.get(module.types.innermost(ty)) {
        TypeData::Struct(it) => {
            module.types.structs[it].annotations.get(Decoration::BufferBlock).is_some()
        }
        _ => false,
    };
    let is_constant = |data: &GlobalData| match module.types.get(data.ty) {
        TypeData::Pointer(Input, _) => {
            let may_change = [BuiltIn::HelperInvocation, BuiltIn::RayTmaxKHR].map(|it| [it as u32]);
            let builtin = data.annotations.get(Decoration::BuiltIn);
            data.annotations.get(Decoration::Volatile).is_none()
                && !may_change.iter().any(|it| builtin == Some(it))
        }
        TypeData::Pointer(UniformConstant | PushConstant, _) => true,
        TypeData::Pointer(Uniform, ty) => !is_buffer(ty),
        TypeData::Pointer(Private, _) => data.initializer.is_some(),
        _ => false,
    };
    let mut constant: Table<Global, bool> = module.globals.values().map(is_constant).collect();
    let is_private =
        |data: &GlobalData| matches!(module.types.get(data.ty), TypeData::Pointer(Private, _));
    // Only for a private variable does the answer depend on the code.
    if !module.globals.values().any(|data| is_private(data) && is_constant(data)) {
        return constant;
    }
    for function in functions.iter().map(|&func| &module.functions[func]) {
        for &inst in function.blocks.values().flat_map(|block| &block.insts) {
            let operands = function
                .args(inst)
                .iter()
                .filter(|_| !matches!(function[inst].op, Op::Load | Op::Access));
            for &pointer in operands {
                if let Op::Global(global) = function[function.root(pointer)].op
                    && is_private(&module.globals[global])
                {
                    constant[global] = false;
                }
            }
        }
    }
    constant
}

pub(crate) fn is_narrow(ty: Type) -> bool {
    ty.component().is_some_and(|scalar| matches!(scalar.bits(), 8 | 16))
}

fn computes_narrowly(function: &Function) -> bool {
    let only_moves =
        |op| matches!(op, Op::Load | Op::Alu(Alu::FConvert | Alu::SConvert | Alu::UConvert));
    function.values().any(|value| is_narrow(function[value].ty) && !only_moves(function[value].op))
}
