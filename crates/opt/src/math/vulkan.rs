//! `vulkan-math`: gives a Vulkan device the IR's arithmetic where its own instructions promise less.
//!
//! Vulkan lets division and square root be inexact, and leaves them undefined for some operands. Here
//! an *ordinary* number is one that is not zero, infinite or NaN.

use raddle_ir::entity::Table;
use raddle_ir::{Alu, Flags, Function, Op, Type, Value};

use super::handle::{Bool, F32, Handle, I32};
use super::{MathTarget, expand};
use crate::Range;

/// Below this, the terms of a correction could be flushed to zero.
const SMALLEST_CORRECTED: f32 = 1e-28;
/// Vulkan bounds the error of a division only for divisors from the least normal float to this.
const GREATEST_DIVISOR: f32 = 1.0 / f32::MIN_POSITIVE;
const EXPONENT_BITS: i32 = 0x7f80_0000;

/// Makes the float operations of a kernel safe for Vulkan. It guards each operation against operands
/// for which Vulkan defines no result, and refines division and square root unless the device rounds
/// them correctly. It then marks all float arithmetic precise, so that no driver fuses or reorders it.
pub(crate) fn vulkan_math(
    function: &mut Function,
    ieee_division: bool,
    ranges: &Table<Value, Range>,
) {
    expand(function, MathTarget::Vulkan { ieee_division }, |op, x, y| {
        let Op::Alu(alu) = op else { return None };
        let [left, right] = [x, y].map(|operand| ranges[operand.value]);
        Some(match alu {
            Alu::FMin => y.unless(x.lt(y), x).value,
            Alu::FMax => y.unless(x.gt(y), x).value,
            Alu::FToS | Alu::FToSSat if !left.within(i32::MIN, i32::MAX) => saturate(x).value,
            Alu::FToSSat => x.unary::<I32<'_>>(Alu::FToS).value,
            Alu::FToU if !left.within(0, u32::MAX) => {
                let fits = x.gt(0.0) & x.lt(u32::MAX as f32);
                x.constant(0.0).unless(fits, x).unary::<I32<'_>>(Alu::FToU).value
            }
            Alu::FDiv if ieee_division && is_always_ordinary(right) => return None,
            Alu::FDiv if ieee_division => with_extremes(x / y, [(x, left), (y, right)]).value,
            Alu::FDiv => divide(x, y, left, right).value,
            Alu::Sqrt if !ieee_division => sqrt(x, left).value,
            _ => return None,
        })
    });
    for value in function.values() {
        let is_arithmetic = matches!(
            function[value].op,
            Op::Alu(Alu::FAdd | Alu::FSub | Alu::FMul | Alu::FDiv | Alu::FNeg | Alu::Fma)
        );
        let is_precise = is_arithmetic && function[value].ty == Type::F32;
        function[value].flags = if is_precise { Flags::PRECISE } else { Flags::NONE };
    }
}

/// Converts to `i32` with saturation, and NaN to 0. The conversion itself sees only numbers that fit.
fn saturate(x: F32<'_>) -> I32<'_> {
    let limit = -(i32::MIN as f32);
    let converted: I32<'_> = x.constant(0.0).unless(x.abs().lt(limit), x).unary(Alu::FToS);
    converted.unless(x.gt(limit.next_down()), i32::MAX).unless(x.lt(-limit.next_down()), i32::MIN)
}

fn is_always_ordinary(range: Range) -> bool {
    !range.nan && !range.has_zero() && !range.has_infinity()
}

/// Emits the test of whether `x` is ordinary, leaving out the parts that its range decides.
fn is_ordinary(x: F32<'_>, range: Range) -> Bool<'_> {
    let (above, below) = (x.abs().gt(0.0), x.abs().lt(f32::INFINITY));
    above.or_known(!range.has_zero() && !range.nan) & below.or_known(!range.has_infinity())
}

/// `quotient` if both its operands are ordinary, and else what IEEE division gives.
fn with_extremes<'a>(quotient: F32<'a>, [(a, left), (b, right)]: [(F32<'a>, Range); 2]) -> F32<'a> {
    (a * extreme_reciprocal(b, right))
        .unless(is_ordinary(a, left) & is_ordinary(b, right), quotient)
}

/// A factor that has the effect of dividing by `x`, given that the dividend or `x` is not ordinary. Zero
/// and infinity change places. Any other number stays, since only its sign matters then.
fn extreme_reciprocal(x: F32<'_>, range: Range) -> F32<'_> {
    if is_always_ordinary(range) {
        return x;
    }
    // The mask is for a subnormal that the device takes for zero.
    let swapped = (x.bits() & (i32::MIN | EXPONENT_BITS)) ^ EXPONENT_BITS;
    x.unless(x.eq(0.0) | x.abs().eq(f32::INFINITY), swapped.as_float())
}

/// Emits `a / b`. Both operands are scaled if the divisor may be too large or too small for Vulkan. One
/// Newton step with an exact residual follows, so a quotient that a float can hold comes out exact.
fn divide<'a>(mut a: F32<'a>, mut b: F32<'a>, mut dividends: Range, divisors: Range) -> F32<'a> {
    let least = divisors.lo.max(-divisors.hi).max(f64::from(divisors.grain).exp2());
    if least < f32::MIN_POSITIVE.into() || divisors.magnitude() > GREATEST_DIVISOR.into() {
        let scale = (b.constant(1.0).unless(b.abs().gt(GREATEST_DIVISOR), 0.25))
            .unless(b.abs().lt(f32::MIN_POSITIVE), (1 << 24) as f32);
        a = a * scale;
        b = b * scale;
        dividends = Range::full(Type::F32);
    }
    let estimate = a / b;
    let quotient = corrected(estimate, residual(a, estimate, b) / b, a);
    with_extremes(quotient, [(a, dividends), (b, divisors)])
}

/// Emits a square root with one Newton step. Vulkan defines the root by a reciprocal, so zero and
/// infinity have no defined result either, and bypass it.
fn sqrt(x: F32<'_>, range: Range) -> F32<'_> {
    let root = x.sqrt();
    let root = corrected(root, residual(x, root, root) / (root + root), x);
    let root = x.unless(is_ordinary(x, range), root);
    if range.lo < 0.0 { root.unless(x.lt(0.0), f32::NAN) } else { root }
}

/// Adds a Newton step's `correction` to `estimate`, unless it has overflowed or may have underflowed.
fn corrected<'a>(estimate: F32<'a>, correction: F32<'a>, operand: F32<'a>) -> F32<'a> {
    let is_sound = correction.abs().lt(estimate.abs()) & operand.abs().gt(SMALLEST_CORRECTED);
    estimate.unless(is_sound, estimate + correction)
}

/// `target - a * b` for a product close to `target`, from halves whose products are exact (Dekker).
fn residual<'a>(target: F32<'a>, a: F32<'a>, b: F32<'a>) -> F32<'a> {
    let [(a_high, a_low), (b_high, b_low)] = [a, b].map(|x| {
        let high = (x.bits() & !0xfff).as_float();
        (high, x - high)
    });
    target - a_high * b_high - a_high * b_low - a_low * b_high - a_low * b_low
}
