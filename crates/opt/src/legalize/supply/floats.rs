//! The definitions of functions of floats that have no [formula](Intrinsic::scalar_formula).
//!
//! Infinities and NaNs are found by their bits, since a driver may assume that no float is one.

use raddle_ir::Intrinsic::{self, *};
use raddle_ir::Scalar::{Bool, F32, F64, I32, U32};
use raddle_ir::intrinsic::Real;
use raddle_ir::{Alu, Type};

use super::term::Term;

const SIGN: i64 = 0x8000_0000;
const INFINITY: i64 = 0x7F80_0000;
/// The bits of the least normal half, as an `f32`.
const LEAST_NORMAL_HALF: i64 = 0x3880_0000;
/// How much the biases of the two exponents differ, in the place of an `f32`'s.
const REBIAS: i64 = 0x3800_0000;
/// How many of the least subnormal half make 1.
const HALF_STEPS: f64 = 16_777_216.0;

/// The result of a function that works on each component.
pub(super) fn of_components<'a>(intrinsic: Intrinsic, args: &[Term<'a>]) -> Option<Term<'a>> {
    let is_nan = |x: Term<'a>| x.call_to(IsNan, Bool);
    Some(match (intrinsic, args) {
        (FRem, &[x, y]) => x - y * (x / y).unary(Alu::Trunc),
        (FSign, &[x]) => x.number(0.0).unless(x.greater(0.0), 1.0).unless(x.less(0.0), -1.0),
        (Asinh, &[x]) => {
            // The sum would cancel for a negative `x`.
            let size = (x.abs() + (x * x + 1.0).sqrt()).call(Log, &[]);
            x.if_negative(-size, size)
        }
        (Acosh, &[x]) => (x + (x * x - 1.0).sqrt()).call(Log, &[]),
        (Atanh, &[x]) => ((x + 1.0) / (x.number(1.0) - x)).call(Log, &[]) * 0.5,
        (IsNan, &[x]) => magnitude(x).greater(INFINITY),
        (IsInf, &[x]) if x.scalar() == F64 => x.abs().greater(f64::MAX),
        (IsInf, &[x]) => magnitude(x).equals(INFINITY),
        (NMin | NMax, &[x, y]) => {
            let plain = x.call(if intrinsic == NMin { FMin } else { FMax }, &[y]);
            plain.unless(is_nan(y), x).unless(is_nan(x), y)
        }
        (QuantizeToF16, &[x]) if x.scalar() == F32 => quantize(x),
        (Ldexp, &[x, exponent]) if x.scalar() != F64 => ldexp(x, exponent),
        _ => return None,
    })
}

fn bits(x: Term<'_>) -> Term<'_> {
    x.convert(Alu::FConvert, F32).cast(U32)
}

fn magnitude(x: Term<'_>) -> Term<'_> {
    bits(x) & (SIGN - 1)
}

/// Three factors span the whole way from the least float to the greatest.
fn ldexp<'a>(x: Term<'a>, exponent: Term<'a>) -> Term<'a> {
    let power = |exponent: Term<'a>| ((exponent + 127) << 23).cast(F32);
    let exponent = exponent.cast(I32).clamp(-300, 300);
    let third = exponent / 3;
    let wide = x.convert(Alu::FConvert, F32);
    (wide * power(exponent - third * 2) * power(third) * power(third)).as_wide_as(x)
}

/// The significand and the exponent of a float of at most 32 bits.
pub(super) fn frexp(x: Term<'_>) -> [Term<'_>; 2] {
    let wide = x.convert(Alu::FConvert, F32);
    let is_subnormal = magnitude(wide).less(0x0080_0000);
    let normal = wide.unless(is_subnormal, wide * 4_294_967_296.0);
    let field = (magnitude(normal) >> 23).signed();
    let significand = ((bits(normal) & 0x807F_FFFF) | 0x3F00_0000).cast(F32);
    let exponent = field - field.number(126).unless(is_subnormal, 126 + 32);
    let is_zero = field.equals(0);
    [significand.unless(is_zero, normal).as_wide_as(x), exponent.unless(is_zero, 0)]
}

/// Adds what makes dropping the 13 low bits round to even.
fn rounding_to_half(size: Term<'_>) -> Term<'_> {
    size + 0xFFF + ((size >> 13) & 1)
}

fn quantize(x: Term<'_>) -> Term<'_> {
    let size = magnitude(x);
    let rounded = rounding_to_half(size) & 0x7FFF_E000;
    let result = rounded
        .unless(rounded.greater(0x477F_E000), INFINITY)
        .unless(size.less(LEAST_NORMAL_HALF), 0)
        .unless(size.greater(INFINITY), size);
    (result | (bits(x) & SIGN)).cast(F32)
}

fn to_half(x: Term<'_>) -> Term<'_> {
    let size = magnitude(x);
    let normal = ((rounding_to_half(size) - REBIAS) >> 13).binary(Alu::UMin, 0x7C00);
    let steps = size.binary(Alu::UMin, LEAST_NORMAL_HALF).cast(F32) * HALF_STEPS;
    let subnormal = steps.unary(Alu::RoundEven).convert(Alu::FToU, U32);
    let result = normal.unless(size.less(LEAST_NORMAL_HALF), subnormal);
    result.unless(size.greater(INFINITY), 0x7E00) | ((bits(x) >> 16) & 0x8000)
}

fn from_half(half: Term<'_>) -> Term<'_> {
    let size = half & 0x7FFF;
    let subnormal = bits(size.convert(Alu::UToF, F32) * HALF_STEPS.recip());
    let result = ((size << 13) + REBIAS)
        .unless(size.less(0x400), subnormal)
        .unless(size.greater(0x7BFF), (size << 13) | INFINITY);
    (result | ((half & 0x8000) << 16)).cast(F32)
}

/// The word that holds all components of `vector`.
pub(super) fn pack(intrinsic: Intrinsic, vector: Term<'_>) -> Term<'_> {
    let width = 32 / vector.ty.rows();
    let mask = (1_i64 << width) - 1;
    let fields = match intrinsic {
        PackHalf2x16 => to_half(vector),
        PackUnorm4x8 | PackUnorm2x16 => {
            (vector.saturate() * mask as f64).unary(Alu::RoundEven).convert(Alu::FToU, U32)
        }
        _ => {
            let scaled = vector.clamp(-1.0, 1.0) * (mask / 2) as f64;
            scaled.unary(Alu::RoundEven).convert(Alu::FToS, I32).unsigned() & mask
        }
    };
    let placed = |index| fields.at(index) << i64::from(index * width);
    (1..vector.ty.rows()).map(placed).fold(fields.at(0), |word, field| word | field)
}

/// The vector of `rows` components that `word` holds.
pub(super) fn unpack(intrinsic: Intrinsic, word: Term<'_>, rows: u32) -> Term<'_> {
    let width = 32 / rows;
    let mask = (1_i64 << width) - 1;
    // Each field goes to the top first, so that the shift back can extend its sign.
    let shifts: Vec<_> = (1..=rows).map(|count| u64::from(32 - count * width)).collect();
    let shifts = word.code.constant(Type::vector(U32, rows), &shifts);
    let tops = shifts.number(word.unsigned()) << shifts;
    let back = i64::from(32 - width);
    match intrinsic {
        UnpackHalf2x16 => from_half(tops >> back),
        UnpackUnorm4x8 | UnpackUnorm2x16 => (tops >> back).convert(Alu::UToF, F32) / mask as f64,
        _ => ((tops.signed() >> back).convert(Alu::SToF, F32) / (mask / 2) as f64).clamp(-1.0, 1.0),
    }
}
