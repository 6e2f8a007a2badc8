//! The types of single numbers and truth values.

/// A number or a truth value.
///
/// The types from `BF16` on are the *compact floats* of machine learning. They can be stored,
/// converted and multiplied as matrices, but have no arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the other names are Rust's")]
pub enum Scalar {
    Bool = 1,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
    /// The upper half of an `f32`.
    BF16,
    /// A float with 4 bits of exponent and 3 of fraction. It has NaNs, but no infinities.
    E4M3,
    /// The upper half of an `f16`.
    E5M2,
    /// A finite float with 2 bits of exponent and 1 of fraction.
    E2M1,
    /// A finite float with 2 bits of exponent and 3 of fraction.
    E2M3,
    /// A finite float with 3 bits of exponent and 2 of fraction.
    E3M2,
    /// A power of 2, which scales a block of microscaled numbers.
    UE8M0,
    /// A signed byte that counts 64ths.
    MXInt8,
}

impl Scalar {
    /// Every scalar but the compact floats, in the order of declaration.
    pub const ALL: [Self; 12] = {
        use Scalar::*;
        [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64]
    };

    /// Those, followed by the compact floats.
    pub const WITH_COMPACT: [Self; 20] = {
        use Scalar::*;
        [
            Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64, BF16, E4M3, E5M2, E2M1,
            E2M3, E3M2, UE8M0, MXInt8,
        ]
    };

    /// The width in bits; 1 for `Bool`.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::E2M1 => 4,
            Self::E2M3 | Self::E3M2 => 6,
            Self::I8 | Self::U8 | Self::E4M3 | Self::E5M2 | Self::UE8M0 | Self::MXInt8 => 8,
            Self::I16 | Self::U16 | Self::F16 | Self::BF16 => 16,
            Self::I32 | Self::U32 | Self::F32 => 32,
            Self::I64 | Self::U64 | Self::F64 => 64,
        }
    }

    /// The integer type of this width and that sign. Any other type stays as it is.
    pub const fn with_sign(self, is_signed: bool) -> Self {
        if !self.is_int() || self.is_signed() == is_signed {
            return self;
        }
        Self::ALL[if is_signed { self as usize - 2 } else { self as usize }]
    }

    /// Whether this is a floating-point type, compact or not.
    pub const fn is_float(self) -> bool {
        self as u8 >= Self::F16 as u8
    }

    /// Whether this is a compact float.
    pub const fn is_compact(self) -> bool {
        self as u8 >= Self::BF16 as u8
    }

    /// Whether this is one of the compact floats that SPIR-V converts from, but never to.
    pub const fn is_microscaled(self) -> bool {
        self as u8 >= Self::E2M1 as u8
    }

    /// Whether this is an integer type, signed or not.
    pub const fn is_int(self) -> bool {
        !self.is_float() && !matches!(self, Self::Bool)
    }

    /// Whether this is a signed integer type.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }
}
