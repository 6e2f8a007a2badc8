//! The types that each operation takes and gives.

use crate::{Function, Module, Op, PixelOp, Scalar, Signature, Type, TypeData, Value};

/// Whether the operands and the result of `inst` have the types that its operation asks for.
pub fn is_well_typed(module: &Module, function: &Function, inst: Value) -> bool {
    let (types, args, result) = (&module.types, function.args(inst), function[inst].ty);
    let mut operands = smallvec::SmallVec::<[Type; 8]>::new();
    if let Op::Alu(alu) = function[inst].op {
        let element = |ty: Type| match ty.component().is_none().then(|| types.get(ty)) {
            Some(TypeData::CooperativeMatrix { component, .. }) => Type::scalar(component),
            _ => ty,
        };
        let (mut operands, signature) = ([Type::VOID; 3], alu.signature());
        operands.iter_mut().zip(args).for_each(|(ty, &arg)| *ty = element(function[arg].ty));
        return args.len() == signature.arity()
            && alu_is_well_typed(module, signature, element(result), &operands[..args.len()]);
    }
    args.iter().for_each(|&arg| operands.push(function[arg].ty));
    let part_at = |whole: Type, path: &[Value]| {
        path.iter().try_fold(whole, |ty, &index| {
            let constant = match function[index].op {
                Op::Constant(constant) => module.constants.bits(constant),
                _ => function.literal(index),
            };
            types.part(ty, constant)
        })
    };
    let immediates = |rest: &[Type]| !rest.is_empty() && rest.iter().all(|&ty| ty == Type::VOID);
    match (function[inst].op, &operands[..]) {
        (Op::Math(math), _) => {
            result == Type::F32 && operands[..] == [Type::F32; 2][..math.arity()]
        }
        (Op::Construct, _) => match types.get(result) {
            TypeData::Vector(scalar, rows) => {
                operands.iter().all(|part| part.component() == Some(scalar))
                    && operands.iter().map(|part| part.rows()).sum::<u32>() == rows
            }
            _ => {
                (0..).zip(&operands).all(|(index, &ty)| types.part(result, Some(index)) == Some(ty))
            }
        },
        (Op::Extract, [whole, path @ ..]) => {
            immediates(path) && part_at(*whole, &args[1..]) == Some(result)
        }
        (Op::Insert, [part, whole, path @ ..]) => {
            immediates(path) && *whole == result && part_at(*whole, &args[2..]) == Some(*part)
        }
        (Op::Shuffle, [a, b, picks @ ..]) => {
            immediates(picks)
                && picks.len() == result.rows() as usize
                && [a, b].iter().all(|it| it.rows() > 1 && it.component() == result.component())
        }
        (Op::Access, [pointer, ..]) => match (types.get(*pointer), types.get(result)) {
            (TypeData::Pointer(from, whole), TypeData::Pointer(to, part)) => {
                from == to && part_at(whole, &args[1..]) == Some(part)
            }
            _ => false,
        },
        (Op::Load, [pointer, ..]) => types.pointee(*pointer) == Some(result),
        (Op::Store, [pointer, value, ..]) => {
            result == Type::VOID && types.pointee(*pointer) == Some(*value)
        }
        (Op::Call(callee), _) => module.functions.get(callee).is_some_and(|callee| {
            let params = callee.params().iter().map(|&param| callee[param].ty);
            callee.result == result && params.eq(operands.iter().copied())
        }),
        (Op::Intrinsic(_), _) => true,
        (Op::Pixel(op), _) => pixel_is_well_typed(op, result, &operands),
        _ => false,
    }
}

fn alu_is_well_typed(
    module: &Module,
    signature: Signature,
    result: Type,
    operands: &[Type],
) -> bool {
    let (first, last) = (operands[0], operands[operands.len() - 1]);
    let is = |ty: Type, test: fn(Scalar) -> bool| {
        ty.component().is_some_and(test) && ty.columns() == 1 && ty.rows() == result.rows()
    };
    let float = |ty| is(ty, Scalar::is_float);
    let int = |ty| is(ty, Scalar::is_int);
    let truth = |ty| is(ty, |scalar| scalar == Scalar::Bool);
    let bits = |ty: Type| match ty.component() {
        Some(scalar) => scalar.bits() * ty.rows(),
        None => 64 * u32::from(module.types.pointee(ty).is_some()),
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
        Signature::Select => (first == Type::BOOL || truth(first)) && operands[1..] == [result; 2],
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
    matches!(
        (op, operands, result),
        (Column | Row | Width | Height, [], INT)
            | (Uniform(_), [], INT | Type::F32)
            | (Read(..), [INT, INT], INT | Type::F32)
            | (Write(_), [INT | Type::F32], Type::VOID)
            | (Scatter(_), [INT, INT, INT | Type::F32], Type::VOID)
            | (Trap(_), [Type::BOOL], Type::VOID)
            | (AnyLane, [Type::BOOL], Type::BOOL)
    )
}
