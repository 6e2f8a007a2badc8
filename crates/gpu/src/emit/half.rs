//! Converts between half and single floats by integer arithmetic.
//!
//! Vulkan's own conversions may truncate and may flush subnormals, and we want the bits that a CPU
//! gives. Both functions compute the result for each class of number, and then select one.

use raddle_ir::edit::with;
use raddle_ir::{Alu, Builder, Type, Value};

/// The difference of the exponents' biases, in the place of a float's exponent.
const REBIAS: i32 = (127 - 15) << 23;
const HALF_INFINITY: i32 = 0x7c00;
const FLOAT_INFINITY: i32 = 0x7f80_0000;
const LEAST_NORMAL_HALF: i32 = 0x400;
/// The bits of the fraction that a half lacks.
const CUT: i32 = 13;
/// How many of the least subnormal half make 1.
const SUBNORMALS_IN_ONE: f32 = (1 << 24) as f32;

/// The float that equals the half with these bits.
pub(crate) fn widen(b: &mut Builder, bits: Value) -> Value {
    // A normal number moves into place and gets the wider bias. An infinity or a NaN gets the
    // widest exponent. A subnormal is a count of the least one.
    let magnitude = with(b, Alu::BitAnd, bits, 0x7fff);
    let shifted = with(b, Alu::Shl, magnitude, CUT);
    let normal = with(b, Alu::IAdd, shifted, REBIAS);
    let special = with(b, Alu::BitOr, shifted, FLOAT_INFINITY);
    let count = b.convert(Alu::SToF, Type::F32, magnitude);
    let unit = b.f32(1.0 / SUBNORMALS_IN_ONE);
    let subnormal = b.alu(Alu::FMul, &[count, unit]);
    let subnormal = b.convert(Alu::Bitcast, Type::I32, subnormal);

    // Choose by the class, and put the sign back.
    let is_subnormal = with(b, Alu::SLt, magnitude, LEAST_NORMAL_HALF);
    let is_finite = with(b, Alu::SLt, magnitude, HALF_INFINITY);
    let finite = b.select(is_subnormal, subnormal, normal);
    let unsigned = b.select(is_finite, finite, special);
    let sign = with(b, Alu::BitAnd, bits, 0x8000);
    let sign = with(b, Alu::Shl, sign, 16);
    let signed = b.alu(Alu::BitOr, &[unsigned, sign]);
    b.convert(Alu::Bitcast, Type::F32, signed)
}

/// The bits of the half nearest to `float`, ties to even.
pub(crate) fn narrow(b: &mut Builder, float: Value) -> Value {
    let bits = b.convert(Alu::Bitcast, Type::I32, float);
    let magnitude = with(b, Alu::BitAnd, bits, i32::MAX);

    // A normal number is rounded by adding just under half a unit, and one more if it is odd. A
    // carry runs into the exponent, and at most gives infinity.
    let kept = with(b, Alu::UShr, magnitude, CUT);
    let odd = with(b, Alu::BitAnd, kept, 1);
    let biased = with(b, Alu::IAdd, magnitude, (1 << (CUT - 1)) - 1 - REBIAS);
    let rounded = b.alu(Alu::IAdd, &[biased, odd]);
    let rounded = with(b, Alu::UShr, rounded, CUT);
    let normal = with(b, Alu::UMin, rounded, HALF_INFINITY);

    // A subnormal is a count of the least one. The operand is limited first, because Vulkan sets no
    // result for the conversion of a float that no integer holds.
    let small = with(b, Alu::UMin, magnitude, (LEAST_NORMAL_HALF << CUT) + REBIAS);
    let absolute = b.convert(Alu::Bitcast, Type::F32, small);
    let scale = b.f32(SUBNORMALS_IN_ONE);
    let count = b.alu(Alu::FMul, &[absolute, scale]);
    let count = b.alu(Alu::RoundEven, &[count]);
    let subnormal = b.convert(Alu::FToS, Type::I32, count);

    // Choose by the class, and put the sign back.
    let is_subnormal = with(b, Alu::SLt, magnitude, (LEAST_NORMAL_HALF << CUT) + REBIAS);
    let is_nan = with(b, Alu::SGt, magnitude, FLOAT_INFINITY);
    let nan = b.i32(0x7e00);
    let number = b.select(is_subnormal, subnormal, normal);
    let unsigned = b.select(is_nan, nan, number);
    let sign = with(b, Alu::UShr, bits, 16);
    let sign = with(b, Alu::BitAnd, sign, 0x8000);
    b.alu(Alu::BitOr, &[unsigned, sign])
}
