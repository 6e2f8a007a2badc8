//! Numeric literals, written so that the assembler gives back the same bits.

use raddle_ir::spirv::{FPEncoding as Encoding, Op};
use rspirv::dr::Instruction;
use rspirv::dr::Operand::{FPEncoding, LiteralBit32};

/// A scalar type, by its width in bits.
#[derive(Clone, Copy)]
pub(super) enum Number {
    Signed(u32),
    Unsigned(u32),
    Float(u32),
    /// A compact float, by its name and the bits of its exponent and its fraction.
    Compact(&'static str, u32, u32),
}

impl Number {
    pub(super) fn declared_by(inst: &Instruction) -> Option<Self> {
        match (inst.class.opcode, &inst.operands[..]) {
            (Op::TypeInt, &[LiteralBit32(width), LiteralBit32(0)]) => Some(Self::Unsigned(width)),
            (Op::TypeInt, &[LiteralBit32(width @ 1..=64), _]) => Some(Self::Signed(width)),
            (Op::TypeFloat, &[LiteralBit32(width @ (16 | 32 | 64))]) => Some(Self::Float(width)),
            (Op::TypeFloat, &[_, FPEncoding(encoding)]) => Some(match encoding {
                Encoding::BFloat16KHR => Self::Compact("bfloat16", 8, 7),
                Encoding::Float8E4M3EXT => Self::Compact("fp8e4m3", 4, 3),
                Encoding::Float8E5M2EXT => Self::Compact("fp8e5m2", 5, 2),
            }),
            _ => None,
        }
    }

    /// The type's name in C.
    pub(super) fn name(self) -> String {
        match self {
            Self::Signed(8) => "char",
            Self::Signed(16) => "short",
            Self::Signed(64) => "long",
            Self::Signed(_) => "int",
            Self::Unsigned(width) => return format!("u{}", Self::Signed(width).name()),
            Self::Float(16) => "half",
            Self::Float(64) => "double",
            Self::Float(_) => "float",
            Self::Compact(name, ..) => name,
        }
        .into()
    }

    pub(super) fn text(self, bits: u64) -> String {
        let single = f32::from_bits(bits as u32);
        let double = f64::from_bits(bits);
        // Rust's debug form has the fewest digits that give the same float.
        let decimal = |text: String| text.trim_end_matches(".0").to_string();
        match self {
            Self::Unsigned(_) => bits.to_string(),
            Self::Signed(width) => {
                ((bits << (64 - width)).cast_signed() >> (64 - width)).to_string()
            }
            Self::Float(32) if single.is_normal() || single == 0.0 => {
                decimal(format!("{single:?}"))
            }
            Self::Float(64) if double.is_normal() || double == 0.0 => {
                decimal(format!("{double:?}"))
            }
            Self::Float(16) => hexadecimal(bits, 5, 10),
            Self::Float(32) => hexadecimal(bits, 8, 23),
            Self::Float(_) => hexadecimal(bits, 11, 52),
            Self::Compact(_, exponent, fraction) => hexadecimal(bits, exponent, fraction),
        }
    }
}

/// A float as in `0x1.8p+0`. The assembler reads the exponent above the greatest finite one as an
/// infinity or a NaN, so this form holds any bits.
fn hexadecimal(bits: u64, exponent_bits: u32, fraction_bits: u32) -> String {
    let sign = if bits >> (exponent_bits + fraction_bits) & 1 == 1 { "-" } else { "" };
    let fraction_mask = (1 << fraction_bits) - 1;
    let biased = (bits >> fraction_bits) as i32 & ((1 << exponent_bits) - 1);
    let mut exponent = biased - ((1 << (exponent_bits - 1)) - 1);
    let mut fraction = bits & fraction_mask;
    if biased == 0 {
        let Some(top) = fraction.checked_ilog2() else { return format!("{sign}0x0p+0") };
        // A subnormal is shifted until its first set bit stands before the point.
        exponent -= (fraction_bits - top - 1).cast_signed();
        fraction = fraction << (fraction_bits - top) & fraction_mask;
    }
    let digits = format!(".{:016x}", fraction << (64 - fraction_bits));
    format!("{sign}0x1{}p{exponent:+}", digits.trim_end_matches('0').trim_end_matches('.'))
}
