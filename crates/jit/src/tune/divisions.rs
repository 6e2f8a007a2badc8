//! `reduce-divisions`: replaces float divisions by constants with multiplications that give the same bits.
//!
//! ```text
//! x / 255    =>    fma(x, high, x * low)    where high + low is very nearly 1 / 255
//! ```
//!
//! A product with the rounded reciprocal alone is sometimes off by one unit in the last place. A
//! closer estimate is always right, for this reason. Let `C` be the odd factor of the divisor. The
//! midpoint between two floats has 25 significant bits and a dividend has only 24, so no quotient is a
//! midpoint, and its relative distance from one is at least `2^-25 / C`. Any estimate with a smaller
//! error rounds to the same float as the quotient does.

use raddle_ir::kernel::{Kernel, Size};
use raddle_ir::{Alu, Builder, Op, Type, Value};
use raddle_opt::{Range, ranges, rewrite, simplify};

/// How many other instructions can run during one division. In a kernel with more than this for
/// each division, the divider is not the limit. This is an estimate.
const HIDDEN_BEHIND_DIVISION: usize = 10;

/// A split reciprocal has a relative error under `2^-45`, which suffices for odd factors below this.
const MAX_ODD_FACTOR: f64 = (1 << 20) as f64;
/// The magnitudes of divisors for which both parts of the reciprocal are well within the normal floats.
const SPLIT_DIVISORS: std::ops::Range<f64> = 1e-9..1e9;
/// A quotient other than 0 must exceed 2 to this power, to keep well clear of the subnormals.
const MIN_QUOTIENT_EXPONENT: f64 = -100.0;
/// The bits of significand that an `f64` has beyond those of an `f32`.
const EXTRA_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
/// Only divisors below this get the form with a correction step.
const MAX_CORRECTED_DIVISOR: f32 = (1 << 17) as f32;

/// Rewrites each division by a constant for which one of the two forms below is exact.
pub(crate) fn reduce_divisions(kernel: &mut Kernel, size: Size) {
    let function = kernel.function();
    let insts = || function.blocks.values().flat_map(|data| &data.insts).copied();
    let mut divisions = insts().filter_map(|inst| function.match_alu::<2>(inst, Alu::FDiv));
    if !divisions.any(|[_, divisor]| function.literal(divisor).is_some()) {
        return;
    }

    // The form with a correction step is longer, and pays only where the divider is the limit.
    let on_divider =
        insts().filter(|&inst| matches!(function[inst].op, Op::Alu(Alu::FDiv | Alu::Sqrt))).count();
    let is_divider_bound = on_divider > 1 && on_divider * HIDDEN_BEHIND_DIVISION >= insts().count();

    let ranges = ranges(kernel, Some(size));
    rewrite(kernel.function_mut(), |b, inst| {
        let [x, y] = b.function.match_alu(inst, Alu::FDiv)?;
        let divisor = b.function.literal_f32(y)?;
        with_split_reciprocal(b, x, ranges[x], divisor)
            .or_else(|| with_correction(b, x, divisor).filter(|_| is_divider_bound))
    });
    simplify(kernel.function_mut());
}

/// Emits `x / divisor` as a product with a reciprocal that is split into two floats (Brisebarre, Muller
/// and Raina, "Accelerating Correctly Rounded Floating-Point Division when the Divisor Is Known in
/// Advance", 2004). It declines unless `range`, the range of `x`, rules out tiny quotients.
fn with_split_reciprocal(
    b: &mut Builder<'_>,
    x: Value,
    range: Range,
    divisor: f32,
) -> Option<Value> {
    let magnitude = f64::from(divisor.abs());
    if !SPLIT_DIVISORS.contains(&magnitude) {
        return None;
    }
    let grain = Range::literal(Type::F32, divisor.to_bits().into()).grain;
    let odd_factor = magnitude / f64::from(grain).exp2();
    let least_exponent = f64::from(range.grain) - magnitude.log2();
    if odd_factor <= 1.0 || odd_factor >= MAX_ODD_FACTOR || least_exponent <= MIN_QUOTIENT_EXPONENT
    {
        return None;
    }

    // Truncating the high part gives both parts one sign, so zeros and infinities keep theirs.
    let reciprocal = 1.0 / f64::from(divisor);
    let high = f64::from_bits(reciprocal.to_bits() >> EXTRA_BITS << EXTRA_BITS);
    let [high, low] = [high, reciprocal - high].map(|part| b.f32(part as f32));
    let rest = b.alu(Alu::FMul, &[x, low]);
    Some(b.alu(Alu::Fma, &[x, high, rest]))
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
