//! The text that `debugPrintfEXT` prints.
//!
//! Its format is C's, with `v2` to `v4` before a conversion for vectors. Nothing checks a format against
//! its arguments, so each argument's own type decides how wide it is and how many components it has.

use fish_printf::{Arg, printf_c_locale};

use super::Message;
use crate::{Scalar, eval};

/// The most digits of a width or a precision, which keeps a short format from printing gigabytes.
const MAX_DIGITS: usize = 3;

impl Message {
    /// The text for `components`, which are the bits of each component of each argument, in order.
    ///
    /// Components are separated by commas. A number is converted if its conversion is for the other kind
    /// of number. A conversion that is malformed or lacks an argument is printed as it stands.
    pub fn render(&self, mut components: &[u64]) -> String {
        let mut arguments = self.types.iter().map_while(|ty| {
            let count = (ty.columns() * ty.rows()) as usize;
            Some((ty.component()?, components.split_off(..count)?))
        });
        let mut text = String::new();
        let mut rest = &*self.format;
        while let Some((before, after)) = rest.split_once('%') {
            text.push_str(before);
            if let Some((conversion, next)) = Conversion::parse(after)
                && let Some((scalar, components)) = arguments.next()
            {
                for (index, &bits) in components.iter().enumerate() {
                    text.push_str(if index == 0 { "" } else { ", " });
                    conversion.write(&mut text, scalar, bits);
                }
                rest = next;
            } else {
                text.push('%');
                rest = after.strip_prefix('%').unwrap_or(after);
            }
        }
        text + rest
    }
}

/// What stands for one argument in a format.
struct Conversion {
    /// The same for one component, as C has it.
    format: String,
    /// Its last character.
    letter: char,
}

impl Conversion {
    /// Reads what follows a `%`, and returns the rest of the format too.
    fn parse(text: &str) -> Option<(Self, &str)> {
        let mut rest = skip_number(text.trim_start_matches(['-', '+', ' ', '#', '0']))?;
        if let Some(precision) = rest.strip_prefix('.') {
            rest = skip_number(precision)?;
        }
        let style = &text[..text.len() - rest.len()];

        if let Some(count) = rest.strip_prefix('v') {
            rest = count.strip_prefix(['2', '3', '4'])?;
        }
        // The validation layers spell a 64-bit integer as `%ul` too.
        let (letter, rest) = match rest.strip_prefix("ul") {
            Some(rest) => ('u', rest),
            None => {
                let mut chars = rest.trim_start_matches(['l', 'h']).chars();
                (chars.next().filter(|&letter| "diuoxXfFeEgGaA".contains(letter))?, chars.as_str())
            }
        };
        Some((Self { format: format!("%{style}{letter}"), letter }, rest))
    }

    fn write(&self, text: &mut String, scalar: Scalar, bits: u64) {
        let argument = match self.letter {
            'd' | 'i' if scalar.is_int() => Arg::SInt(eval::to_i64(bits, scalar), 64),
            'd' | 'i' => Arg::SInt(number(scalar, bits) as i64, 64),
            'u' | 'o' | 'x' | 'X' if scalar.is_float() => Arg::UInt(number(scalar, bits) as u64),
            'u' | 'o' | 'x' | 'X' => Arg::UInt(bits),
            _ => Arg::Float(number(scalar, bits)),
        };
        printf_c_locale(text, self.format.as_str(), &mut [argument])
            .expect("the argument suits the conversion");
    }
}

/// What follows the digits at the start of `text`, unless there are too many.
fn skip_number(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|next: char| next.is_ascii_digit());
    (text.len() - rest.len() <= MAX_DIGITS).then_some(rest)
}

fn number(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        _ if scalar.is_float() => eval::to_f64(bits, scalar),
        _ if scalar.is_signed() => eval::to_i64(bits, scalar) as f64,
        _ => bits as f64,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Type;

    fn render(format: &str, types: &[Type], components: &[u64]) -> String {
        Message { format: format.into(), types: types.into() }.render(components)
    }

    fn float(value: f32) -> u64 {
        value.to_bits().into()
    }

    #[test]
    fn integers_have_the_width_of_their_type() {
        let types = [Type::I32, Type::I32, Type::scalar(Scalar::I8), Type::BOOL];
        let components = [0xFFFF_FFFE, 0xFFFF_FFFE, 0x80, 1];
        assert_eq!(render("%d %#X %5i|%-3d|", &types, &components), "-2 0XFFFFFFFE  -128|1  |");
        let long = [Type::scalar(Scalar::U64); 4];
        let text = render("%lu %lx %ul %ld", &long, &[1 << 40, 1 << 40, 7, u64::MAX]);
        assert_eq!(text, "1099511627776 10000000000 7 -1");
    }

    #[test]
    fn floats_are_written_as_in_c() {
        let text = render("%f %+08.2f %E %g %a 100%%", &[Type::F32; 5], &[float(1.5); 5]);
        assert_eq!(text, "1.500000 +0001.50 1.500000E+00 1.5 0x1.8p+0 100%");
    }

    #[test]
    fn each_component_of_a_vector_has_the_style() {
        let types = [Type::vector(Scalar::F32, 2), Type::vector(Scalar::U32, 3)];
        let components = [float(0.25), float(-1.0), 8, 9, 10];
        assert_eq!(render("(%1.1v2f) %02v3o", &types, &components), "(0.2, -1.0) 10, 11, 12");
    }

    #[test]
    fn a_mismatch_still_prints() {
        let text = render("%d %f %u", &[Type::F32, Type::I32], &[float(-2.5), 3]);
        assert_eq!(text, "-2 3.000000 %u");
        let format = "%s %v5d %1000d %.1000f %é %";
        assert_eq!(render(format, &[Type::I32], &[1]), format);
        assert_eq!(render("%d", &[Type::I32], &[]), "%d");
    }
}
