//! The small steps that the passes on globals share.

use raddle_ir::edit::{add_global, pointer_to, with_function};
use raddle_ir::entity::{Entity, Table};
use raddle_ir::query::insts;
use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{
    Annotations, Builder, Func, Function, Global, Intrinsic, Member, Module, Op, StructData,
    Terminator, Type, TypeData, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rewrite;

/// Each use of a value, with its instruction unless a terminator uses it.
pub(super) fn uses(function: &Function) -> impl Iterator<Item = (Value, Option<Value>)> {
    let operands = insts(function)
        .flat_map(|inst| function.args(inst).iter().map(move |&arg| (arg, Some(inst))));
    let ends = function.blocks.values().flat_map(|data| data.terminator.uses());
    operands.chain(ends.map(|value| (value, None)))
}

pub(super) fn as_global(function: &Function, value: Value) -> Option<Global> {
    if let Op::Global(global) = function[value].op { Some(global) } else { None }
}

/// For each global, whether the code of `functions` names it.
pub(super) fn named_globals(module: &Module, functions: &[Func]) -> Table<Global, bool> {
    let mut is_named = Table::filled(module.globals.len(), false);
    for function in functions.iter().map(|&func| &module.functions[func]) {
        let mut note = |values: &[Value]| {
            for &value in values {
                if let Op::Global(global) = function[value].op {
                    is_named[global] = true;
                }
            }
        };
        for data in function.blocks.values() {
            data.insts.iter().for_each(|&inst| note(function.args(inst)));
            note(data.terminator.operands());
            data.terminator.edges().iter().for_each(|edge| note(&edge.args));
        }
    }
    is_named
}

/// Those globals and the interface of the entry point at this position, in order.
pub fn reached_globals(module: &Module, entry: usize, functions: &[Func]) -> Vec<Global> {
    let mut is_reached = named_globals(module, functions);
    module.entry_points[entry].interface.iter().for_each(|&global| is_reached[global] = true);
    let mut globals = Vec::with_capacity(is_reached.len());
    globals.extend(is_reached.keys().filter(|&global| is_reached[global]));
    globals
}

/// The storage class of a global, and the type that it holds.
pub(super) fn contents(module: &Module, global: Global) -> (StorageClass, Type) {
    match module.types.get(module.globals[global].ty) {
        TypeData::Pointer(class, ty) => (class, ty),
        _ => unreachable!("a global is a pointer"),
    }
}

/// The name in the source, unless it is missing or empty.
pub(super) fn name(annotations: &Annotations) -> Option<&str> {
    annotations.name.as_deref().filter(|name| !name.is_empty())
}

/// Adds a uniform block without a binding. Each member is given by its name, type and offset.
pub(super) fn add_uniform_block(
    module: &mut Module,
    name: &str,
    members: &[(&str, Type, u32)],
) -> Global {
    let member = |&(name, ty, offset): &(&str, Type, u32)| Member {
        ty,
        annotations: Annotations::named(name).with(Decoration::Offset, &[offset]),
    };
    let ty = module.types.add_struct(StructData {
        members: members.iter().map(member).collect(),
        annotations: Annotations::named(name).with(Decoration::Block, &[]),
    });
    add_global(module, StorageClass::Uniform, ty, Annotations::named(name))
}

/// Emits the pointer to the part of `global` at `indices`, which is a `ty`.
pub(super) fn access(
    module: &mut Module,
    b: &mut Builder<'_>,
    global: Global,
    indices: &[Value],
    ty: Type,
) -> Value {
    let base = pointer_to(module, b, global);
    if indices.is_empty() {
        return base;
    }
    let pointer = module.types.pointer(contents(module, global).0, ty);
    b.inst(Op::Access, pointer, &[&[base], indices].concat())
}

/// As [`access`], by constant indices.
pub(super) fn access_path(
    module: &mut Module,
    b: &mut Builder<'_>,
    global: Global,
    path: &[u32],
    ty: Type,
) -> Value {
    let indices: Vec<_> = path.iter().map(|&index| b.u32(index)).collect();
    access(module, b, global, &indices, ty)
}

/// Lets `emit` add code before each return.
pub(super) fn at_returns(function: &mut Function, mut emit: impl FnMut(&mut Builder<'_>)) {
    for block in function.blocks.keys() {
        if matches!(function.blocks[block].terminator, Terminator::Return(_)) {
            emit(&mut Builder::at(function, block));
        }
    }
}

/// Gives the line of `old` to the values from the index `first_new` on, and its name to `new` if that
/// is one of them.
pub(super) fn inherit_source(function: &mut Function, old: Value, new: Value, first_new: usize) {
    if let Some(&line @ Some(_)) = function.lines.get(old) {
        for value in (first_new..function.value_count()).map(Value::new) {
            if !function[value].op.is_leaf() {
                function.lines.insert(value, line);
            }
        }
    }
    let name = function.value_annotations.get(&old).and_then(name).map(Annotations::named);
    if let Some(name) = name.filter(|_| new.index() >= first_new && !function[new].op.is_leaf()) {
        function.value_annotations.insert(new, name);
    }
}

/// Makes the code use a private variable in the place of each key of `copies`. Returns false if a
/// pointer into one goes where its storage class matters, as to a call or to `interpolateAtSample`.
pub(super) fn use_private_copies(
    module: &mut Module,
    functions: &[Func],
    copies: &FxHashMap<Global, Global>,
) -> bool {
    let mut is_sound = true;
    for &func in functions {
        with_function(module, func, |module, function| {
            is_sound &= redirect(module, function, copies);
        });
    }
    is_sound
}

fn redirect(
    module: &mut Module,
    function: &mut Function,
    copies: &FxHashMap<Global, Global>,
) -> bool {
    let mut leaves = FxHashMap::default();
    for value in function.values() {
        if let Some(&copy) = as_global(function, value).and_then(|global| copies.get(&global)) {
            leaves.insert(value, function.leaf(Op::Global(copy), module.globals[copy].ty));
        }
    }
    if leaves.is_empty() {
        return true;
    }
    let derives = |op| matches!(op, Op::Access | Op::Intrinsic(Intrinsic::CopyObject));
    let mut inside: FxHashSet<Value> = leaves.values().copied().collect();
    function.map_uses(|value| leaves.get(&value).copied().unwrap_or(value));
    rewrite(function, |b, inst| {
        let node = b.function[inst];
        if derives(node.op) && inside.contains(&b.function.args(inst)[0]) {
            inside.insert(inst);
            let pointee = module.types.pointee(node.ty)?;
            b.function[inst].ty = module.types.pointer(StorageClass::Private, pointee);
        }
        None
    });
    let takes_any_class = |op| {
        use Intrinsic::{CopyMemory, Frexp, Modf};
        derives(op) || matches!(op, Op::Load | Op::Store | Op::Intrinsic(CopyMemory | Modf | Frexp))
    };
    uses(function)
        .filter(|(value, _)| inside.contains(value))
        .all(|(_, user)| user.is_some_and(|inst| takes_any_class(function[inst].op)))
}
