//! The types that each [`ComputeOp`] takes and gives.

use crate::compute::{COMBINERS, ComputeOp, DoubleOp, Memory, Scope};
use crate::dispatch::SUBGROUP_SIZE;
use crate::{Alu, Signature, Type};

const BOOL: Type = Type::BOOL;
const INT: Type = Type::I32;
const FLOAT: Type = Type::F32;
const VOID: Type = Type::VOID;

pub(super) fn is_well_typed(op: ComputeOp, result: Type, operands: &[Type]) -> bool {
    use ComputeOp::*;
    // Take off the operands that several operations share: the mask, the offset and the buffer.
    let operands = match (op.memory(), op.has_mask(), operands) {
        (Some(Memory::Table | Memory::ReadOnly(_)), ..) if !matches!(op, Load(..)) => return false,
        (Some(Memory::Referenced), _, [BOOL, INT, rest @ .., INT]) => rest,
        (Some(Memory::Referenced), ..) => return false,
        (Some(_), _, [BOOL, INT, rest @ ..]) | (None, true, [BOOL, rest @ ..]) => rest,
        (None, false, all) => all,
        _ => return false,
    };
    let combines = |alu: Alu, word: Type| {
        let is_float = matches!(alu.signature(), Signature::Float(_));
        COMBINERS.iter().any(|row| row.0 == alu) && word == if is_float { FLOAT } else { INT }
    };
    match (op, operands, result) {
        (Load(_, 1 | 2 | 4), [], INT)
        | (Load(_, 4), [], FLOAT)
        | (Store(_, 1 | 2 | 4), [INT], VOID)
        | (Store(_, 4), [FLOAT], VOID)
        | (CompareExchange(_), [INT, INT], INT)
        | (CompareExchangeWide(_), [INT, INT, INT, INT], BOOL)
        | (Fence | Barrier, [], VOID)
        | (Ballot, [], INT) => true,
        (Atomic(_, None) | First, &[word @ (INT | FLOAT)], _)
        | (Shuffle, &[word @ (INT | FLOAT), INT], _) => word == result,
        (Scan(_, Scope::Cluster(size)), ..) if !SUBGROUP_SIZE.is_multiple_of(size.into()) => false,
        (Atomic(_, Some(alu)) | Scan(alu, _), &[word], _) => word == result && combines(alu, word),
        (Double(op, _), ..) => double_is_well_typed(op, result, operands),
        (Print(_), _, VOID) => operands.iter().all(|&ty| ty == INT),
        _ => false,
    }
}

fn double_is_well_typed(op: DoubleOp, result: Type, operands: &[Type]) -> bool {
    let are_doubles = |count: usize| *operands == [INT; 6][..2 * count];
    match op {
        DoubleOp::Alu(alu) => match alu.signature() {
            Signature::Float(count) => are_doubles(count) && result == INT,
            Signature::CompareFloat => are_doubles(2) && result == BOOL,
            _ => false,
        },
        DoubleOp::FromFloat => operands == [FLOAT] && result == INT,
        DoubleOp::FromInt => operands == [INT] && result == INT,
        DoubleOp::ToFloat => are_doubles(1) && result == FLOAT,
        DoubleOp::ToInt => are_doubles(1) && result == INT,
    }
}
