//! The filters that combine two images.

use raddle_ir::Scalar;
use raddle_opt::number::Number;

use crate::sketch::{Sketch, half, peak};

/// The fraction bits of the weight of [`merge`] on integers.
const WEIGHT_BITS: i32 = 15;

pub(crate) fn make_diff<'a>(s: &Sketch<'a>) -> Number<'a> {
    let (a, b) = (s.own(0), s.own(1));
    s.bits().map_or(a - b, |bits| moved(s, a.constant(half(bits)), a, b))
}

pub(crate) fn merge_diff<'a>(s: &Sketch<'a>) -> Number<'a> {
    let (a, b) = (s.own(0), s.own(1));
    s.bits().map_or(a + b, |bits| moved(s, a, b, a.constant(half(bits))))
}

/// `base + plus - minus`, saturated. It moves up or else down, so that no step leaves the lanes of a sample.
fn moved<'a>(s: &Sketch<'a>, base: Number<'a>, plus: Number<'a>, minus: Number<'a>) -> Number<'a> {
    let Some(bits @ (8 | 16)) = s.bits() else { return s.saturate(base + plus - minus) };
    let (up, down) = ((plus - minus).max(0), (minus - plus).max(0));
    ((base + up).min(peak(bits)) - down).max(0)
}

pub(crate) fn merge<'a>(s: &Sketch<'a>, weight: f32) -> Number<'a> {
    let (a, b) = (s.own(0), s.own(1));
    if s.bits().is_none() {
        return (b - a).mul_add(f64::from(weight), a);
    }
    // A weight with trailing zeros needs fewer bits, and so narrower lanes.
    let weight = ((weight * (1 << WEIGHT_BITS) as f32 + 0.5) as i32).clamp(1, peak(WEIGHT_BITS));
    let (zeros, odd) = (weight.trailing_zeros(), weight >> weight.trailing_zeros());
    let bits = WEIGHT_BITS - zeros.cast_signed();
    (a * ((1 << bits) - odd) + b * odd + half(bits)) >> bits
}

pub(crate) fn masked_merge<'a>(s: &Sketch<'a>) -> Number<'a> {
    let (a, b, mask) = (s.own(0), s.own(1), s.own(2));
    let Some(bits) = s.bits() else { return (b - a).mul_add(mask.clamp(0.0, 1.0), a) };

    // Going up from the lesser sample takes only one product, which has no more than twice the bits.
    let (peak, mask) = (peak(bits), mask.min(peak(bits)));
    let share = mask.unless(b.lt(a), mask ^ peak);
    let distance = (a - b).max(0).max((b - a).max(0));
    let product = (distance * share + peak / 2).retyped(Scalar::U32);
    let step = (product + (product >> bits) + 1) >> bits;
    (a.min(b) + step.retyped(Scalar::I32)).min(peak)
}
