//! Spells out the rounding of conversions from 32 to 16 bits that have an `FPRoundingMode`.
//!
//! The number is first rounded, in 32 bits, to one that a half holds exactly. Then it no longer
//! matters how the device converts it.

use raddle_ir::spirv::{Decoration, FPRoundingMode};
use raddle_ir::{Alu, Builder, Function, Op, Scalar, Type, Value};

use crate::rewrite;

/// The position of an `f32`'s exponent in its bits.
const SHIFT: u32 = 23;
/// The bias of an `f32`'s exponent.
const BIAS: u32 = 127;
/// The biased `f32` exponent of the least normal half.
const LEAST_HALF_EXPONENT: u32 = BIAS - 14;
/// The bits of a half's fraction.
const HALF_FRACTION_BITS: u32 = 10;

/// Expands the two modes that Vulkan allows, toward zero and to nearest.
pub fn expand_rounding_modes(function: &mut Function) {
    if function
        .value_annotations
        .values()
        .all(|annotations| annotations.get(Decoration::FPRoundingMode).is_none())
    {
        return;
    }
    rewrite(function, |b, inst| {
        let [x] = b.function.match_alu(inst, Alu::FConvert)?;
        let types = [x, inst].map(|value| b.function[value].ty.component());
        let annotations = b.function.value_annotations.get_mut(&inst)?;
        let mode = FPRoundingMode::from_u32(annotations.word(Decoration::FPRoundingMode)?)?;
        if types == [Some(Scalar::F32), Some(Scalar::F16)]
            && matches!(mode, FPRoundingMode::RTZ | FPRoundingMode::RTE)
        {
            annotations
                .decorations
                .retain(|decoration| decoration.kind != Decoration::FPRoundingMode);
            b.function.args_mut(inst)[0] = round_to_half(b, x, mode == FPRoundingMode::RTZ);
        }
        None
    });
}

/// Emits `x` rounded to a value that a half holds, but still as an `f32`.
fn round_to_half(b: &mut Builder<'_>, x: Value, is_toward_zero: bool) -> Value {
    let floats = b.function[x].ty;
    let words = floats.with_component(Scalar::U32);
    let [mask, least, digits, bias] = [0xFF, LEAST_HALF_EXPONENT, HALF_FRACTION_BITS, 2 * BIAS]
        .map(|exponent| splat(b, words, exponent << SHIFT));

    // The step from one half to the next is a power of two, so scaling by it is exact.
    let bits = b.convert(Alu::Bitcast, words, x);
    let exponent = b.alu(Alu::BitAnd, &[bits, mask]);
    let exponent = b.alu(Alu::UMax, &[exponent, least]);
    let step = b.alu(Alu::ISub, &[exponent, digits]);
    let inverse = b.alu(Alu::ISub, &[bias, step]);
    let [step, inverse] = [step, inverse].map(|word| b.convert(Alu::Bitcast, floats, word));
    let steps = b.alu(Alu::FMul, &[x, inverse]);
    let steps = b.alu(if is_toward_zero { Alu::Trunc } else { Alu::RoundEven }, &[steps]);
    let rounded = b.alu(Alu::FMul, &[steps, step]);

    // A finite number that is too large becomes the largest half, or infinity, with its sign.
    let (first, result) =
        if is_toward_zero { (65536f32, 65504f32) } else { (65520.0, f32::INFINITY) };
    let [first, result, infinity, sign] =
        [first, result, f32::INFINITY, -0.0].map(|float| splat(b, words, float.to_bits()));
    let sign = b.alu(Alu::BitAnd, &[bits, sign]);
    let magnitude = b.alu(Alu::BitXor, &[bits, sign]);
    let is_large = b.alu(Alu::UGe, &[magnitude, first]);
    let is_finite = b.alu(Alu::ULt, &[magnitude, infinity]);
    let overflows = b.alu(Alu::And, &[is_large, is_finite]);
    let result = b.alu(Alu::BitOr, &[sign, result]);
    let result = b.convert(Alu::Bitcast, floats, result);
    b.select(overflows, result, rounded)
}

fn splat(b: &mut Builder<'_>, ty: Type, word: u32) -> Value {
    match (b.u32(word), ty.rows()) {
        (scalar, 1) => scalar,
        (scalar, rows) => b.inst(Op::Construct, ty, &[scalar; 4][..rows as usize]),
    }
}
