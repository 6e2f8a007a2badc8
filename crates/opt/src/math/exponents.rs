//! Takes floats apart and scales them with integer operations, for machines without instructions for that.
//!
//! Subnormals, zeros, infinities and overflow take most of that code, so each function here gets the range of its
//! operand and leaves out what cannot occur. No range changes a result.

use raddle_ir::Alu;

use super::handle::{F32, Handle, I32};
use crate::Range;

/// The bits of a float below its exponent.
const FRACTION_BITS: i32 = f32::MANTISSA_DIGITS.cast_signed() - 1;
const BIAS: i32 = f32::MAX_EXP - 1;
/// The powers of 2 by which a float in `0.5..2` can be scaled and stay normal.
const NORMAL_POWERS: [f64; 2] = [-125.0, 127.0];
/// Scaling by 2 to this power makes every subnormal normal.
const HEADROOM: i32 = 24;

/// Writes an `x` that is not below 0 as a mantissa in `least..2 * least` times a power of 2. The exponent
/// carries the special cases: it is infinite for 0 and infinity, and NaN for NaN.
pub(super) fn split(x: F32<'_>, least: f32, range: Range) -> (F32<'_>, F32<'_>) {
    let (mantissa, mut exponent) = split_finite(x, least, range);
    if range.nan || range.has_infinity() {
        // For a finite `x`, this difference is below the exponent.
        exponent = exponent.max(x - f32::MAX);
    }
    if range.has_zero() {
        exponent = exponent.unless(x.eq(0.0), f32::NEG_INFINITY);
    }
    (mantissa, exponent)
}

/// The same without the special cases. For 0 and infinity the mantissa is 1, and the exponent is just beyond
/// that of any other float.
pub(super) fn split_finite(x: F32<'_>, least: f32, range: Range) -> (F32<'_>, F32<'_>) {
    let least = least.to_bits().cast_signed();
    let offset = if range.has_subnormal() {
        // The scaled float has the bits that a wider exponent would give, until it overflows and stays
        // infinite. From there on the bits of `x` go on rising in its place.
        let overflows = (2 * BIAS + 1 - HEADROOM) << FRACTION_BITS;
        let surplus = f32::INFINITY.to_bits().cast_signed().wrapping_add(least);
        (x * (1 << HEADROOM) as f32).bits() + (x.bits().max(overflows) - surplus)
    } else {
        x.bits() - least
    };
    let mantissa = (offset & ((1 << FRACTION_BITS) - 1)) + least;
    (mantissa.as_float(), (offset >> FRACTION_BITS).unary(Alu::SToF))
}

/// `x * 2^power`, rounded once, as [`Alu::Scale`] defines it. `powers` is the range of the power.
pub(super) fn scale<'a>(x: F32<'a>, power: F32<'a>, powers: Range) -> F32<'a> {
    let [least, greatest] = NORMAL_POWERS;
    if powers.within(least, greatest) {
        return add_to_exponent(x, power.unary(Alu::FToS));
    }

    // Scale to a normal float first, and let a constant factor overflow or round to a subnormal.
    let last = (powers.lo - least).min(0.0) + (powers.hi - greatest).max(0.0);
    if powers.hi - powers.lo <= greatest - least && (least..=greatest).contains(&last) {
        let last = last as i32;
        // Only a product keeps a NaN.
        let first = match powers.nan {
            true => x * (low_bits(power, BIAS - last) << FRACTION_BITS).as_float(),
            false => add_to_exponent(x, low_bits(power, -last)),
        };
        return first * f32::from_bits(((BIAS + last) << FRACTION_BITS).cast_unsigned());
    }

    // Multiply by two powers of 2 of half the exponent each, since the whole one may not be a float.
    let both = low_bits(power, 2 * BIAS);
    let first = both >> 1;
    let [first, second] = [first, both - first].map(|half| (half << FRACTION_BITS).as_float());
    x * first * second
}

/// An integer whose low 22 bits are those of `whole + offset`. Unlike a conversion, it is defined for a NaN.
fn low_bits(whole: F32<'_>, offset: i32) -> I32<'_> {
    (whole + ((3 << (FRACTION_BITS - 1)) + offset) as f32).bits()
}

fn add_to_exponent<'a>(x: F32<'a>, power: I32<'a>) -> F32<'a> {
    (x.bits() + (power << FRACTION_BITS)).as_float()
}
