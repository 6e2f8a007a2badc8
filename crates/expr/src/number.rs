//! Parses number literals, which both syntaxes spell alike: decimal, octal and hexadecimal.

use crate::code::Number;

impl Number {
    /// The literal for `exact`, whose nearest float is `float`.
    fn new(float: f32, exact: f64) -> Self {
        let whole = exact.fract() == 0.0 && (i32::MIN.into()..=u32::MAX.into()).contains(&exact);
        Self { float, int: whole.then_some(exact as i64 as i32) }
    }

    /// Parses a postfix number. One beyond the range of floats gives an infinity.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
        let exact = match digits.split_at_checked(2) {
            Some(("0x" | "0X", hex)) if text.starts_with('-') => -hexadecimal(hex)?,
            Some(("0x" | "0X", hex)) => hexadecimal(hex)?,
            _ if is_octal(text) => digits_value(text, 8)?,
            // Going through the `f64` would round twice.
            _ => return Some(Self::new(text.parse().ok()?, text.parse().ok()?)),
        };
        Some(Self::new(exact as f32, exact))
    }

    /// The literal with the other sign. It stays whole only if its integer still fits 32 bits.
    pub(crate) fn negated(self) -> Self {
        let fits = |int: &i32| self.float < 0.0 || int.cast_unsigned() <= 1 << 31;
        Self { float: -self.float, int: self.int.filter(fits).map(i32::wrapping_neg) }
    }

    /// Whether `text`, which this was parsed from, names a finite number that no float holds.
    pub(crate) fn overflowed(self, text: &str) -> bool {
        self.float.is_infinite() && text.contains(|c: char| c.is_ascii_digit())
    }
}

impl From<f32> for Number {
    fn from(float: f32) -> Self {
        Self::new(float, float.into())
    }
}

pub(crate) fn is_octal(text: &str) -> bool {
    text.len() > 1 && text.starts_with('0') && text.bytes().all(|byte| matches!(byte, b'0'..=b'7'))
}

/// The value of what follows `0x`: digits, perhaps with a point, then perhaps a binary exponent.
pub(crate) fn hexadecimal(text: &str) -> Option<f64> {
    let (mantissa, exponent) = match text.split_once(['p', 'P']) {
        Some((mantissa, exponent)) => {
            let magnitude =
                crate::code::count(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))?;
            (mantissa, i64::from(magnitude) * if exponent.starts_with('-') { -1 } else { 1 })
        }
        None => (text, 0),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let (bits, shift) = leading_bits(whole.chars().chain(fraction.chars()), 16)?;
    Some(scale(bits, exponent + shift - 4 * fraction.len() as i64))
}

fn digits_value(digits: &str, radix: u32) -> Option<f64> {
    leading_bits(digits.chars(), radix).map(|(bits, shift)| scale(bits, shift))
}

/// Reads digits in a radix that is a power of two. Returns at most 52 leading bits, and how many
/// more were cut off. The lowest is a sticky bit: it is set if any bit that was cut off is, so that
/// rounding to a float is still right.
fn leading_bits(digits: impl Iterator<Item = char>, radix: u32) -> Option<(u64, i64)> {
    let mut value = None;
    for digit in digits {
        let digit = u64::from(digit.to_digit(radix)?);
        value = Some(match value.unwrap_or((0, 0)) {
            (bits @ ..0x1_0000_0000_0000, cut) => (bits * u64::from(radix) + digit, cut),
            (bits, cut) => (bits | u64::from(digit != 0), cut + i64::from(radix.ilog2())),
        });
    }
    value
}

/// `bits` times 2 to the `exponent`. Clamping that changes no result that a float can hold.
fn scale(bits: u64, exponent: i64) -> f64 {
    bits as f64 * 2f64.powi(exponent.clamp(-1000, 1000) as i32)
}
