//! The arithmetic of the IR. The interpreter and the constant folder both compute with it, and the
//! JIT is tested against it.
//!
//! Scalars are bit patterns, zero-extended to 64 bits. Floats follow IEEE 754, round to nearest
//! even and keep subnormals; a NaN's sign and payload are not defined. Where the IR leaves a result
//! undefined, some value is returned.

mod compact;

use half::f16;

use crate::{Alu, Scalar, Signature};

/// The result of `alu`. `operand` is the type of its first operand; unused operands are ignored.
#[inline]
pub fn alu(alu: Alu, result: Scalar, operand: Scalar, operands: [u64; 3]) -> u64 {
    inline_alu(alu, result, operand, operands)
}

/// [`alu`] for a caller whose operation and types are constants, so that it shrinks to that one case.
#[inline(always)]
pub fn inline_alu(alu: Alu, result: Scalar, operand: Scalar, [a, b, c]: [u64; 3]) -> u64 {
    match alu.signature() {
        Signature::Float(_) => float_arithmetic(alu, result, [a, b, c]),
        Signature::Int(_) | Signature::Shift | Signature::Bool(_) => {
            truncate(integer_arithmetic(alu, result, a, b), result)
        }
        Signature::CompareInt | Signature::CompareFloat => compare(alu, operand, a, b).into(),
        Signature::Select => [c, b][(a & 1) as usize],
        _ => truncate(convert(alu, result, operand, a), result),
    }
}

/// The float of type `ty` with these bits.
#[inline]
pub fn to_f64(bits: u64, ty: Scalar) -> f64 {
    match ty {
        Scalar::F16 => f16::from_bits(bits as u16).to_f64(),
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        _ if ty.is_compact() => compact::to_f64(bits, ty),
        _ => f64::from_bits(bits),
    }
}

/// The bits of the float of type `ty` that is nearest to `value`.
#[inline]
pub fn from_f64(value: f64, ty: Scalar) -> u64 {
    match ty {
        Scalar::F16 => {
            // Rounding to the spacing of halves first keeps the way through `f32` exact.
            let spacing = exponent(value).clamp(-14.0, 16.0).exp2() / 1024.0;
            f16::from_f32(((value / spacing).round_ties_even() * spacing) as f32).to_bits().into()
        }
        Scalar::F32 => (value as f32).to_bits().into(),
        _ if ty.is_compact() => compact::from_f64(value, ty),
        _ => value.to_bits(),
    }
}

/// The integer of type `ty` with these bits, read as signed.
#[inline]
pub fn to_i64(bits: u64, ty: Scalar) -> i64 {
    let unused = 64 - ty.bits();
    (bits << unused).cast_signed() >> unused
}

/// As many of the low bits as `ty` holds.
#[inline]
pub fn truncate(bits: u64, ty: Scalar) -> u64 {
    bits & u64::MAX >> (64 - ty.bits())
}

/// Computes in `f64`, which for all but `fma` has enough bits to round narrower types correctly.
#[inline(always)]
fn float_arithmetic(alu: Alu, ty: Scalar, bits: [u64; 3]) -> u64 {
    let a = to_f64(bits[0], ty);
    let b = to_f64(bits[1], ty);
    let sign = 1 << (ty.bits() - 1);
    let value = match alu {
        Alu::FAdd => a + b,
        Alu::FSub => a - b,
        Alu::FMul => a * b,
        Alu::FDiv => a / b,
        Alu::FNeg => return bits[0] ^ sign,
        Alu::FAbs => return bits[0] & !sign,
        // `mul_add` would call the C library's function, which in MinGW rounds twice.
        Alu::Fma if ty == Scalar::F32 => {
            libm::fmaf(a as f32, b as f32, f32::from_bits(bits[2] as u32)).into()
        }
        Alu::Fma => libm::fma(a, b, to_f64(bits[2], ty)),
        Alu::Sqrt => a.sqrt(),
        Alu::Floor => a.floor(),
        Alu::Ceil => a.ceil(),
        Alu::Trunc => a.trunc(),
        Alu::RoundEven => a.round_ties_even(),
        Alu::FMin => return if a < b { bits[0] } else { bits[1] },
        Alu::FMax => return if a > b { bits[0] } else { bits[1] },
        Alu::Exponent => exponent(a),
        Alu::Mantissa if a == 0.0 || a.is_infinite() => 1.0,
        Alu::Mantissa => {
            let mantissa = a.abs() / power_of_two(exponent(a));
            if mantissa < 1.5 { mantissa } else { mantissa / 2.0 }
        }
        Alu::Scale if b.is_nan() => b,
        Alu::Scale => a * power_of_two(b),
        _ => unreachable!("{alu:?} is not float arithmetic"),
    };
    from_f64(value, ty)
}

fn exponent(value: f64) -> f64 {
    match value.abs() {
        0.0 => f64::NEG_INFINITY,
        magnitude if magnitude.is_finite() => (magnitude.to_bits() >> 52) as f64 - 1023.0,
        other => other,
    }
}

