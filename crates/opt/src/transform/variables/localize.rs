//! `localize-globals`: turns private globals into locals of the entry point.

use raddle_ir::entity::Table;
use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{Block, Func, Global, Module, Op, Type, TypeData};
use rustc_hash::FxHashMap;

use super::for_each_pointer_use;

/// Turns each private global that only one entry point uses, and only to load and store, into a local.
pub(crate) fn localize_globals(
    module: &mut Module,
    functions: &[Func],
    is_constant: &Table<Global, bool>,
) {
    // The one function that uses each global, or `None` if it must stay.
    let mut users = FxHashMap::<Global, Option<Func>>::default();
    for &func in functions {
        let function = &module.functions[func];
        let is_entry = module.entry_points.iter().any(|entry| entry.function == func);
        for_each_pointer_use(function, |pointer, user| {
            if let Op::Global(global) = function[function.root(pointer)].op {
                let only = users.entry(global).or_insert(Some(func));
                *only = only.filter(|&user_func| user_func == func && is_entry && user.is_some());
            }
        });
    }
    for &func in functions {
        // Make a local for each such global, and store its initializer at the start. A constant aggregate
        // stays a global, where it needs no such store.
        let function = &mut module.functions[func];
        let mut locals = FxHashMap::default();
        let mut starts = Vec::new();
        for value in function.values() {
            if let Op::Global(global) = function[value].op
                && users.get(&global) == Some(&Some(func))
                && let TypeData::Pointer(StorageClass::Private, ty) =
                    module.types.get(module.globals[global].ty)
                && (!is_constant[global] || ty.component().is_some())
            {
                let local = function.add_local(ty);
                let mut annotations = module.globals[global].annotations.clone();
                annotations
                    .decorations
                    .retain(|decoration| decoration.kind != Decoration::NonWritable);
                function.value_annotations.insert(local, annotations);
                locals.insert(value, local);
                if let Some(constant) = module.globals[global].initializer {
                    let first = function.leaf(
                        module.constants.bits(constant).map_or(Op::Constant(constant), Op::Literal),
                        ty,
                    );
                    starts.push(function.add_node(Op::Store, Type::VOID, &[local, first]));
                }
            }
        }
        if locals.is_empty() {
            continue;
        }

        // Use the locals, and move the pointers into them to the storage class of locals.
        function.blocks[Block::ENTRY].insts.splice(0..0, starts);
        function.map_uses(|value| locals.get(&value).copied().unwrap_or(value));
        for value in function.values() {
            if let TypeData::Pointer(StorageClass::Private, ty) =
                module.types.get(function[value].ty)
                && function[function.root(value)].op == Op::Local
            {
                function[value].ty = ty.local_pointer();
            }
        }
    }
}
