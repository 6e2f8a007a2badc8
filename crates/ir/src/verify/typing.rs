//! The types that each operation takes and gives.
//!
//! The rules are SPIR-V's. In particular, integer operands may differ from the result in their
//! sign.

use smallvec::SmallVec;

use super::{compute, intrinsics};
use crate::{Function, Intrinsic, Module, Op, PixelOp, Scalar, Signature, Type, TypeData, Value};

/// Whether the operands and the result of `inst` have the types that its operation asks for.
pub(super) fn is_well_typed(module: &Module, function: &Function, inst: Value) -> bool {
    let types = &module.types;
    let args = function.args(inst);
    let result = function[inst].ty;
    // Arithmetic goes by its signature. A cooperative matrix counts as one of its components.
    if let Op::Alu(alu) = function[inst].op {
        let element = |ty: Type| match ty.component().is_none().then(|| types.get(ty)) {
            Some(TypeData::CooperativeMatrix { component, .. }) => Type::scalar(component),
            _ => ty,
        };
        let mut operands = [Type::VOID; 3];
        let signature = alu.signature();
        operands.iter_mut().zip(args).for_each(|(ty, &arg)| *ty = element(function[arg].ty));
        return args.len() == signature.arity()
            && alu_is_well_typed(module, signature, element(result), &operands[..args.len()]);
    }

    // Every other operation has a rule of its own.
    let operands: SmallVec<[Type; 8]> = args.iter().map(|&arg| function[arg].ty).collect();
    if !is_storable(result) && result != Type::VOID && !keeps_pointers(function[inst].op) {
        return false;
    }
    let part_at = |whole: Type, path: &[Value]| {
        path.iter().try_fold(whole, |ty, &index| types.part(ty, module.bits(function, index)))
    };
    // Unlike an index into memory, these must be in range.
    let path_leads_to = |part: Type, whole: Type, path: &[Value]| {
        let step = |ty, &index: &Value| {
            let index = immediate(function, index)?;
            types
                .part(ty, Some(index))
                .filter(|_| module.part_count(ty).is_none_or(|count| index < count))
        };
        !path.is_empty() && path.iter().try_fold(whole, step) == Some(part)
    };
    let is_vector = |ty: Type| ty.rows() > 1 && ty.columns() == 1;
    let is_piece = |ty: &Type| ty.columns() == 1 && ty.component() == result.component();
    match (function[inst].op, &operands[..]) {
        (Op::Math(math), _) => {
            result == Type::F32 && operands[..] == [Type::F32; 2][..math.arity()]
        }
        (Op::Construct, _) if is_vector(result) => {
            operands.iter().all(is_piece)
                && operands.iter().map(|part| part.rows()).sum::<u32>() == result.rows()
        }
        (Op::Construct, _) => are_parts_of(module, result, operands.iter().copied()),
        (Op::Extract, &[whole, ..]) => path_leads_to(result, whole, &args[1..]),
        (Op::Insert, &[part, whole, ..]) => {
            whole == result && path_leads_to(part, whole, &args[2..])
        }
        (Op::Shuffle, &[a, b, ref picks @ ..]) => {
            let is_pick =
                |pick| pick < u64::from(a.rows() + b.rows()) || pick == u64::from(u32::MAX);
            [a, b, result].iter().all(|ty| is_vector(*ty) && is_piece(ty))
                && picks.len() == result.rows() as usize
                && args[2..].iter().all(|&pick| immediate(function, pick).is_some_and(is_pick))
        }
        (Op::Access, [pointer, indices @ ..]) => match (types.get(*pointer), types.get(result)) {
            (TypeData::Pointer(from, whole), TypeData::Pointer(to, part)) => {
                from == to
                    && indices.iter().all(|index| index.as_scalar().is_some_and(Scalar::is_int))
                    && part_at(whole, &args[1..]) == Some(part)
            }
            _ => false,
        },
        (Op::Load, [pointer, ..]) => {
            result != Type::VOID && types.pointee(*pointer) == Some(result)
        }
        (Op::Store, [pointer, value, ..]) => {
            result == Type::VOID && types.pointee(*pointer) == Some(*value)
        }
        (Op::Call(callee), _) => module.functions.get(callee).is_some_and(|callee| {
            let params = callee.params().iter().map(|&param| callee[param].ty);
            callee.result == result && params.eq(operands.iter().copied())
        }),
        (Op::Intrinsic(it), _) => intrinsics::is_well_typed(module, it, result, &operands),
        (Op::Compute(op), _) => compute::is_well_typed(op, result, &operands),
        (Op::Pixel(op), _) => pixel_is_well_typed(op, result, &operands),
        _ => false,
    }
}

