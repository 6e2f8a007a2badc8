//! `initialize-locals` and `initialize-privates`: store each variable's first value at the start of a
//! function, which is 0 unless the variable has an initializer.
//!
//! A variable needs no such store if it is first stored to as a whole, in a block that dominates all its
//! other uses. That is true of most, and is how a lookup table comes to hold only one constant.

use raddle_ir::cfg::{Cfg, Dominators};
use raddle_ir::entity::Table;
use raddle_ir::spirv::StorageClass;
use raddle_ir::{Block, ConstantKind, Func, Function, Module, Op, Type, TypeData, Types, Value};

/// Clears the locals of a function. This comes before inlining, so that it happens at each call.
pub(super) fn initialize_locals(module: &mut Module, func: Func) {
    initialize(module, func, |types, op, ty| op == Op::Local && !holds_handle(types, ty));
}

/// Initializes the private variables at the start of an entry point that has no calls left.
pub(super) fn initialize_privates(module: &mut Module, main: Func) {
    initialize(module, main, |types, op, ty| {
        matches!((op, types.get(ty)), (Op::Global(_), TypeData::Pointer(StorageClass::Private, _)))
    });
}

/// Whether a variable of this pointer type holds an image, a sampler or a pointer that has no address.
pub(super) fn holds_handle(types: &Types, variable: Type) -> bool {
    types.pointee(variable).is_some_and(|ty| match types.get(ty) {
        TypeData::Pointer(class, _) => class != StorageClass::PhysicalStorageBuffer,
        data => data.is_opaque(),
    })
}

fn initialize(module: &mut Module, func: Func, is_chosen: fn(&Types, Op, Type) -> bool) {
    let Module { types, constants, globals, functions, .. } = module;
    let function = &mut functions[func];
    let is_chosen = |&value: &Value| {
        function[value].op.is_leaf() && is_chosen(types, function[value].op, function[value].ty)
    };
    let variables: Vec<Value> = function.values().filter(is_chosen).collect();
    if variables.is_empty() {
        return;
    }

    let uses = first_uses(function);
    let mut stores = Vec::new();
    for variable in variables.into_iter().filter(|&variable| uses[variable] == Use::Other) {
        let ty = types.pointee(function[variable].ty).expect("a variable is a pointer");
        let initializer = match function[variable].op {
            Op::Global(global) => globals[global].initializer,
            _ => None,
        };
        let constant = initializer.unwrap_or_else(|| constants.intern(ty, ConstantKind::Null));
        let value = function.leaf(Op::Constant(constant), ty);
        stores.push(function.add_node(Op::Store, Type::VOID, &[variable, value]));
    }
    function.blocks[Block::ENTRY].insts.splice(0..0, stores);
}

/// How a value is first used.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Never,
    /// As the target of a store in this block, which dominates its other uses.
    Stored(Block),
    Other,
}

fn first_uses(function: &Function) -> Table<Value, Use> {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut uses = Table::filled(function.value_count(), Use::Never);
    for &block in &cfg.order {
        let mut note = |value: Value, is_stored_to: bool| match uses[value] {
            Use::Never if is_stored_to => uses[value] = Use::Stored(block),
            Use::Stored(first) if dominators.dominates(first, block) => {}
            _ => uses[value] = Use::Other,
        };
        let data = &function.blocks[block];
        for &inst in &data.insts {
            for (position, &arg) in function.args(inst).iter().enumerate() {
                note(arg, position == 0 && function[inst].op == Op::Store);
            }
        }
        data.terminator.uses().for_each(|value| note(value, false));
    }
    uses
}
