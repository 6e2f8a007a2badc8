//! Checks and translates each access through a buffer reference.
//!
//! A shader sees the same [addresses](raddle_ir::dispatch::address) as on the CPU, whose upper half
//! selects a buffer. An access looks that up in the state's table, and runs at the buffer's real
//! address only if it lies wholly inside and is aligned. Otherwise it is dropped, and gives 0.

use raddle_ir::spirv::{MemoryAccess, StorageClass};
use raddle_ir::{
    Alu, Builder, ConstantKind, Edge, Function, Intrinsic, Module, Op, Scalar, Type, TypeData,
    Value,
};
use raddle_opt::rewrite;

use super::guard::class_of;
use super::sizes::{Matrices, Sizes};
use super::state::{RESOURCES, ROW_WORDS, State, TABLE};

const U64: Type = Type::scalar(Scalar::U64);

/// Returns whether `function` has any such access.
pub(super) fn check(
    module: &mut Module,
    state: &mut State,
    sizes: &mut Sizes,
    function: &mut Function,
) -> bool {
    let mut has_any = false;
    rewrite(function, |b, inst| {
        let (op, ty, mut args) =
            (b.function[inst].op, b.function[inst].ty, b.function.args(inst).to_vec());
        if matches!(op, Op::Call(_)) || op.effect() == raddle_ir::Effect::Pure {
            return None;
        }
        // A store's second operand is only a value, even if it is a reference.
        let candidates = if op == Op::Store { 1 } else { args.len() };
        let mut is_inside = None;
        for (position, arg) in args.iter_mut().enumerate().take(candidates) {
            if class_of(module, b.function, *arg) == Some(StorageClass::PhysicalStorageBuffer)
                && op != Op::Intrinsic(Intrinsic::ExtInst)
            {
                let only_reads = matches!(
                    (op, position),
                    (Op::Load | Op::Intrinsic(Intrinsic::AtomicLoad), _)
                        | (Op::Intrinsic(Intrinsic::CopyMemory), 1)
                );
                let access = Access {
                    bytes: extent(module, sizes, b.function, *arg),
                    alignment: alignment(module, b.function, inst, *arg),
                    only_reads,
                };
                let (real, fits) = translate(module, state, b, *arg, access);
                *arg = real;
                is_inside = Some(is_inside.map_or(fits, |others| b.alu(Alu::And, &[others, fits])));
            }
        }
        let is_inside = is_inside?;
        has_any = true;

        let zero = (ty != Type::VOID).then(|| zero(module, b, ty));
        let [inside, after] = [b.function.add_block(), b.function.add_block()];
        let result = zero.map(|_| b.function.add_param(after, ty));
        b.branch(is_inside, inside, Edge::new(after, zero.as_slice()));
        b.block = inside;
        let value = b.inst(op, ty, &args);
        b.jump(Edge::new(after, zero.map(|_| value).as_slice()));
        b.block = after;
        result.or(Some(value))
    });
    has_any
}

#[derive(Clone, Copy)]
struct Access {
    bytes: u64,
    alignment: u32,
    only_reads: bool,
}

/// The real form of `pointer`, and whether the access stays inside its buffer.
fn translate(
    module: &mut Module,
    state: &mut State,
    b: &mut Builder,
    pointer: Value,
    access: Access,
) -> (Value, Value) {
    let with = |b: &mut Builder, alu, value: Value, bits: u64| {
        let literal = b.literal(b.function[value].ty, bits);
        b.alu(alu, &[value, literal])
    };
    let address = b.inst(Op::Intrinsic(Intrinsic::ConvertPtrToU), U64, &[pointer]);
    let offset = with(b, Alu::BitAnd, address, u32::MAX.into());
    // An address that selects no buffer gets the empty row that ends the table.
    let upper = with(b, Alu::UShr, address, 32);
    let upper = b.convert(Alu::UConvert, Type::U32, upper);
    let position = with(b, Alu::ISub, upper, 1);
    let count = b.u32(RESOURCES);
    let count = state.load(module, b, count);
    let position = b.alu(Alu::UMin, &[position, count]);
    let row = with(b, Alu::IMul, position, ROW_WORDS.into());
    let [low, high, limit] = [0, 1, if access.only_reads { 2 } else { 3 }].map(|column| {
        let index = with(b, Alu::IAdd, row, (TABLE + column).into());
        let word = state.load(module, b, index);
        b.convert(Alu::UConvert, U64, word)
    });

    let end = with(b, Alu::IAdd, offset, access.bytes.min(u32::MAX.into()));
    let fits = b.alu(Alu::ULe, &[end, limit]);
    let misalignment = with(b, Alu::BitAnd, offset, u64::from(access.alignment.max(1) - 1));
    let is_aligned = with(b, Alu::IEq, misalignment, 0);
    let high = with(b, Alu::Shl, high, 32);
    let base = b.alu(Alu::BitOr, &[high, low]);
    let real = b.alu(Alu::IAdd, &[base, offset]);
    let shift = b.alu(Alu::ISub, &[real, address]);
    (moved(b, pointer, shift), b.alu(Alu::And, &[fits, is_aligned]))
}

