//! `reduce-divisions`: replaces float divisions with cheaper operations that give the same bits.
//!
//! ```text
//! x / 255       =>    fma(x, high, x * low)    where high + low is very nearly 1 / 255
//! x / abs(x)    =>    1 with the sign of x, or NaN
//! ```
//!
//! A product with the rounded reciprocal alone is sometimes off by one unit in the last place. A
//! closer estimate is always right, for this reason. Let `C` be the odd factor of the divisor. The
//! midpoint between two floats has 25 significant bits and a dividend has only 24, so no quotient is a
//! midpoint, and its relative distance from one is at least `2^-25 / C`. Any estimate with a smaller
//! error rounds to the same float as the quotient does. Where `C` is too large for that argument, only a
//! few significands give a quotient so close to a midpoint, and those are tried.

use raddle_ir::kernel::{Kernel, Size};
use raddle_ir::{Alu, Builder, Function, Op, Type, Value};
use raddle_opt::{Range, ranges, rewrite, simplify, split_reciprocal};

use super::negligible::negligible_magnitudes;

/// How many other instructions can run during one division. In a kernel with more than this for
/// each division, the divider is not the limit. This is an estimate.
const HIDDEN_BEHIND_DIVISION: usize = 10;

/// A split reciprocal has a relative error under `2^-45`, which is `2^-25` over this.
const SAFE_ODD_FACTOR: i64 = 1 << 20;
/// A quotient other than 0 must exceed 2 to this power, to keep well clear of the subnormals.
const MIN_QUOTIENT_EXPONENT: f64 = -100.0;
/// Only divisors below this get the form with a correction step.
const MAX_CORRECTED_DIVISOR: f32 = (1 << 17) as f32;

/// Rewrites each division for which one of the forms below is exact.
pub(crate) fn reduce_divisions(kernel: &mut Kernel, size: Size) {
    let function = kernel.function();
    let insts = || function.blocks.values().flat_map(|data| &data.insts).copied();
    let mut divisions = insts().filter_map(|inst| function.match_alu::<2>(inst, Alu::FDiv));
    if !divisions.any(|[x, y]| function.literal(y).is_some() || is_magnitude(function, y, x)) {
        return;
    }

    // The longer forms pay only where the divider is the limit.
    let on_divider =
        insts().filter(|&inst| matches!(function[inst].op, Op::Alu(Alu::FDiv | Alu::Sqrt))).count();
    let is_divider_bound = on_divider > 1 && on_divider * HIDDEN_BEHIND_DIVISION >= insts().count();

    let ranges = ranges(kernel, Some(size));
    let negligible = negligible_magnitudes(function, &ranges);
    rewrite(kernel.function_mut(), |b, inst| {
        let [x, y] = b.function.match_alu(inst, Alu::FDiv)?;
        if is_magnitude(b.function, y, x) {
            return (is_divider_bound && ranges[y].lo >= 0.0).then(|| sign(b, [x, y], ranges[y]));
        }
        let divisor = b.function.literal_f32(y)?;
        // Below this, a dividend is 0 or has a quotient that is negligible, with room for its error.
        let least = (negligible[inst] * f64::from(divisor.abs()) / 2.0)
            .max(f64::from(ranges[x].grain).exp2());
        with_split_reciprocal(b, x, least, divisor)
            .or_else(|| with_correction(b, x, divisor).filter(|_| is_divider_bound))
    });
    simplify(kernel.function_mut());
}

/// Whether the float `magnitude` is the absolute value of `x`, perhaps taken as an integer.
fn is_magnitude(function: &Function, magnitude: Value, x: Value) -> bool {
    let integer = |float: Value| function.match_alu::<1>(float, Alu::SToF);
    let signed = integer(magnitude).and_then(|[whole]| function.match_alu(whole, Alu::SAbs));
    function.match_alu(magnitude, Alu::FAbs) == Some([x])
        || signed.is_some() && signed == integer(x)
}

/// Emits `x / magnitude`, which is how many scripts write the sign of `x`. `range` is that of the magnitude.
fn sign(b: &mut Builder<'_>, [x, magnitude]: [Value; 2], range: Range) -> Value {
    let [zero, infinity, nan] = [0.0, f32::INFINITY, f32::NAN].map(|constant| b.f32(constant));
    let mut is_regular = b.alu(Alu::FGt, &[magnitude, zero]);
    if range.hi == f64::INFINITY {
        let is_finite = b.alu(Alu::FLt, &[magnitude, infinity]);
        is_regular = b.alu(Alu::And, &[is_regular, is_finite]);
    }
    let [sign_bit, one] = [-0.0_f32, 1.0].map(|constant| b.i32(constant.to_bits().cast_signed()));
    let bits = b.convert(Alu::Bitcast, Type::I32, x);
    let bits = b.alu(Alu::BitAnd, &[bits, sign_bit]);
    let bits = b.alu(Alu::BitOr, &[bits, one]);
    let unit = b.convert(Alu::Bitcast, Type::F32, bits);
    b.select(is_regular, unit, nan)
}

