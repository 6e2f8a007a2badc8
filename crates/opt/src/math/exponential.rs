//! Exponentials, logarithms, powers and the hyperbolic functions.

use std::f32::consts::LOG2_E;
use std::ops::RangeInclusive;

use raddle_ir::{Alu, Type};

use super::handle::{F32, Handle};
use super::{LEAST_MANTISSA, MathTarget, exponents, fit};
use crate::Range;

/// `2^x` on `-0.5..=0.5`, within 1e-7 relative.
#[expect(clippy::approx_constant, reason = "a fitted coefficient, not ln 2")]
const EXP2: [f32; 6] =
    [1.0, 0.693_147, 0.240_222_47, 0.055_507_116, 0.009_671_301, 0.001_326_927_4];
/// `log2(1 + x) / x` on `-0.25..=0.5`. The logarithm is within 6e-8 absolute and 4e-7 relative.
const LOG2: [f32; 8] = [
    1.442_695_5,
    -0.721_351_56,
    0.480_821_07,
    -0.360_294_55,
    0.290_578_93,
    -0.251_442_13,
    0.201_696_9,
    -0.091_955_23,
];
/// A constant integer power up to this is computed by repeated squaring. The number is a choice.
const MAX_MULTIPLIED_POWER: f32 = 64.0;
/// 2 to this power is infinite, and its reciprocal rounds to 0.
const VANISHING_POWER: f32 = 151.0;
/// Well before this, a power of 2 is 0 or infinity anyway. A wide limit is often seen to do nothing.
const EXP2_LIMIT: f32 = 190.0;
/// The powers that get a polynomial of their own. The terms for a greater one would cancel too much.
const FITTED_POWERS: RangeInclusive<f32> = 1e-6..=4.0;
/// The relative error of that polynomial, for each unit of 1 plus the power. It is a third of what `pow` may have.
const FIT_TOLERANCE: f64 = 1e-7;
/// Up to this power of a float is normal, and this power of a mantissa lies within the square root of 2 from 1.
const MAX_NORMAL_POWER: f32 = 0.82;
/// Below this the hyperbolic functions use their series, as `e^x - e^-x` cancels.
const SERIES_LIMIT: f32 = 0.25;