/// `pointer` plus `shift` bytes. Its access chains are made again, since they say how matrices lie.
fn moved(b: &mut Builder, pointer: Value, shift: Value) -> Value {
    let ty = b.function[pointer].ty;
    if b.function[pointer].op == Op::Access {
        let mut args = b.function.args(pointer).to_vec();
        args[0] = moved(b, args[0], shift);
        return b.inst(Op::Access, ty, &args);
    }
    let address = b.inst(Op::Intrinsic(Intrinsic::ConvertPtrToU), U64, &[pointer]);
    let address = b.alu(Alu::IAdd, &[address, shift]);
    b.inst(Op::Intrinsic(Intrinsic::ConvertUToPtr), ty, &[address])
}

/// The bytes that an access through `pointer` spans.
fn extent(module: &Module, sizes: &mut Sizes, function: &Function, pointer: Value) -> u64 {
    let ty = module.types.pointee(function[pointer].ty).expect("it is a pointer");
    sizes.of(module, ty, matrices(module, function, pointer))
}

/// The layout of matrices in the innermost member that the chains leading to `pointer` select.
fn matrices(module: &Module, function: &Function, pointer: Value) -> Matrices {
    let (Op::Access, [base, indices @ ..]) = (function[pointer].op, function.args(pointer)) else {
        return Matrices::default();
    };
    let mut found = matrices(module, function, *base);
    let mut ty = module.types.pointee(function[*base].ty).expect("it is a pointer");
    for &index in indices {
        let index = module.bits(function, index);
        if let (TypeData::Struct(handle), Some(index)) = (module.types.get(ty), index) {
            found = Matrices::of(&module.types.structs[handle].members[index as usize].annotations);
        }
        ty = module.types.part(ty, index).expect("the access was verified");
    }
    found
}

/// The alignment that `inst` promises the driver for `pointer`: what it states, or else a scalar's.
fn alignment(module: &Module, function: &Function, inst: Value, pointer: Value) -> u32 {
    let first = match function[inst].op {
        Op::Load => Some(1),
        Op::Store | Op::Intrinsic(Intrinsic::CopyMemory) => Some(2),
        _ => None,
    };
    let word = |index: usize| function.literal(*function.args(inst).get(first? + index)?);
    let is_stated = word(0).is_some_and(|mask| mask as u32 & MemoryAccess::ALIGNED.bits() != 0);
    let scalar = module.types.pointee(function[pointer].ty).and_then(Type::component);
    let natural = scalar.map_or(1, |scalar| scalar.bits() / 8);
    word(1).filter(|_| is_stated).map_or(natural, |stated| stated as u32)
}

/// What a dropped access gives. SPIR-V has no null constant for what holds a reference.
fn zero(module: &mut Module, b: &mut Builder, ty: Type) -> Value {
    match module.types.get(ty) {
        TypeData::Scalar(_) => b.literal(ty, 0),
        TypeData::Pointer(..) => {
            let null = b.literal(U64, 0);
            b.inst(Op::Intrinsic(Intrinsic::ConvertUToPtr), ty, &[null])
        }
        _ if holds_reference(module, ty) => b.function.leaf(Op::Undef, ty),
        _ => b.function.leaf(Op::Constant(module.constants.intern(ty, ConstantKind::Null)), ty),
    }
}

fn holds_reference(module: &Module, ty: Type) -> bool {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut pending = vec![ty];
    while let Some(ty) = pending.pop() {
        match module.types.get(module.types.innermost(ty)) {
            TypeData::Pointer(..) => return true,
            TypeData::Struct(handle) if seen.insert(handle) => {
                pending.extend(module.types.structs[handle].members.iter().map(|member| member.ty));
            }
            _ => {}
        }
    }
    false
}
