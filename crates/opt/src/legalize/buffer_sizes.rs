//! Computes the lengths of run-time arrays from sizes that the host supplies, as Metal needs.

use raddle_ir::Intrinsic::{ArrayLength, CopyObject};
use raddle_ir::edit::{cast, with_function};
use raddle_ir::spirv::Decoration;
use raddle_ir::{Alu, Builder, Func, Function, Global, Module, Op, Type, TypeData, Value};

use super::edit;
use crate::rewrite;

/// The number of Metal's slots for buffers.
const SLOTS: u32 = 31;

const UNTRACED: &str = "the length of an array in a buffer that is chosen at run time";

/// If the code takes the length of a run-time array, adds and returns the uniform block `buffer_sizes`,
/// without a binding. Its `uint bytes[31]` has the size of the buffer in each slot, at a stride of 4.
/// The elements of an array of buffers have consecutive slots.
pub fn sizes_from_buffer(
    module: &mut Module,
    functions: &[Func],
    slot_of: impl Fn(Global) -> u32,
) -> Result<Option<Global>, &'static str> {
    let (mut sizes, mut outcome) = (None, Ok(()));
    for &func in functions {
        with_function(module, func, |module, function| {
            rewrite(function, |b, inst| {
                if b.function[inst].op != Op::Intrinsic(ArrayLength) {
                    return None;
                }
                let sizes = *sizes.get_or_insert_with(|| declare(module));
                let first_new = b.function.value_count();
                let length = length(module, b, inst, sizes, &slot_of);
                let length = length.inspect_err(|&error| outcome = Err(error)).ok()?;
                edit::inherit_source(b.function, inst, length, first_new);
                Some(length)
            });
        });
    }
    outcome.map(|()| sizes)
}

fn declare(module: &mut Module) -> Global {
    let length = Some(module.constants.scalar(Type::U32, SLOTS.into()));
    let ty = module.types.intern(TypeData::Array { element: Type::U32, length, stride: Some(4) });
    edit::add_uniform_block(module, "buffer_sizes", &[("bytes", ty, 0)])
}

fn length(
    module: &mut Module,
    b: &mut Builder<'_>,
    inst: Value,
    sizes: Global,
    slot_of: &impl Fn(Global) -> u32,
) -> Result<Value, &'static str> {
    let &[block, member] = b.function.args(inst) else { return Err(UNTRACED) };
    let (offset, stride) = placement(module, b.function, block, member)
        .ok_or("the length of an array without an offset and a stride")?;
    let (global, indices) = trace(b.function, block).ok_or(UNTRACED)?;
    if slot_of(global) >= SLOTS {
        return Err("the length of an array in a buffer beyond slot 30");
    }
    let mut slot = b.u32(slot_of(global));
    if let Some(index) = flat_index(module, b, global, &indices)? {
        slot = b.alu(Alu::IAdd, &[slot, index]);
    }
    let path = [b.u32(0), slot];
    let pointer = edit::access(module, b, sizes, &path, Type::U32);
    let mut bytes = b.inst(Op::Load, Type::U32, &[pointer]);
    if offset > 0 {
        let offset = b.u32(offset);
        bytes = b.alu(Alu::ISub, &[bytes, offset]);
    }
    let stride = b.u32(stride);
    let length = b.alu(Alu::UDiv, &[bytes, stride]);
    let ty = b.function[inst].ty;
    Ok(to_integer(b, length, ty))
}

/// The offset and the stride of the array that is this member of a block.
fn placement(
    module: &Module,
    function: &Function,
    block: Value,
    member: Value,
) -> Option<(u32, u32)> {
    let types = &module.types;
    let TypeData::Struct(handle) = types.get(types.pointee(function[block].ty)?) else {
        return None;
    };
    let member = types.structs[handle].members.get(function.literal(member)? as usize)?;
    let TypeData::Array { stride, .. } = types.get(member.ty) else { return None };
    Some((member.annotations.word(Decoration::Offset)?, stride.filter(|&stride| stride > 0)?))
}

/// The global that `pointer` leads into, and the indices on the way.
fn trace(function: &Function, mut pointer: Value) -> Option<(Global, Vec<Value>)> {
    let mut indices = Vec::new();
    while let Op::Access | Op::Intrinsic(CopyObject) = function[pointer].op {
        indices.extend(function.args(pointer)[1..].iter().rev());
        pointer = function.args(pointer)[0];
    }
    indices.reverse();
    Some((edit::as_global(function, pointer)?, indices))
}

/// Emits the position of a buffer in an array of any depth, unless it is in none.
fn flat_index(
    module: &Module,
    b: &mut Builder<'_>,
    global: Global,
    indices: &[Value],
) -> Result<Option<Value>, &'static str> {
    let (mut ty, mut flat) = (edit::contents(module, global).1, None);
    for &index in indices {
        let TypeData::Array { element, .. } = module.types.get(ty) else { return Err(UNTRACED) };
        let mut index = to_integer(b, index, Type::U32);
        if let Some(outer) = flat {
            let count = b.u32(module.part_count(ty).ok_or(UNTRACED)? as u32);
            let before = b.alu(Alu::IMul, &[outer, count]);
            index = b.alu(Alu::IAdd, &[before, index]);
        }
        (ty, flat) = (element, Some(index));
    }
    Ok(flat)
}

fn to_integer(b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    let [from, to] = [b.function[value].ty, ty].map(|ty| ty.component().map(|it| it.bits()));
    if from == to { cast(b, value, ty) } else { b.convert(Alu::UConvert, ty, value) }
}
