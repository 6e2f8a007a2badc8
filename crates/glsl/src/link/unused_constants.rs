//! Makes the specialization constants that a finished stage does not use into ordinary ones.

use raddle_ir::entity::Table;
use raddle_ir::spirv::Decoration;
use raddle_ir::{Constant, ConstantKind, Module, Op, TypeData, Value};

/// Takes its id from each specialization constant that the stage does not use.
pub(super) fn fix_unused_constants(module: &mut Module) {
    let table = module.constants.table();
    if !table.values().any(|data| matches!(data.kind, ConstantKind::Specializable(_))) {
        return;
    }
    let mut pending = Vec::new();
    add_constants_of_code(module, &mut pending);
    add_constants_of_declarations(module, &mut pending);
    let mut is_used = Table::filled(table.len(), false);
    while let Some(constant) = pending.pop() {
        if !std::mem::replace(&mut is_used[constant], true)
            && let ConstantKind::Composite(parts) | ConstantKind::Operation(_, parts) =
                &table[constant].kind
        {
            pending.extend_from_slice(parts);
        }
    }
    for (constant, &is_used) in is_used.iter() {
        if !is_used {
            module.constants.fix(constant);
        }
    }
}

fn add_constants_of_code(module: &Module, used: &mut Vec<Constant>) {
    for function in module.functions.values() {
        let mut add = |value: Value| match function[value].op {
            Op::Constant(constant) => used.push(constant),
            Op::Global(global) => {
                used.extend_from_slice(module.globals[global].initializer.as_slice())
            }
            _ => {}
        };
        for block in function.blocks.values() {
            for &inst in &block.insts {
                function.args(inst).iter().for_each(|&arg| add(arg));
            }
            block.terminator.uses().for_each(&mut add);
        }
    }
}

/// Adds the constants that modes, types and decorations name.
fn add_constants_of_declarations(module: &Module, used: &mut Vec<Constant>) {
    for mode in &module.entry_points[0].modes {
        used.extend_from_slice(&mode.operands);
    }
    for mode in &module.raw_modes {
        used.extend_from_slice(&mode.operands);
    }
    for data in module.types.interned() {
        match *data {
            TypeData::Array { length: Some(constant), .. }
            | TypeData::Tensor { rank: constant, .. }
            | TypeData::Raw { operands: constant, .. } => used.push(constant),
            TypeData::HeapArray { length, stride, .. } => {
                used.extend(length.into_iter().chain([stride]))
            }
            TypeData::CooperativeMatrix { scope, rows, columns, usage, .. } => {
                used.extend_from_slice(&[scope, rows, columns, usage])
            }
            _ => {}
        }
    }
    let members =
        module.types.structs.values().flat_map(|data| &data.members).map(|it| &it.annotations);
    for annotations in module.globals.values().map(|data| &data.annotations).chain(members) {
        used.extend(annotations.raw_ids().chain(annotations.known_ids()));
    }
    for (&constant, annotations) in &module.constants.annotations {
        if annotations.get(Decoration::BuiltIn).is_some() {
            used.push(constant);
        }
    }
}
