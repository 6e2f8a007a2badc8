//! Makes the expressions for numbers and strings.

use std::fmt::Write;

use raddle_ir::{Alu, Scalar, Type, eval};

use super::Unit;
use crate::text::Text;
use crate::tree::{Expr, Literal};

/// A plain `int`.
pub(crate) fn number(value: impl Into<u64>) -> Expr {
    Literal { scalar: Scalar::I32, bits: value.into(), suffix: "" }.into()
}

pub(crate) fn quoted(text: &str) -> Text {
    let mut out = Text::new("\"");
    for letter in text.chars() {
        _ = match letter {
            '"' | '\\' => write!(out, "\\{letter}"),
            '\n' => write!(out, "\\n"),
            '\0'..' ' | '\x7f' => write!(out, "\\{:03o}", letter as u32),
            _ => write!(out, "{letter}"),
        };
    }
    out + "\""
}

/// A plain `uint`.
pub(crate) fn unsigned(value: u32) -> Expr {
    integer(Scalar::U32, value.into(), "u")
}

/// The digits of an integer, after a minus sign if it is negative.
pub(crate) fn integer(scalar: Scalar, bits: u64, suffix: &'static str) -> Expr {
    match eval::to_i64(bits, scalar) {
        value @ ..0 if scalar.is_signed() => {
            Expr::from(Literal { scalar, bits: value.unsigned_abs(), suffix }).prefix(Alu::INeg)
        }
        _ => Literal { scalar, bits, suffix }.into(),
    }
}

impl Unit<'_> {
    pub(crate) fn literal(&mut self, ty: Scalar, bits: u64) -> Expr {
        use Scalar::*;
        if let Some(literal) = self.backend.literal(self, ty, bits) {
            return literal;
        }
        let name = self.scalar_name(ty).0;
        let suffix = match ty {
            Bool => return (bits != 0).into(),
            F16 | F32 | F64 => return self.float(ty, bits),
            I8 | U8 => return Expr::call(name, [integer(ty, bits, "")]),
            // The least number has no positive counterpart to negate.
            I16 | I32 | I64 if bits == 1 << (ty.bits() - 1) => {
                return Expr::call(name, [self.literal(ty.with_sign(false), bits)]);
            }
            I16 => "s",
            U16 => "us",
            I32 => "",
            U32 => "u",
            I64 => "l",
            U64 => "ul",
            _ => return self.compact_float(ty, bits),
        };
        integer(ty, bits, suffix)
    }

    /// These have no literals that all compilers read, so a `float` is converted.
    fn compact_float(&mut self, ty: Scalar, bits: u64) -> Expr {
        let value = eval::to_f64(bits, ty);
        let least_normal = match ty {
            Scalar::E4M3 => 2f64.powi(-6),
            Scalar::E5M2 => 2f64.powi(-14),
            _ => f32::MIN_POSITIVE.into(),
        };
        let integer = if ty == Scalar::BF16 { Scalar::U16 } else { Scalar::U8 };
        if (!value.is_finite() || value != 0.0 && value.abs() < least_normal)
            && let Some(cast) = self.bitcast_function(Type::scalar(integer), Type::scalar(ty))
        {
            return Expr::call(cast, [self.literal(integer, bits)]);
        }
        let wide = self.float(Scalar::F32, eval::from_f64(value, Scalar::F32));
        Expr::call(self.scalar_name(ty).0, [wide])
    }

    /// A float that no digits give, by GLSL's function `cast` of an `integer`, or the like.
    fn by_bits(&mut self, ty: Scalar, bits: u64, cast: &'static str, integer: Scalar) -> Expr {
        if self.is_vulkan() || self.is_opengl() && ty != Scalar::F64 {
            return Expr::call(cast, [self.literal(integer, bits)]);
        }
        let mut word = |bits: u64| self.literal(Scalar::U32, bits & u64::from(u32::MAX));
        let made = match ty {
            Scalar::F64 => {
                let words = [word(bits), word(bits >> 32)];
                Ok(match self.is_glsl() {
                    false => Expr::call("asdouble", words),
                    true => Expr::call("packDouble2x32", [Expr::call("uvec2", words)]),
                })
            }
            Scalar::F32 => {
                let word = word(bits);
                self.backend.reinterpret(self, word, Type::U32, Type::F32)
            }
            _ => {
                let wide = eval::from_f64(eval::to_f64(bits, ty), Scalar::F32);
                let wide = self.float(Scalar::F32, wide);
                self.convert(wide, Type::F32, Type::scalar(ty))
            }
        };
        made.unwrap_or_else(|lack| {
            self.lacks(lack.0);
            number(0u32)
        })
    }

    fn float(&mut self, ty: Scalar, bits: u64) -> Expr {
        let value = eval::to_f64(bits, ty);
        let (least_normal, cast, integer) = match ty {
            Scalar::F16 => (2f64.powi(-14), "uint16BitsToFloat16", Scalar::U16),
            Scalar::F32 => (f32::MIN_POSITIVE.into(), "uintBitsToFloat", Scalar::U32),
            _ => (f64::MIN_POSITIVE, "uint64BitsToDouble", Scalar::U64),
        };
        if !value.is_finite() || value != 0.0 && value.abs() < least_normal {
            return self.by_bits(ty, bits, cast, integer);
        }
        let suffix = self.backend.float_suffix(ty);
        let sign = 1 << (ty.bits() - 1);
        let magnitude = Expr::from(Literal { scalar: ty, bits: bits & (sign - 1), suffix });
        if bits & sign == 0 { magnitude } else { magnitude.prefix(Alu::FNeg) }
    }
}
