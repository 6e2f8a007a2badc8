//! The values of the compact floats, as the Open Compute Project defines them.

use super::{exponent, power_of_two};
use crate::Scalar;

/// A float that has a sign, an exponent and a fraction, with subnormals.
struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
    /// The bits of the greatest finite number. The patterns above are an infinity and NaNs.
    greatest: u64,
    has_infinity: bool,
}

impl Format {
    fn of(ty: Scalar) -> Self {
        let (exponent_bits, fraction_bits, greatest, has_infinity) = match ty {
            Scalar::BF16 => (8, 7, 0x7F7F, true),
            Scalar::E5M2 => (5, 2, 0x7B, true),
            Scalar::E4M3 => (4, 3, 0x7E, false),
            Scalar::E3M2 => (3, 2, 0x1F, false),
            Scalar::E2M3 => (2, 3, 0x1F, false),
            Scalar::E2M1 => (2, 1, 0x7, false),
            _ => unreachable!("{ty} has no such fields"),
        };
        Self { exponent_bits, fraction_bits, greatest, has_infinity }
    }

    fn sign(&self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    /// The exponent of the least normal number.
    fn least_exponent(&self) -> f64 {
        f64::from(2 - (1 << (self.exponent_bits - 1)))
    }

    /// The distance between the numbers that are so many binades above the least normal one.
    fn spacing(&self, binade: f64) -> f64 {
        power_of_two(self.least_exponent() + binade - f64::from(self.fraction_bits))
    }
}

const SCALE_BIAS: f64 = 127.0;
const SCALE_NAN: u64 = 0xFF;

#[cold]
pub(super) fn to_f64(bits: u64, ty: Scalar) -> f64 {
    let format = match ty {
        Scalar::UE8M0 if bits == SCALE_NAN => return f64::NAN,
        Scalar::UE8M0 => return power_of_two(bits as f64 - SCALE_BIAS),
        Scalar::MXInt8 => return f64::from(bits as i8) / 64.0,
        _ => Format::of(ty),
    };
    let rest = bits & (format.sign() - 1);
    let magnitude = if rest <= format.greatest {
        // Subnormals have the spacing of the first binade.
        let binade = (rest >> format.fraction_bits).saturating_sub(1);
        (rest - (binade << format.fraction_bits)) as f64 * format.spacing(binade as f64)
    } else if format.has_infinity && rest == format.greatest + 1 {
        f64::INFINITY
    } else {
        f64::NAN
    };
    if bits & format.sign() == 0 { magnitude } else { -magnitude }
}

/// What is too large becomes an infinity, or else a NaN, or else the greatest number.
#[cold]
pub(super) fn from_f64(value: f64, ty: Scalar) -> u64 {
    let format = match ty {
        Scalar::UE8M0 if !value.is_finite() => return SCALE_NAN,
        Scalar::UE8M0 => {
            let below = exponent(value).max(-SCALE_BIAS);
            let rounds_up = value.abs() >= 1.5 * power_of_two(below);
            return ((below + SCALE_BIAS) as u64 + u64::from(rounds_up)).min(SCALE_NAN - 1);
        }
        Scalar::MXInt8 => {
            return ((value * 64.0).round_ties_even().clamp(-127.0, 127.0) as i8 as u8).into();
        }
        _ => Format::of(ty),
    };
    let all_ones = format.sign() - 1;
    let rest = if value.is_nan() {
        all_ones
    } else {
        let binade = (exponent(value) - format.least_exponent()).clamp(0.0, 512.0);
        let steps = (value.abs() / format.spacing(binade)).round_ties_even() as u64;
        // A carry out of the fraction moves into the exponent, as it should.
        let bits = steps.saturating_add((binade as u64) << format.fraction_bits);
        bits.min(format.greatest + 1).min(all_ones)
    };
    if value.is_sign_negative() { rest | format.sign() } else { rest }
}

/// A 64-bit integer as an `f64` whose last bit tells whether any were lost. Rounding that further
/// gives the same as rounding once.
#[cold]
pub(super) fn rounded_to_odd(bits: u64, is_signed: bool) -> f64 {
    let is_negative = is_signed && bits.cast_signed() < 0;
    let magnitude = if is_negative { bits.wrapping_neg() } else { bits };
    let excess = (u64::BITS - magnitude.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
    let kept = magnitude >> excess | u64::from(magnitude.trailing_zeros() < excess);
    (kept << excess) as f64 * if is_negative { -1.0 } else { 1.0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Scalar::*;

    #[test]
    fn the_limits_are_the_published_ones() {
        for (ty, bits, value) in [
            (E4M3, 0x7E, 448.0),
            (E4M3, 0x01, 1.0 / 512.0),
            (E5M2, 0x7B, 57344.0),
            (E2M1, 0xF, -6.0),
            (E2M1, 0x1, 0.5),
            (E2M3, 0x1F, 7.5),
            (E3M2, 0x1F, 28.0),
            (E3M2, 0x01, 0.0625),
            (UE8M0, 128, 2.0),
            (MXInt8, 0x81, -127.0 / 64.0),
        ] {
            assert_eq!((to_f64(bits, ty), from_f64(value, ty)), (value, bits), "{ty}");
        }
        let overflows = [E4M3, E5M2, E2M1, BF16].map(|ty| from_f64(1e300, ty));
        assert_eq!(overflows, [0x7F, 0x7C, 0x7, 0x7F80]);
    }

    #[test]
    fn the_upper_halves_of_wider_floats_agree_with_them() {
        let is_same = |a: f64, b: f64| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
        for bits in 0..=u16::MAX {
            let single = f32::from_bits(u32::from(bits) << 16);
            assert!(is_same(to_f64(bits.into(), BF16), single.into()));
            let half = half::f16::from_bits(bits & 0xFF00);
            assert!(is_same(to_f64((bits >> 8).into(), E5M2), half.to_f64()));
        }
    }

    #[test]
    fn a_value_between_neighbours_goes_to_the_nearer_or_the_even_one() {
        for ty in [BF16, E4M3, E5M2, E2M1, E2M3, E3M2] {
            for low in 0..Format::of(ty).greatest {
                let middle = to_f64(low, ty).midpoint(to_f64(low + 1, ty));
                let found =
                    [middle.next_down(), middle, middle.next_up()].map(|it| from_f64(it, ty));
                assert_eq!(found, [low, low + low % 2, low + 1], "{ty}");
            }
        }
    }

    #[test]
    fn a_long_integer_is_rounded_once() {
        let just_over_a_tie = (1 << 62) + (1 << 54) + 1;
        let bits = from_f64(rounded_to_odd(just_over_a_tie, true), BF16);
        assert_eq!(to_f64(bits, BF16), ((1u64 << 62) + (1 << 55)) as f64);
    }
}
