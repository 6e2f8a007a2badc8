//! The functions that steps compute: the IR's arithmetic under the rules of a dispatch, and the
//! operations that the constant folder lacks.

use raddle_ir::eval::{self, from_f64, to_f64, truncate};
use raddle_ir::spirv::FPRoundingMode;
use raddle_ir::{Alu, Intrinsic, Scalar};

use crate::program::{LANES, ScalarFunction, VectorFunction};

/// [`eval::alu`], with results for the divisions that it leaves undefined.
#[inline(always)]
pub(crate) fn alu(alu: Alu, result: Scalar, operand: Scalar, operands: [u64; 3]) -> u64 {
    match (alu, operands[1]) {
        (Alu::UDiv | Alu::UMod, 0) => truncate(u64::MAX, result),
        (Alu::SDiv, 0) => 0,
        _ => eval::inline_alu(alu, result, operand, operands),
    }
}

macro_rules! vector_functions {
    ($($operand:ident -> $result:ident: $($op:ident)*;)*) => {
        /// An instance of [`alu`] for all lanes, if the operation is common enough to have one.
        pub(crate) fn vector_function(
            op: Alu,
            result: Scalar,
            operand: Scalar,
        ) -> Option<VectorFunction> {
            Some(match (op, result.with_sign(false), operand.with_sign(false)) {
                $($((Alu::$op, Scalar::$result, Scalar::$operand) => |a, b, c| {
                    let mut lanes = [0; LANES];
                    for lane in 0..LANES {
                        let operands = [a[lane], b[lane], c[lane]];
                        lanes[lane] = alu(Alu::$op, Scalar::$result, Scalar::$operand, operands);
                    }
                    lanes
                },)*)*
                _ => return None,
            })
        }
    };
}

vector_functions! {
    F32 -> F32: FAdd FSub FMul FDiv FNeg FAbs Sqrt;
    F32 -> Bool: FEq FNe FLt FLe FGt FGe;
    F32 -> U32: FToS FToU;
    U32 -> F32: SToF UToF;
    U32 -> U32: IAdd ISub IMul SDiv UDiv UMod SMin SMax UMin UMax;
    U32 -> U32: BitAnd BitOr BitXor BitNot Shl UShr SShr;
    U32 -> Bool: IEq INe SLt SLe SGt SGe ULt ULe UGt UGe;
    Bool -> Bool: And Or Not;
    Bool -> U64: Select;
}

/// Combines two values, as an atomic operation or a reduction does. There the least or greatest of a
/// number and a NaN is the number.
pub(crate) fn combiner(op: Alu, ty: Scalar) -> ScalarFunction {
    match op {
        Alu::FMin => component(Intrinsic::NMin, ty, ty),
        Alu::FMax => component(Intrinsic::NMax, ty, ty),
        _ => Box::new(move |[a, b, ..]| alu(op, ty, ty, [a, b, 0])),
    }
}

/// The value that [`combiner`] combines with any other to give that.
pub(crate) fn identity(op: Alu, ty: Scalar) -> u64 {
    let ones = truncate(u64::MAX, ty);
    match op {
        Alu::IMul => 1,
        Alu::FMul => from_f64(1.0, ty),
        Alu::FMin => from_f64(f64::INFINITY, ty),
        Alu::FMax => from_f64(f64::NEG_INFINITY, ty),
        Alu::SMin => ones >> 1,
        Alu::SMax => ones ^ ones >> 1,
        Alu::UMin | Alu::BitAnd | Alu::And => ones,
        _ => 0,
    }
}

/// One component of an intrinsic. It is 0 where that is undefined, as for a bit field that does not fit.
pub(crate) fn component(intrinsic: Intrinsic, result: Scalar, operand: Scalar) -> ScalarFunction {
    Box::new(move |operands| intrinsic.fold_component(result, operand, operands).unwrap_or(0))
}

/// The float of type `ty` that `value` rounds to.
pub(crate) fn round(value: f64, ty: Scalar, mode: FPRoundingMode) -> u64 {
    let nearest = from_f64(value, ty);
    let magnitude = to_f64(nearest, ty).abs();
    let goes_outward = match mode {
        FPRoundingMode::RTE => return nearest,
        FPRoundingMode::RTZ => false,
        FPRoundingMode::RTP => value > 0.0,
        FPRoundingMode::RTN => value < 0.0,
    };
    // Floats of one sign are ordered as their bits are.
    match goes_outward {
        true => nearest + u64::from(magnitude < value.abs()),
        false => nearest - u64::from(magnitude > value.abs()),
    }
}

/// The nearest half, or 0 where that would be subnormal.
pub(crate) fn quantize(value: f64) -> f64 {
    const LEAST_NORMAL: f64 = 1.0 / 16384.0;
    let half = to_f64(from_f64(value, Scalar::F16), Scalar::F16);
    if half.abs() < LEAST_NORMAL { 0_f64.copysign(value) } else { half }
}

/// The number that these bits are as an integer of type `ty`, whatever sign that has.
pub(crate) fn widen(bits: u64, ty: Scalar, is_signed: bool) -> i128 {
    if is_signed { eval::to_i64(bits, ty).into() } else { bits.into() }
}

/// The integer of type `ty` that is nearest to `value`.
pub(crate) fn saturate(value: i128, ty: Scalar, is_signed: bool) -> u64 {
    let least = if is_signed { -1 << (ty.bits() - 1) } else { 0 };
    truncate(value.clamp(least, least + (1 << ty.bits()) - 1) as u64, ty)
}
