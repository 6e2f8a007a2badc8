//! How the channels of a texel are decoded and encoded. GLSL's packing functions do the same.

use raddle_ir::Alu;
use raddle_ir::Scalar::{self, *};
use raddle_ir::dispatch::Channel::{self, *};

use crate::number::Number;

/// The type of a channel in memory.
pub(super) fn stored_as(channel: Channel) -> Scalar {
    match channel {
        Unorm8 | Uint8 => U8,
        Snorm8 | Sint8 => I8,
        Unorm16 | Uint16 => U16,
        Snorm16 | Sint16 => I16,
        Float16 => F16,
        Uint32 => U32,
        Sint32 => I32,
        Float32 => F32,
    }
}

/// The integer that stands for 1 in a normalized channel.
fn unit(channel: Channel) -> Option<i32> {
    match channel {
        Unorm8 => Some(u8::MAX.into()),
        Snorm8 => Some(i8::MAX.into()),
        Unorm16 => Some(u16::MAX.into()),
        Snorm16 => Some(i16::MAX.into()),
        _ => None,
    }
}

/// The `f32` or the integer word that a shader sees for a stored channel.
pub(super) fn decode(channel: Channel, stored: Number<'_>) -> Number<'_> {
    normalize(channel, widen(channel, stored))
}

/// The first step of [`decode`]. The second is linear, so a filter can come between them.
pub(super) fn widen(channel: Channel, stored: Number<'_>) -> Number<'_> {
    match unit(channel) {
        Some(unit) if stored.scalar.is_signed() => stored.to(I32).max(-unit).to(F32),
        _ if channel.is_float() => stored.to(F32),
        _ => stored.to(I32),
    }
}

/// The second step of [`decode`].
pub(super) fn normalize(channel: Channel, wide: Number<'_>) -> Number<'_> {
    let Some(unit) = unit(channel) else { return wide };
    // With a reciprocal of twice the digits, each code gives what a division would.
    let reciprocal = f64::from(unit).recip();
    let leading = f64::from(reciprocal as f32);
    wide.mul_add(leading, wide * (reciprocal - leading))
}

/// The stored channel for an `f32` or an integer word.
pub(super) fn encode(channel: Channel, value: Number<'_>) -> Number<'_> {
    let scalar = stored_as(channel);
    let Some(unit) = unit(channel) else { return value.to(scalar) };
    // A NaN gives 0, which the unsigned clamp sees to, and otherwise the saturating conversion.
    let clamped = match scalar.is_signed() {
        true => value.constant(1.0).min(value.constant(-1.0).max(value)),
        false => value.clamp(0.0, 1.0),
    };
    let code = (clamped * f64::from(unit)).unary(Alu::RoundEven).to(I32);
    if scalar.is_signed() { code.to(scalar) } else { code.retyped(scalar) }
}