/// Emits `x / divisor` as a product with a reciprocal that is split into two floats (Brisebarre, Muller
/// and Raina, "Accelerating Correctly Rounded Floating-Point Division when the Divisor Is Known in
/// Advance", 2004). That may be wrong for tiny quotients. So it declines unless those can be ignored,
/// given that no `x` of a magnitude below `least` matters.
fn with_split_reciprocal(b: &mut Builder<'_>, x: Value, least: f64, divisor: f32) -> Option<Value> {
    let ([high, low], magnitude) = (split_reciprocal(divisor)?, f64::from(divisor.abs()));
    let grain = Range::literal(Type::F32, divisor.to_bits().into()).grain;
    let odd_factor = (magnitude / f64::from(grain).exp2()) as i64;
    let least_exponent = (least / magnitude).log2();
    if least_exponent <= MIN_QUOTIENT_EXPONENT {
        return None;
    }

    // A trial holds for a significand with any exponent, as long as the low product is not subnormal.
    let stays_normal = least * f64::from(low.abs()) >= f32::MIN_POSITIVE.into();
    let is_right = |x: f32| stays_normal && x.mul_add(high, x * low) == x / divisor;
    if !hard_dividends(odd_factor).all(is_right) {
        return None;
    }
    let [high, low] = [high, low].map(|part| b.f32(part));
    let rest = b.alu(Alu::FMul, &[x, low]);
    Some(b.alu(Alu::Fma, &[x, high, rest]))
}

/// The 24-bit significands whose quotient by `odd` may lie within `2^-45` of a midpoint, relatively.
///
/// With a shift that gives the quotient 25 bits, a midpoint is an integer. So these are the `x` for
/// which `x << shift` is within a small remainder of a multiple of `odd`.
fn hard_dividends(odd: i64) -> impl Iterator<Item = f32> {
    let halve = move |number: i64, _| (number + number % 2 * odd) / 2;
    let reach = odd / SAFE_ODD_FACTOR;
    let remainders = (1..=reach).flat_map(move |remainder| [remainder, odd - remainder]);
    let shifts = [odd.ilog2() + 1, odd.ilog2() + 2];
    let residues =
        remainders.flat_map(move |rest| shifts.map(|shift| (0..shift).fold(rest, halve)));
    let dividends = residues.flat_map(move |residue| (residue..1 << 24).step_by(odd as usize));
    dividends.filter(|&x| x >= 1 << 23).map(|x| x as f32)
}

/// Emits `x / divisor` as a product with the reciprocal, which is then corrected by its residual. The
/// divisor must be an odd positive integer. The result is then exact even among the subnormals.
fn with_correction(b: &mut Builder<'_>, x: Value, divisor: f32) -> Option<Value> {
    if divisor % 2.0 != 1.0 || divisor >= MAX_CORRECTED_DIVISOR {
        return None;
    }
    let [divisor, reciprocal, negated, greatest] =
        [divisor, 1.0 / divisor, -1.0 / divisor, f32::MAX].map(|constant| b.f32(constant));
    let estimate = b.alu(Alu::FMul, &[x, reciprocal]);
    let minus_x = b.alu(Alu::FNeg, &[x]);
    let residual = b.alu(Alu::Fma, &[estimate, divisor, minus_x]);
    // If `x` is infinite, the residual is NaN. The minimum makes it finite, so the result stays infinite.
    let residual = b.alu(Alu::FMin, &[residual, greatest]);
    Some(b.alu(Alu::Fma, &[residual, negated, estimate]))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bits of significand that an `f64` has beyond those of an `f32`.
    const EXTRA_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;

    #[test]
    fn every_quotient_near_a_midpoint_is_tried() {
        for odd in [(1 << 20) + 1, 3_141_593, 8_388_609, 14_408_271, (1 << 24) - 1] {
            let hard: Vec<f32> = hard_dividends(odd).collect();
            for x in 1_u32 << 23..1 << 24 {
                let quotient = f64::from(x) / odd as f64;
                let half = 1 << (EXTRA_BITS - 1);
                let midpoint =
                    f64::from_bits(quotient.to_bits() >> EXTRA_BITS << EXTRA_BITS | half);
                let is_near = (quotient - midpoint).abs() < quotient / (1_u64 << 45) as f64;
                assert!(!is_near || hard.contains(&(x as f32)), "{x} / {odd}");
            }
        }
    }
}
