//! Tells the compute shaders whose every bit the CPU's rules fix from those that have some freedom.

use raddle::ir::{Alu, Flags, Function, Intrinsic, Module, Op, Scalar, Terminator, Value};
use raddle_ir::cfg::Cfg;
use raddle_ir::dispatch::{atomic_operation, reduction};

/// Keeps products from fusing into sums.
pub(super) fn mark_precise(module: &mut Module) {
    for function in module.functions.values_mut() {
        for value in function.values() {
            if is_float_arithmetic(function, value) {
                function[value].flags = function[value].flags | Flags::PRECISE;
            }
        }
    }
}

pub(super) fn has_floats(module: &Module) -> bool {
    let has = |function: &Function| function.values().any(|it| is_float_arithmetic(function, it));
    module.functions.values().any(has)
}

fn is_float(function: &Function, value: Value) -> bool {
    function[value].ty.component().is_some_and(Scalar::is_float)
}

fn is_float_arithmetic(function: &Function, value: Value) -> bool {
    matches!(function[value].op, Op::Alu(_)) && is_float(function, value)
}

/// Whether a module that is [marked precise](mark_precise) has one result, if nothing in it races.
/// `is_alone` says that it runs as one invocation.
pub(super) fn is_exact(module: &Module, is_alone: bool) -> bool {
    module.functions.values().all(|function| {
        let cfg = Cfg::new(function);
        function.blocks.iter().filter(|it| cfg.is_reachable(it.0)).all(|(_, block)| {
            let operands = block.insts.iter().flat_map(|&inst| function.args(inst)).copied();
            operands.chain(block.terminator.uses()).all(|it| function[it].op != Op::Undef)
                && block.insts.iter().all(|&inst| is_exact_value(function, inst, is_alone))
                && !matches!(block.terminator, Terminator::Unreachable)
        })
    })
}

fn is_exact_value(function: &Function, value: Value, is_alone: bool) -> bool {
    use Intrinsic::*;
    let reads_floats = || function.args(value).iter().any(|&arg| is_float(function, arg));
    match function[value].op {
        _ if function[value].ty.component() == Some(Scalar::F16) => false,
        Op::Math(_) => false,
        // It would show which NaN a float is.
        Op::Alu(Alu::Bitcast) => !reads_floats(),
        Op::Intrinsic(it) if atomic_operation(it).is_some() => is_alone && !reads_floats(),
        Op::Intrinsic(it) if reduction(it).is_some() => !reads_floats(),
        Op::Intrinsic(AtomicLoad | AtomicStore | AtomicExchange | AtomicCompareExchange) => {
            is_alone
        }
        Op::Intrinsic(it) => {
            matches!(
                it,
                All | Any
                    | ArrayLength
                    | BitCount
                    | BitReverse
                    | ControlBarrier
                    | CopyLogical
                    | FindILsb
                    | FindSMsb
                    | FindUMsb
                    | GroupNonUniformAll
                    | GroupNonUniformAny
                    | GroupNonUniformBallot
                    | GroupNonUniformBallotBitCount
                    | GroupNonUniformBroadcastFirst
                    | GroupNonUniformElect
                    | IAddCarry
                    | ISubBorrow
                    | Image
                    | ImageQuerySize
                    | ImageQuerySizeLod
                    | ImageTexelPointer
                    | IsInf
                    | IsNan
                    | MemoryBarrier
                    | SMulExtended
                    | SSign
                    | Transpose
                    | UMulExtended
                    | VectorExtractDynamic
                    | VectorInsertDynamic
            ) || matches!(it, ImageFetch | ImageRead | ImageWrite)
                && !(is_float(function, value) || reads_floats())
        }
        _ => true,
    }
}
