//! The values that a caller gives to constants.

use std::fmt;
use std::str::FromStr;

use raddle_ir::{Scalar, eval};

/// A constant that can be specialized.
#[derive(Clone, Debug, PartialEq)]
pub struct Constant {
    /// Its name.
    pub name: String,
    /// Its `constant_id`.
    pub id: u32,
    /// Its type.
    pub ty: Scalar,
    /// Its value unless one is given, in the first stage that declares it.
    pub default: Value,
}

/// A value for a constant of any scalar type. It comes from a `bool`, a number or text.
///
/// A `bool` takes any number but 0 as true, and a number takes `true` as 1. An integer type takes
/// only the whole numbers in its range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// A truth value.
    Bool(bool),
    /// A whole number.
    Int(i128),
    /// Any number.
    Float(f64),
}

impl Value {
    /// Something that equal values, and only those, have in common.
    pub(crate) fn identity(self) -> (u8, u128) {
        match self {
            Self::Bool(truth) => (0, truth.into()),
            Self::Int(whole) => (0, whole.cast_unsigned()),
            Self::Float(real) => (1, real.to_bits().into()),
        }
    }

    /// The `scalar` with these bits.
    pub fn from_bits(bits: u64, scalar: Scalar) -> Self {
        match scalar {
            Scalar::Bool => Self::Bool(bits != 0),
            _ if scalar.is_float() => Self::Float(eval::to_f64(bits, scalar)),
            _ if scalar.is_signed() => Self::Int(eval::to_i64(bits, scalar).into()),
            _ => Self::Int(bits.into()),
        }
    }

    /// Its bits as a `scalar`, if that can hold it.
    pub fn to_bits(self, scalar: Scalar) -> Option<u64> {
        let (whole, real) = match self {
            Self::Bool(truth) => (Some(truth.into()), truth.into()),
            Self::Int(whole) => (Some(whole), whole as f64),
            Self::Float(real) => ((real.fract() == 0.0).then_some(real as i128), real),
        };
        if scalar == Scalar::Bool {
            Some((real != 0.0).into())
        } else if scalar.is_float() {
            let bits = eval::from_f64(real, scalar);
            (eval::to_f64(bits, scalar).is_finite() == real.is_finite()).then_some(bits)
        } else {
            let bits = eval::truncate(whole? as u64, scalar);
            (Self::from_bits(bits, scalar) == Self::Int(whole?)).then_some(bits)
        }
    }
}

macro_rules! conversions {
    ($($variant:ident: $($ty:ty)*;)*) => {$($(
        impl From<$ty> for Value {
            fn from(value: $ty) -> Self {
                Self::$variant(value as _)
            }
        }
    )*)*};
}

conversions! {
    Bool: bool;
    Int: i8 u8 i16 u16 i32 u32 i64 u64 isize usize;
    Float: f32 f64;
}

/// Takes `true`, `false` and decimal or hexadecimal numbers, with or without GLSL's suffixes.
impl FromStr for Value {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Ok(truth) = text.parse() {
            return Ok(Self::Bool(truth));
        }
        let (digits, sign) = match text.strip_prefix('-') {
            Some(digits) => (digits, -1),
            None => (text.strip_prefix('+').unwrap_or(text), 1),
        };
        let whole = digits.trim_end_matches(['u', 'U', 'l', 'L']);
        let whole = match whole.strip_prefix("0x").or(whole.strip_prefix("0X")) {
            Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16),
            None => whole.parse(),
        };
        let real =
            || text.parse().or(text.trim_end_matches(['f', 'F', 'l', 'L', 'h', 'H']).parse());
        (whole.map(|whole| Self::Int(sign * i128::from(whole))))
            .or_else(|_| real().map(Self::Float))
            .map_err(|_| "expected `true`, `false` or a number")
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(truth) => truth.fmt(f),
            Self::Int(whole) => whole.fmt(f),
            Self::Float(real) => fmt::Debug::fmt(real, f),
        }
    }
}
