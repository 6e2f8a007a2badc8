//! The circular functions and their inverses.

use std::f32::consts::{FRAC_1_PI, FRAC_PI_2, PI};

use super::handle::{F32, Handle, I32};

/// `(sin(x) - x) / x^3` in `x^2`, a little past a quarter turn. The sine is within 5e-9.
const SIN: [f32; 4] = [-0.166_666_57, 0.008_333_008, -0.000_198_059_05, 2.598_446_1e-6];
/// `(atan(x) - x) / x^3` in `x^2`, up to 1. The angle is within 5e-8.
const ATAN: [f32; 7] = [
    -0.333_316_6,
    0.199_627_09,
    -0.139_766_04,
    0.097_942_86,
    -0.057_774_25,
    0.023_040_572,
    -0.004_355_522_3,
];
/// Pi as a sum, for a multiply-add that rounds once.
const PI_FUSED: [f32; 2] = [PI, -8.742_278e-8];
/// Pi as a sum whose first three terms have 8 bits, so that their multiples up to 2^16 are exact.
const PI_SHORT: [f32; 4] = [201.0 / 64.0, 127.0 / 131_072.0, -43.0 / 33_554_432.0, 1.984_187e-9];
/// Adding this to a small number rounds it to an integer, which the low bits of the sum then hold.
const ROUNDER: f32 = (3 << 22) as f32;

pub(super) fn sin(x: F32<'_>) -> F32<'_> {
    let shifted = x.mul_add(FRAC_1_PI, ROUNDER);
    reduced_sin(x, shifted - ROUNDER, shifted.bits())
}

pub(super) fn cos(x: F32<'_>) -> F32<'_> {
    let shifted = x.mul_add(FRAC_1_PI, 0.5) + ROUNDER;
    reduced_sin(x, shifted - ROUNDER - 0.5, shifted.bits())
}

pub(super) fn tan(x: F32<'_>) -> F32<'_> {
    sin(x) / cos(x)
}

/// `sin(x - half_turns * pi)`, negated for an odd `parity`. The reduction is Cody and Waite's. It
/// is accurate up to about 1e5, and bounded for any finite `x`.
fn reduced_sin<'a>(x: F32<'a>, half_turns: F32<'a>, parity: I32<'a>) -> F32<'a> {
    let pi = if x.emitter.target.fuses() { &PI_FUSED[..] } else { &PI_SHORT };
    let angle = pi.iter().fold(x, |rest, &part| half_turns.mul_add(-part, rest));
    (odd_polynomial(angle, &SIN).bits() ^ parity << 31).as_float().clamp(-1.0, 1.0)
}

/// `x + x^3 * polynomial(x^2)`.
fn odd_polynomial<'a>(x: F32<'a>, coefficients: &[f32]) -> F32<'a> {
    let square = x * x;
    (x * square).mul_add(square.polynomial(coefficients), x)
}

/// `sqrt(1 - x^2)`, without cancellation near 1.
pub(super) fn complement(x: F32<'_>) -> F32<'_> {
    ((x.constant(1.0) - x) * (x + 1.0)).sqrt()
}

/// The angle of the point `(x, y)`. If `x_is_signed` is false, the caller knows that `x` is not negative.
pub(super) fn atan2<'a>(y: F32<'a>, x: F32<'a>, x_is_signed: bool) -> F32<'a> {
    let (rise, run) = (y.abs(), x.abs());
    let is_steep = rise.gt(run);
    // In these orders, a NaN on either side reaches one of the two.
    let (less, greater) = (rise.min(run), run.max(rise));
    // The quotient of two zeros or two infinities is NaN, so those slopes are made 0 and 1. A GPU may
    // flush the least float to 0.
    let least = if x.emitter.target.fuses() { f32::from_bits(1) } else { f32::MIN_POSITIVE };
    let greater = x.constant(least).max(greater);
    let slope = (less / greater).unless(less.eq(greater), 1.0);
    let mut angle = odd_polynomial(slope, &ATAN);
    angle = angle.unless(is_steep, x.constant(FRAC_PI_2) - angle);
    if x_is_signed {
        angle = angle.unless(x.bits().lt(0), x.constant(PI) - angle);
    }
    angle.flip_sign(y.bits())
}
