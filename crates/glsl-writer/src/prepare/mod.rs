//! Rewrites a module until GLSL has a form for what one entry point does, where it can have one.

mod calls;
mod interface;
mod invocation;
mod precision;

use std::collections::BTreeSet;

use raddle_ir::spirv::{Dim, ExecutionModel};
use raddle_ir::{Constants, Func, Function, Global, Module, Op, TypeData, Types, Value};
use raddle_opt::legalize;

pub(crate) use invocation::is_invocation_id;
pub(crate) use precision::{Pinned, pin_precision};

use crate::Result;

/// Returns the functions that the entry point reaches, each after those that it calls.
pub(crate) fn prepare(module: &mut Module, entry_point: usize) -> Result<Vec<Func>> {
    module.functions.values_mut().for_each(raddle_opt::remove_unreachable_code);
    let order = calls::simplify_calls(module, entry_point)?;
    for &func in &order {
        let Module { types, constants, functions, .. } = &mut *module;
        legalize::expand_rounding_modes(&mut functions[func]);
        legalize::add_texel_offsets(&mut functions[func], |function, inst, offset| {
            has_texel_fetch_offset(types, function, inst)
                && is_small_offset(constants, function, offset)
        });
    }
    legalize::expand_fast_math(module, entry_point, &order);
    interface::complete_modes(module, entry_point)?;
    interface::reshape_varyings(module, entry_point, &order)?;
    if module.entry_points[entry_point].stage == ExecutionModel::TessellationControl {
        invocation::reload_indices(module, &order);
    }
    Ok(order)
}

/// The globals of the entry point's interface, and those that its functions name.
pub(crate) fn globals_of(module: &Module, entry_point: usize, order: &[Func]) -> BTreeSet<Global> {
    let mut globals: BTreeSet<_> =
        module.entry_points[entry_point].interface.iter().copied().collect();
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
    globals
}

fn has_texel_fetch_offset(types: &Types, function: &Function, inst: Value) -> bool {
    let TypeData::Image(image) = types.get(function[function.args(inst)[0]].ty) else {
        return false;
    };
    !image.storage && !image.multisampled && image.dim != Dim::DimBuffer
}

/// Whether an offset is a constant within the limits that glslang assumes of a device.
pub(crate) fn is_small_offset(constants: &Constants, function: &Function, offset: Value) -> bool {
    let is_small = |bits: u64| (-8..=7).contains(&(bits as i32));
    match function[offset].op {
        Op::Constant(it) => {
            constants.components(it).is_some_and(|it| it.iter().copied().all(is_small))
        }
        _ => function.literal(offset).is_some_and(is_small),
    }
}
