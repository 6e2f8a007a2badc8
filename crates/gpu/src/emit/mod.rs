//! The code and the declarations that the shaders for pixel kernels, for hooks and for guards have
//! in common.

mod declare;
pub(crate) mod half;

use raddle_ir::entity::Table;
use raddle_ir::query::insts;
use raddle_ir::spirv::{MemorySemantics, Scope};
use raddle_ir::{Alu, Builder, Function, Intrinsic, Op, Type, Value};

pub(crate) use self::declare::{add_entry_point, built_in, push_constants, storage_buffer};

/// An operation on a word that is atomic across the device, and orders no other access.
pub(crate) fn atomic(
    b: &mut Builder,
    op: Intrinsic,
    ty: Type,
    word: Value,
    operand: Option<Value>,
) -> Value {
    let args = [word, b.u32(Scope::Device as u32), b.u32(MemorySemantics::RELAXED.bits())];
    b.inst(Op::Intrinsic(op), ty, &args.into_iter().chain(operand).collect::<Vec<_>>())
}

/// Runs `body` only if `condition` holds.
pub(crate) fn when(b: &mut Builder, condition: Value, body: impl FnOnce(&mut Builder)) {
    let [inside, after] = [(); 2].map(|()| b.function.add_block());
    b.branch(condition, inside, after);
    b.block = inside;
    body(b);
    b.jump(after);
    b.block = after;
}

/// Ends the invocation if `condition` holds, after its `last` act.
pub(crate) fn end_if(b: &mut Builder, condition: Value, last: impl FnOnce(&mut Builder)) {
    let [end, after] = [(); 2].map(|()| b.function.add_block());
    b.branch(condition, end, after);
    b.block = end;
    last(b);
    b.ret(None);
    b.block = after;
}

/// Puts 0 in place of each undefined value, which could otherwise pass a test and then be another.
pub(crate) fn zero_undefined(function: &mut Function) {
    let zeros: Table<Value, Value> = (function.values())
        .map(|value| match function[value].op {
            Op::Undef => function.leaf(Op::Literal(0), function[value].ty),
            _ => value,
        })
        .collect();
    function.map_uses(|value| zeros[value]);
}

/// An operation of `function` that SPIR-V does not have.
pub(crate) fn lacking(function: &Function) -> Option<Alu> {
    insts(function).find_map(|inst| match function[inst].op {
        Op::Alu(alu) if alu.encoding().is_none() => Some(alu),
        _ => None,
    })
}