/// Whether memory and block parameters can hold values of this type.
pub(super) fn is_storable(ty: Type) -> bool {
    ty != Type::VOID && ty.local_pointee().is_none()
}

/// Whether `op` may give a pointer to a local, which must always be traceable to its variable.
fn keeps_pointers(op: Op) -> bool {
    matches!(op, Op::Access | Op::Intrinsic(Intrinsic::CopyObject))
}

fn immediate(function: &Function, value: Value) -> Option<u64> {
    function.literal(value).filter(|_| function[value].ty == Type::VOID)
}

/// Whether a composite is made of exactly these parts, in order.
pub(super) fn are_parts_of(
    module: &Module,
    whole: Type,
    parts: impl ExactSizeIterator<Item = Type>,
) -> bool {
    let count = parts.len() as u64;
    module.part_count(whole).map_or(count > 0, |wanted| wanted == count)
        && (0..).zip(parts).all(|(index, ty)| module.types.part(whole, Some(index)) == Some(ty))
}

fn alu_is_well_typed(
    module: &Module,
    signature: Signature,
    result: Type,
    operands: &[Type],
) -> bool {
    let first = operands[0];
    let last = operands[operands.len() - 1];
    let is = |ty: Type, test: fn(Scalar) -> bool| {
        ty.component().is_some_and(test) && ty.columns() == 1 && ty.rows() == result.rows()
    };
    let float = |ty| is(ty, Scalar::is_float);
    let int = |ty| is(ty, Scalar::is_int);
    let truth = |ty| is(ty, |scalar| scalar == Scalar::Bool);
    let bits = |ty: Type| match ty.component() {
        Some(scalar) => scalar.bits() * ty.rows() * u32::from(ty.columns() == 1),
        None => 64 * u32::from(is_storable(ty) && module.types.pointee(ty).is_some()),
    };
    // Most integer arithmetic has one type throughout.
    let like = |ty: Type, other: Type| ty == other || int(ty) && bits(ty) == bits(other);
    match signature {
        Signature::Float(_) => float(result) && operands.iter().all(|&ty| ty == result),
        Signature::Bool(_) => truth(result) && operands.iter().all(|&ty| ty == result),
        Signature::Int(_) => int(result) && operands.iter().all(|&ty| like(ty, result)),
        Signature::Shift => int(result) && like(first, result) && int(last),
        Signature::CompareFloat => truth(result) && float(first) && first == last,
        Signature::CompareInt => truth(result) && int(first) && like(last, first),
        Signature::Select => {
            (first == Type::BOOL || truth(first) && result.columns() == 1)
                && operands[1..] == [result; 2]
                && is_storable(result)
        }
        Signature::FloatToInt => float(first) && int(result),
        Signature::IntToFloat => int(first) && float(result),
        Signature::FloatToFloat => float(first) && float(result) && first != result,
        Signature::IntToInt => int(first) && int(result) && bits(first) != bits(result),
        Signature::Bitcast => bits(first) == bits(result) && bits(result) >= 8,
    }
}

fn pixel_is_well_typed(op: PixelOp, result: Type, operands: &[Type]) -> bool {
    use PixelOp::*;
    const INT: Type = Type::I32;
    if let (Choose, [INT, entries @ ..], INT | Type::F32) = (op, operands, result) {
        return !entries.is_empty() && entries.iter().all(|&entry| entry == result);
    }
    matches!(
        (op, operands, result),
        (Column | Row | Width | Height | FirstColumn | LastColumn, [], INT)
            | (Span, [INT], Type::VOID)
            | (Uniform(_), [], INT | Type::F32)
            | (Read(..), [INT, INT], INT | Type::F32)
            | (Sample(..), [Type::F32, Type::F32], Type::F32)
            | (Write(_), [INT | Type::F32], Type::VOID)
            | (Scatter(_), [INT, INT, INT | Type::F32], Type::VOID)
            | (Trap(_), [Type::BOOL], Type::VOID)
            | (AnyLane, [Type::BOOL], Type::BOOL)
    )
}