fn power_of_two(exponent: f64) -> f64 {
    f64::from_bits(((exponent.clamp(-1022.0, 1023.0) + 1023.0) as u64) << 52)
}

#[inline(always)]
fn integer_arithmetic(alu: Alu, ty: Scalar, a: u64, b: u64) -> u64 {
    let signed_a = to_i64(a, ty);
    let signed_b = to_i64(b, ty);
    let count = b as u32 % ty.bits();
    match alu {
        Alu::IAdd => a.wrapping_add(b),
        Alu::ISub => a.wrapping_sub(b),
        Alu::IMul => a.wrapping_mul(b),
        Alu::UMulHigh => ((u128::from(a) * u128::from(b)) >> ty.bits()) as u64,
        Alu::INeg => a.wrapping_neg(),
        Alu::SAbs => signed_a.unsigned_abs(),
        Alu::SDiv => signed_a.checked_div(signed_b).unwrap_or(signed_a).cast_unsigned(),
        Alu::UDiv => a.checked_div(b).unwrap_or(0),
        Alu::SRem => signed_a.checked_rem(signed_b).unwrap_or(0).cast_unsigned(),
        Alu::SMod => match signed_a.checked_rem(signed_b).unwrap_or(0) {
            rest if rest != 0 && (rest < 0) != (signed_b < 0) => (rest + signed_b).cast_unsigned(),
            rest => rest.cast_unsigned(),
        },
        Alu::UMod => a.checked_rem(b).unwrap_or(0),
        Alu::SMin => signed_a.min(signed_b).cast_unsigned(),
        Alu::SMax => signed_a.max(signed_b).cast_unsigned(),
        Alu::UMin => a.min(b),
        Alu::UMax => a.max(b),
        Alu::USubSat => a.saturating_sub(b),
        Alu::BitAnd | Alu::And => a & b,
        Alu::BitOr | Alu::Or => a | b,
        Alu::BitXor | Alu::Xor => a ^ b,
        Alu::Xnor => !(a ^ b),
        Alu::BitNot | Alu::Not => !a,
        Alu::Shl => a << count,
        Alu::UShr => a >> count,
        Alu::SShr => (signed_a >> count).cast_unsigned(),
        _ => unreachable!("{alu:?} is not integer arithmetic"),
    }
}

#[inline(always)]
fn compare(alu: Alu, ty: Scalar, a: u64, b: u64) -> bool {
    match alu {
        Alu::IEq => a == b,
        Alu::INe => a != b,
        Alu::SLt => to_i64(a, ty) < to_i64(b, ty),
        Alu::SLe => to_i64(a, ty) <= to_i64(b, ty),
        Alu::SGt => to_i64(a, ty) > to_i64(b, ty),
        Alu::SGe => to_i64(a, ty) >= to_i64(b, ty),
        Alu::ULt => a < b,
        Alu::ULe => a <= b,
        Alu::UGt => a > b,
        Alu::UGe => a >= b,
        Alu::FEq => to_f64(a, ty) == to_f64(b, ty),
        Alu::FNe => to_f64(a, ty) != to_f64(b, ty),
        Alu::FLt => to_f64(a, ty) < to_f64(b, ty),
        Alu::FLe => to_f64(a, ty) <= to_f64(b, ty),
        Alu::FGt => to_f64(a, ty) > to_f64(b, ty),
        Alu::FGe => to_f64(a, ty) >= to_f64(b, ty),
        _ => unreachable!("{alu:?} is not a comparison"),
    }
}

#[inline(always)]
fn convert(alu: Alu, to: Scalar, from: Scalar, a: u64) -> u64 {
    match alu {
        Alu::FToS | Alu::FToSSat => {
            let limit = i64::MAX >> (64 - to.bits());
            (to_f64(a, from) as i64).clamp(!limit, limit).cast_unsigned()
        }
        Alu::FToU => (to_f64(a, from) as u64).min(truncate(u64::MAX, to)),
        // A 64-bit integer would be rounded twice on its way through `f64`.
        Alu::SToF if to == Scalar::F32 => (to_i64(a, from) as f32).to_bits().into(),
        Alu::UToF if to == Scalar::F32 => (a as f32).to_bits().into(),
        Alu::SToF | Alu::UToF if to == Scalar::BF16 && from.bits() == 64 => {
            from_f64(compact::rounded_to_odd(a, alu == Alu::SToF), to)
        }
        Alu::SToF => from_f64(to_i64(a, from) as f64, to),
        Alu::UToF => from_f64(a as f64, to),
        Alu::FToHalf => from_f64(to_f64(a, from), Scalar::F16),
        Alu::HalfToF => from_f64(to_f64(a, Scalar::F16), to),
        Alu::FConvert => from_f64(to_f64(a, from), to),
        Alu::SConvert => to_i64(a, from).cast_unsigned(),
        Alu::UConvert | Alu::Bitcast => a,
        _ => unreachable!("{alu:?} is not a conversion"),
    }
}