pub(super) fn exp2(x: F32<'_>) -> F32<'_> {
    let x = x.clamp(-EXP2_LIMIT, EXP2_LIMIT);
    let whole = x.round();
    scale((x - whole).polynomial(&EXP2), whole)
}

pub(super) fn exp(x: F32<'_>) -> F32<'_> {
    scaled_exp(x, 0.0)
}

/// `e^x / 2^halvings`, which overflows only if the result does.
fn scaled_exp(x: F32<'_>, halvings: f32) -> F32<'_> {
    // Beyond these bounds the result is 0 or infinity anyway.
    let x = x.clamp(-110.0, 91.0);
    let (fraction, whole) = exp2_of_product(x, LOG2_E);
    scale(fraction, whole - halvings)
}

/// `2^(x * factor)` as a number near 1 and a whole power of 2. The product is not rounded.
fn exp2_of_product(x: F32<'_>, factor: f32) -> (F32<'_>, F32<'_>) {
    let whole = (x * factor).round();
    (x.mul_add(factor, -whole).polynomial(&EXP2), whole)
}

/// `x * 2^power`, rounded once, for `x` near 1 and a whole power within 200 of 0.
fn scale<'a>(x: F32<'a>, power: F32<'a>) -> F32<'a> {
    match x.emitter.target {
        MathTarget::Vulkan { .. } => exponents::scale(x, power, Range::full(Type::F32)),
        _ => x.binary(Alu::Scale, power),
    }
}

/// The binary logarithm. A negative number counts as 0.
pub(super) fn log2(x: F32<'_>) -> F32<'_> {
    log2_of_magnitude(x.constant(0.0).max(x))
}

fn log2_of_magnitude(x: F32<'_>) -> F32<'_> {
    log2_of_parts(split(x))
}

/// Writes an `x` that is not below 0 as a mantissa in `0.75..1.5` times a power of 2. The exponent
/// carries the special cases: it is infinite for 0 and infinity, and NaN for NaN.
fn split(x: F32<'_>) -> (F32<'_>, F32<'_>) {
    if let MathTarget::Vulkan { .. } = x.emitter.target {
        return exponents::split(x, LEAST_MANTISSA, Range::full(Type::F32));
    }
    let mantissa: F32<'_> = x.unary(Alu::Mantissa);
    let [whole, rest] = [x, mantissa].map(|float| float.unary::<F32<'_>>(Alu::Exponent));
    (mantissa, whole - rest)
}

fn log2_of_parts<'a>((mantissa, exponent): (F32<'a>, F32<'a>)) -> F32<'a> {
    let fraction = mantissa - 1.0;
    fraction.polynomial(&LOG2).mul_add(fraction, exponent)
}

/// `base` to the `power`. Unless the power is an integer, a base that is negative or NaN counts as 0.
pub(super) fn pow<'a>(base: F32<'a>, power: F32<'a>) -> F32<'a> {
    match power.literal() {
        Some(0.0) => return base.constant(1.0),
        Some(0.5) => return base.max(0.0).sqrt(),
        Some(whole) if whole.fract() == 0.0 && whole.abs() <= MAX_MULTIPLIED_POWER => {
            let product = multiply(base, whole.abs() as u32);
            let product = if whole > 1.0 { product.fusable() } else { product };
            return if whole < 0.0 { base.constant(1.0) / product } else { product };
        }
        // A GPU's square root is approximate, and correcting it would cost more than this saves.
        Some(other)
            if (8.0 * other).fract() == 0.0
                && other.abs() <= MAX_MULTIPLIED_POWER
                && base.emitter.target.fuses() =>
        {
            let product = multiply_roots(base.max(0.0), other.abs());
            return if other < 0.0 { base.constant(1.0) / product } else { product };
        }
        Some(other) if other.is_finite() && other.fract() != 0.0 => {
            return fractional_power(base, other);
        }
        _ => {}
    }

    // In general, take the power of the magnitude, and restore the sign if the power is odd.
    let is_whole = power.trunc().eq(power);
    let is_odd = is_whole & !(power * 0.5).trunc().eq(power * 0.5);
    let magnitude = base.max(0.0).unless(is_whole, base.abs());
    let result =
        exp2(log2_of_magnitude(magnitude) * power).unless(power.eq(0.0) | magnitude.eq(1.0), 1.0);
    result.unless(is_odd, result.flip_sign(base.bits()))
}

/// `base^power` for a constant that is no integer. Its forms differ only in how they get the same results for 0,
/// infinity and the subnormals.
fn fractional_power(base: F32<'_>, power: f32) -> F32<'_> {
    // The result is 0 or infinity for any base beyond 2 to this power or its reciprocal. If those are normal,
    // a base that is limited to them has no special case left.
    let reach = (VANISHING_POWER / power.abs()).ceil();
    if reach < f32::MAX_EXP as f32 - 1.0 {
        let limit = (1_u128 << reach as u32) as f32;
        return power_of_parts(split(base.max(1.0 / limit).min(limit)), power);
    }
    let base = base.max(0.0);
    if power < 0.0 || base.emitter.target != MathTarget::Cpu {
        return power_of_parts(split(base), power);
    }
    // 0 and infinity are their own powers, and the only floats that are their own doubles. Setting them aside
    // bounds the logarithm, which saves the exponential its own special cases.
    let parts = exponents::split_finite(base, LEAST_MANTISSA, Range::full(Type::F32));
    power_of_parts(parts, power).unless((base + base).eq(base), base)
}

/// The constant `power` of a number that has been [split].
fn power_of_parts<'a>(parts @ (mantissa, exponent): (F32<'a>, F32<'a>), power: f32) -> F32<'a> {
    // The powers of the two parts do not wait for each other, as a logarithm and its exponential would.
    // A GPU hides that wait, and may round their multiply-adds twice.
    let is_fitted = FITTED_POWERS.contains(&power.abs()) && mantissa.emitter.target.fuses();
    let tolerance = FIT_TOLERANCE * (1.0 + f64::from(power.abs()));
    let fitted = is_fitted.then(|| fit::power_of_mantissa(power.into(), tolerance)).flatten();
    let Some(coefficients) = fitted else { return exp2(log2_of_parts(parts) * power) };
    let of_mantissa = (mantissa - 1.0).polynomial(&coefficients);
    let limit = EXP2_LIMIT / power.abs();
    let exponent = exponent.clamp(-limit, limit);
    if power.abs() <= MAX_NORMAL_POWER {
        let (fraction, whole) = exp2_of_product(exponent, power);
        return scale(of_mantissa * fraction, whole);
    }
    // A root of the exponent's power is always normal, so only the last product can overflow or underflow.
    let (fraction, whole) = exp2_of_product(exponent, power / 2.0);
    let root = scale(fraction, whole);
    of_mantissa * root * root
}

/// `base^power` by squaring, for a power of 1 or more.
fn multiply(base: F32<'_>, power: u32) -> F32<'_> {
    (0..power.ilog2()).rfold(base, |product, bit| {
        let square = product * product;
        if power >> bit & 1 == 1 { square * base } else { square }
    })
}

/// `base^power` as a product of roots, for a base that is not below 0 and a positive number of eighths.
fn multiply_roots(base: F32<'_>, power: f32) -> F32<'_> {
    let square_root = base.sqrt();
    let fourth_root = square_root.sqrt();
    let roots = [(4, square_root), (2, fourth_root), (1, fourth_root.sqrt())];
    let eighths = (8.0 * power) as u32;
    let factors = roots.into_iter().filter(|(bit, _)| eighths & bit != 0).map(|(_, root)| root);
    let whole = (eighths >= 8).then(|| multiply(base, eighths / 8));
    factors.chain(whole).reduce(|product, factor| product * factor).expect("the power is not 0")
}

pub(super) fn sinh(x: F32<'_>) -> F32<'_> {
    let half = scaled_exp(x.abs(), 1.0);
    let series = x * (x * x).polynomial(&[1.0, 1.0 / 6.0, 1.0 / 120.0]);
    (half - x.constant(0.25) / half).flip_sign(x.bits()).unless(x.abs().lt(SERIES_LIMIT), series)
}

pub(super) fn cosh(x: F32<'_>) -> F32<'_> {
    let half = scaled_exp(x.abs(), 1.0);
    half + x.constant(0.25) / half
}

pub(super) fn tanh(x: F32<'_>) -> F32<'_> {
    let decay = exp(x.abs() * -2.0);
    let series = x * (x * x).polynomial(&[1.0, -1.0 / 3.0, 2.0 / 15.0, -17.0 / 315.0]);
    ((-decay + 1.0) / (decay + 1.0)).flip_sign(x.bits()).unless(x.abs().lt(SERIES_LIMIT), series)
}
