//! The types that intrinsics take and give, for those that passes fold or look through.
//!
//! All others are only carried along, so their operands are for a SPIR-V validator to judge.

use rustc_hash::FxHashSet;

use crate::Intrinsic::{self, *};
use crate::{Module, Scalar, Type, TypeData};

pub(super) fn is_well_typed(
    module: &Module,
    intrinsic: Intrinsic,
    result: Type,
    operands: &[Type],
) -> bool {
    let holds =
        |ty: Type, test: fn(Scalar) -> bool| ty.columns() == 1 && ty.component().is_some_and(test);
    let floats = |ty| holds(ty, Scalar::is_float);
    let ints = |ty| holds(ty, Scalar::is_int);
    let truths = |ty| holds(ty, |scalar| scalar == Scalar::Bool);
    let int = |ty: Type| ints(ty) && ty.rows() == 1;
    let size = |ty: Type| (ty.component().map_or(0, Scalar::bits), ty.rows());
    let like_result = |ty: Type| ints(ty) && ints(result) && size(ty) == size(result);
    let all_floats = floats(result) && operands.iter().all(|&ty| ty == result);
    let is_component = |part: Type, whole: Type| whole.component().map(Type::scalar) == Some(part);
    let is_vector_of =
        |ty: Type, part| ty.columns() == 1 && ty.rows() > 1 && is_component(part, ty);
    let packs = |word, ty, rows| {
        ints(word) && size(word) == (32, 1) && ty == Type::vector(Scalar::F32, rows)
    };
    let packs_double =
        |double, pair| double == Type::scalar(Scalar::F64) && ints(pair) && size(pair) == (32, 2);
    let [a, b, c, d] = std::array::from_fn(|at| operands.get(at).copied().unwrap_or(Type::VOID));
    let is_square = is_matrix(a) && a.rows() == a.columns();

    // Each arm gives the number of operands, and whether their types fit.
    let (count, agrees) = match intrinsic {
        Round | FSign | Fract | Radians | Degrees | Sin | Cos | Tan | Asin | Acos | Atan | Sinh
        | Cosh | Tanh | Asinh | Acosh | Atanh | Exp | Log | Exp2 | Log2 | InverseSqrt
        | Normalize => (1, all_floats),
        Atan2 | Pow | FMod | FMin | FMax | NMin | NMax | Step | Reflect => (2, all_floats),
        FmaKHR | FClamp | NClamp | FMix | SmoothStep | FaceForward => (3, all_floats),
        Cross => (2, all_floats && result.rows() == 3),
        Refract => (3, floats(a) && [a, b] == [result; 2] && floats(c) && c.rows() == 1),
        Ldexp => (2, floats(a) && a == result && ints(b) && b.rows() == a.rows()),
        Length => (1, floats(a) && is_component(result, a)),
        Dot | Distance => (2, floats(a) && a == b && is_component(result, a)),
        IsNan | IsInf => (1, floats(a) && truths(result) && a.rows() == result.rows()),
        Any | All => (1, result == Type::BOOL && truths(a)),

        SSign | BitReverse => (1, like_result(a)),
        UClamp | SClamp => (3, [a, b, c].into_iter().all(like_result)),
        BitCount | FindILsb | FindSMsb | FindUMsb => {
            (1, ints(result) && ints(a) && a.rows() == result.rows())
        }
        BitFieldSExtract | BitFieldUExtract => (3, like_result(a) && int(b) && int(c)),
        BitFieldInsert => (4, like_result(a) && like_result(b) && int(c) && int(d)),

        PackSnorm4x8 | PackUnorm4x8 => (1, packs(result, a, 4)),
        PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => (1, packs(result, a, 2)),
        UnpackSnorm4x8 | UnpackUnorm4x8 => (1, packs(a, result, 4)),
        UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 => (1, packs(a, result, 2)),
        PackDouble2x32 => (1, packs_double(result, a)),
        UnpackDouble2x32 => (1, packs_double(a, result)),

        VectorTimesScalar => (2, a == result && floats(a) && is_vector_of(a, b)),
        MatrixTimesScalar => (2, a == result && scales(module, a, b)),
        VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix | OuterProduct => {
            (2, multiplies(intrinsic, result, a, b))
        }
        Transpose => {
            let turned = |scalar| Type::matrix(scalar, a.rows(), a.columns());
            (1, is_matrix(a) && a.component().map(turned) == Some(result))
        }
        Determinant => (1, is_square && is_component(result, a)),
        MatrixInverse => (1, is_square && a == result),

        VectorExtractDynamic => (2, is_vector_of(a, result) && int(b)),
        VectorInsertDynamic => (3, a == result && is_vector_of(a, b) && int(c)),
        CopyObject => (1, a == result && a != Type::VOID),
        CompositeConstructReplicateEXT => {
            (1, matches!(module.types.get(result), TypeData::Array { element, .. } if element == a))
        }
        CopyLogical => (1, a != Type::VOID && have_one_shape(module, [a, result])),
        Raw => return operands.starts_with(&[Type::VOID]),
        ExtInst => return operands.starts_with(&[Type::VOID; 2]),
        _ => return !intrinsic.is_exit() && intrinsic.has_result() == (result != Type::VOID),
    };
    agrees && operands.len() == count
}

fn is_matrix(ty: Type) -> bool {
    ty.columns() > 1 && ty.component().is_some_and(Scalar::is_float)
}

fn scales(module: &Module, matrix: Type, factor: Type) -> bool {
    let (TypeData::Matrix { scalar, .. } | TypeData::CooperativeMatrix { component: scalar, .. }) =
        module.types.get(matrix)
    else {
        return false;
    };
    factor == Type::scalar(scalar)
}

/// Whether the sizes of a product agree, where a vector is a row or a column as `intrinsic` says.
fn multiplies(intrinsic: Intrinsic, result: Type, a: Type, b: Type) -> bool {
    let column = |ty: Type| (ty.columns() == 1).then_some((ty.rows(), 1));
    let row = |ty| column(ty).map(|(rows, columns)| (columns, rows));
    let matrix = |ty: Type| is_matrix(ty).then_some((ty.rows(), ty.columns()));
    let sizes = match intrinsic {
        VectorTimesMatrix => [row(a), matrix(b), row(result)],
        MatrixTimesVector => [matrix(a), column(b), column(result)],
        OuterProduct => [column(a), row(b), matrix(result)],
        _ => [a, b, result].map(matrix),
    };
    [a, b].iter().all(|ty| ty.component() == result.component())
        && matches!(sizes, [Some(a), Some(b), Some(product)] if a.1 == b.0 && product == (a.0, b.1))
}

/// Whether two types differ at most in their decorations.
fn have_one_shape(module: &Module, pair: [Type; 2]) -> bool {
    let mut pending = vec![pair];
    let mut seen = FxHashSet::default();
    while let Some(pair @ [a, b]) = pending.pop() {
        match pair.map(|ty| module.types.get(ty)) {
            _ if a == b || !seen.insert(pair) => {}
            [TypeData::Array { element: first, .. }, TypeData::Array { element: second, .. }]
                if module.part_count(a) == module.part_count(b) =>
            {
                pending.push([first, second]);
            }
            [TypeData::Struct(first), TypeData::Struct(second)]
                if module.part_count(a) == module.part_count(b) =>
            {
                let [first, second] =
                    [first, second].map(|handle| &module.types.structs[handle].members);
                pending.extend(first.iter().zip(second).map(|(a, b)| [a.ty, b.ty]));
            }
            _ => return false,
        }
    }
    true
}
