//! Checks and translates each access through a buffer reference.
//!
//! A shader sees the same [addresses](raddle_ir::dispatch::address) as on the CPU, whose upper half
//! selects a buffer. An access looks that up in the state's table, and runs at the buffer's real
//! address only if it lies wholly inside and is aligned. Otherwise a read goes to spare
//! memory that holds zeros, and a write to other spare memory. A branch around the access would not
//! do, since lavapipe may run a load that no invocation reaches.

use raddle_ir::edit::{at_start, with, with_function};
use raddle_ir::spirv::{MemoryAccess, StorageClass};
use raddle_ir::{
    Alu, Builder, Effect, Function, Intrinsic, Module, Node, Op, Scalar, Type, TypeData, Value,
};
use raddle_opt::rewrite;

use super::guard::class_of;
use super::sizes::{Matrices, Sizes};
use super::state::{RESOURCES, ROW_WORDS, State, TABLE, WASTE, ZEROS};

const U64: Type = Type::scalar(Scalar::U64);

/// Returns the bytes of the widest such access, if `function` has any.
pub(super) fn check(
    module: &mut Module,
    state: &mut State,
    sizes: &mut Sizes,
    function: &mut Function,
) -> Option<u64> {
    let mut widest = None;
    rewrite(function, |b, inst| {
        let Node { op, ty, .. } = b.function[inst];
        let passes_on = matches!(op, Op::Call(_) | Op::Intrinsic(Intrinsic::ExtInst));
        if passes_on || op.effect() == Effect::Pure {
            return None;
        }
        // A store's second operand is only a value, even if it is a reference.
        let candidates = if op == Op::Store { 1 } else { b.function.args(inst).len() };
        let mut result = None;
        for position in 0..candidates {
            let pointer = b.function.args(inst)[position];
            if class_of(module, b.function, pointer) != Some(StorageClass::PhysicalStorageBuffer) {
                continue;
            }
            let only_reads = matches!(
                (op, position),
                (Op::Load | Op::Intrinsic(Intrinsic::AtomicLoad), _)
                    | (Op::Intrinsic(Intrinsic::CopyMemory), 1)
            );
            let access = Access {
                bytes: extent(module, sizes, b.function, pointer),
                alignment: alignment(module, b.function, inst, pointer),
                only_reads,
            };
            widest = widest.max(Some(access.bytes));
            let (real, is_inside) = translate(module, state, b, pointer, access);
            b.function.args_mut(inst)[position] = real;
            // Only an atomic operation writes through its first operand and has a result. It must
            // not give what others have left in the spare memory.
            if position == 0 && !only_reads && ty.as_scalar().is_some() {
                let args = b.function.args(inst).to_vec();
                let [old, zero] = [b.inst(op, ty, &args), b.literal(ty, 0)];
                result = Some(b.select(is_inside, old, zero));
            }
        }
        result
    });
    widest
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
    let address = b.inst(Op::Intrinsic(Intrinsic::ConvertPtrToU), U64, &[pointer]);
    let offset = with(b, Alu::BitAnd, address, u32::MAX);
    // An address that selects no buffer gets the empty row that ends the table.
    let upper = with(b, Alu::UShr, address, 32);
    let upper = b.convert(Alu::UConvert, Type::U32, upper);
    let position = with(b, Alu::ISub, upper, 1);
    let count = b.u32(RESOURCES);
    let count = state.load(module, b, count);
    let position = b.alu(Alu::UMin, &[position, count]);
    let row = with(b, Alu::IMul, position, ROW_WORDS);
    let (column, spare) = if access.only_reads { (2, ZEROS) } else { (3, WASTE) };
    let start = with(b, Alu::IAdd, row, TABLE);
    let base = load_address(module, state, b, start);
    let limit = with(b, Alu::IAdd, start, column);
    let limit = state.load(module, b, limit);
    let limit = b.convert(Alu::UConvert, U64, limit);
    let spare = state.spare_address(module, b, spare);
    let spare = b.inst(Op::Load, U64, &[spare]);

    let end = with(b, Alu::IAdd, offset, u32::try_from(access.bytes).unwrap_or(u32::MAX));
    let fits = b.alu(Alu::ULe, &[end, limit]);
    let misalignment = with(b, Alu::BitAnd, offset, access.alignment.max(1) - 1);
    let is_aligned = with(b, Alu::IEq, misalignment, 0);
    let is_inside = b.alu(Alu::And, &[fits, is_aligned]);
    let real = b.alu(Alu::IAdd, &[base, offset]);
    let real = b.select(is_inside, real, spare);
    let shift = b.alu(Alu::ISub, &[real, address]);
    (moved(b, pointer, shift), is_inside)
}

/// Loads the addresses of the spare memory at the very start of `main`. In code that no invocation
/// reaches, lavapipe reads the state as zeros.
pub(super) fn find_spares(module: &mut Module, state: &mut State) {
    with_function(module, module.entry_points[0].function, |module, main| {
        at_start(main, |b| {
            for word in [ZEROS, WASTE] {
                let start = b.u32(word);
                let [copy, address] =
                    [state.spare_address(module, b, word), load_address(module, state, b, start)];
                b.store(copy, address);
            }
        });
    });
}

/// The address whose halves are the two words of the state from `start` on.
fn load_address(module: &mut Module, state: &mut State, b: &mut Builder, start: Value) -> Value {
    let [low, high] = [start, with(b, Alu::IAdd, start, 1)].map(|index| {
        let word = state.load(module, b, index);
        b.convert(Alu::UConvert, U64, word)
    });
    let high = with(b, Alu::Shl, high, 32);
    b.alu(Alu::BitOr, &[high, low])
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
