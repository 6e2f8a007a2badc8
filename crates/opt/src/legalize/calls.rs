//! Removes calls that a language cannot make, by copying the functions that they call.

use raddle_ir::entity::Table;
use raddle_ir::query::insts;
use raddle_ir::{Block, Func, Global, Module, Op, Type, Types, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::transform::inline::inline_chosen;

/// The most values in all copies together. The limit is a choice that bounds the memory.
pub(super) const MAX_COPIED: usize = 1 << 22;

/// The copies of functions would take too much room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

/// Inlines the chosen functions of `order`, where each comes after all that it calls.
pub fn inline_functions(
    module: &mut Module,
    order: &[Func],
    is_chosen: &Table<Func, bool>,
) -> Result<(), TooLarge> {
    let mut sizes = Table::filled(module.functions.len(), 0);
    let mut copied = 0;
    for &func in order {
        let function = &module.functions[func];
        let inlined = function.callees().filter(|&callee| is_chosen[callee]);
        let added = inlined.map(|callee| sizes[callee]).fold(0, usize::saturating_add);
        sizes[func] = added.saturating_add(function.value_count() + function.blocks.len());
        copied = if is_chosen[func] { copied } else { added.saturating_add(copied) };
    }
    if copied > MAX_COPIED {
        return Err(TooLarge);
    }
    for func in inline_chosen(module, order, is_chosen) {
        crate::remove_unreachable_code(&mut module.functions[func]);
    }
    Ok(())
}

/// Specializes functions for the globals that they are given, where `must_bind` picks the global's type.
/// Each combination of such arguments gets a copy of the function without those parameters.
pub fn bind_globals(
    module: &mut Module,
    main: Func,
    must_bind: impl Fn(&Types, Type) -> bool,
) -> Result<(), TooLarge> {
    let mut copies = FxHashMap::<(Func, Vec<Option<Global>>), Func>::default();
    let mut pending = vec![main];
    let mut seen = FxHashSet::default();
    let mut copied = 0;
    while let Some(caller) = pending.pop() {
        for inst in insts(&module.functions[caller]).collect::<Vec<_>>() {
            let function = &module.functions[caller];
            let Op::Call(mut callee) = function[inst].op else { continue };
            let global = |&arg: &Value| match function[arg].op {
                Op::Global(global) if must_bind(&module.types, function[arg].ty) => Some(global),
                _ => None,
            };
            let globals: Vec<_> = function.args(inst).iter().map(global).collect();
            if globals.iter().any(Option::is_some) {
                let rest = unbound(function.args(inst), &globals);
                callee =
                    *copies.entry((callee, globals)).or_insert_with_key(|(callee, globals)| {
                        let mut copy = module.functions[*callee].clone();
                        let params = copy.params().to_vec();
                        let leaf = |(&param, global): (&Value, &Option<Global>)| {
                            Some((param, copy.leaf(Op::Global((*global)?), copy[param].ty)))
                        };
                        let leaves: FxHashMap<_, _> =
                            params.iter().zip(globals).filter_map(leaf).collect();
                        copy.map_uses(|value| leaves.get(&value).copied().unwrap_or(value));
                        copy.blocks[Block::ENTRY].params = unbound(&params, globals);
                        copied += copy.value_count();
                        module.functions.push(copy)
                    });
                module.functions[caller].rewrite(inst, Op::Call(callee), &rest);
            }
            if copied > MAX_COPIED {
                return Err(TooLarge);
            }
            if seen.insert(callee) {
                pending.push(callee);
            }
        }
    }
    Ok(())
}

/// The parameters or arguments that are not bound to a global.
fn unbound(values: &[Value], globals: &[Option<Global>]) -> Vec<Value> {
    values
        .iter()
        .zip(globals)
        .filter(|(_, global)| global.is_none())
        .map(|(&value, _)| value)
        .collect()
}
