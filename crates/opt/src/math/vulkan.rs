//! Gives a Vulkan device the arithmetic of the IR where its own instructions promise less.

use raddle_ir::{Alu, Flags, Function, Op, Type};

use super::handle::{F32, Handle, I32};
use super::{MathTarget, expand};

/// Below this, the terms of a correction could be flushed to zero.
const SMALLEST_CORRECTED: f32 = 1e-28;

/// Replaces the operations that SPIR-V lacks, corrects division and square root unless the device
/// rounds them correctly, and marks all float arithmetic precise so that no driver reorders it.
pub(crate) fn legalize(function: &mut Function, ieee_division: bool) {
    expand(function, MathTarget::Vulkan { ieee_division }, |op, x, y| {
        let Op::Alu(alu) = op else { return None };
        Some(match alu {
            Alu::FMin => y.unless(x.lt(y), x).value,
            Alu::FMax => y.unless(x.gt(y), x).value,
            Alu::FToSSat => saturate(x).value,
            Alu::FDiv if !ieee_division => divide(x, y).value,
            Alu::Sqrt if !ieee_division => sqrt(x).value,
            _ => return None,
        })
    });
    for value in function.values() {
        let is_arithmetic = matches!(
            function[value].op,
            Op::Alu(Alu::FAdd | Alu::FSub | Alu::FMul | Alu::FDiv | Alu::FNeg | Alu::Fma)
        );
        let is_precise = is_arithmetic && function[value].ty == Type::F32;
        function[value].flags = if is_precise { Flags::PRECISE } else { Flags::NONE };
    }
}

fn saturate(x: F32<'_>) -> I32<'_> {
    let limit = -(i32::MIN as f32);
    let converted: I32<'_> = x.constant(0.0).unless(x.abs().lt(limit), x).unary(Alu::FToS);
    converted.unless(x.gt(limit.next_down()), i32::MAX).unless(x.lt(-limit.next_down()), i32::MIN)
}

/// One Newton step with an exact residual makes a quotient that is a float exact.
fn divide<'a>(a: F32<'a>, b: F32<'a>) -> F32<'a> {
    let quotient = a / b;
    corrected(quotient, residual(a, quotient, b) / b, a)
}

fn sqrt(x: F32<'_>) -> F32<'_> {
    let root = x.sqrt();
    corrected(root, residual(x, root, root) / (root + root), x).unless(x.lt(0.0), f32::NAN)
}

fn corrected<'a>(estimate: F32<'a>, correction: F32<'a>, operand: F32<'a>) -> F32<'a> {
    let is_sound = correction.abs().lt(estimate.abs()) & operand.abs().gt(SMALLEST_CORRECTED);
    estimate.unless(is_sound, estimate + correction)
}

/// `target - a * b` for a product close to `target`, from halves whose products are exact (Dekker).
fn residual<'a>(target: F32<'a>, a: F32<'a>, b: F32<'a>) -> F32<'a> {
    let [(a_high, a_low), (b_high, b_low)] = [a, b].map(|x| {
        let high = (x.bits() & !0xfff).as_float();
        (high, x - high)
    });
    target - a_high * b_high - a_high * b_low - a_low * b_high - a_low * b_low
}
