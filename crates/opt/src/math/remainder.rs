//! The exact remainder, as long division.

use raddle_ir::{Alu, Edge, Type};

use super::handle::{F32, Handle, I32};
use crate::Range;

/// The bits of the quotient that one step in floats finds.
const STEP_BITS: i32 = 22;

/// Emits `a % b`, which has the sign of `a`.
pub(super) fn remainder<'a>(a: F32<'a>, b: F32<'a>, a_range: Range, b_range: Range) -> F32<'a> {
    let (dividend, divisor) = (a.abs(), b.abs());
    let rest = match b.literal().map(f32::abs) {
        // Dividing by a power of 2 is exact, so one step is enough.
        Some(power) if (1.0..1e37).contains(&power) && power.to_bits() << 9 == 0 => {
            (dividend * (1.0 / power)).trunc().mul_add(-power, dividend)
        }
        _ if a.emitter.target.fuses() => {
            let least = b_range.lo.max(-b_range.hi).max(f64::from(b_range.grain).exp2());
            let quotient_bits = (a_range.magnitude().min(f32::MAX.into()) / least).log2();
            in_floats(dividend, divisor, (quotient_bits / f64::from(STEP_BITS)).ceil() as usize)
        }
        _ => in_integers(dividend, divisor),
    };
    rest.unless(dividend.lt(divisor), dividend).copysign(a)
}

/// Long division in floats. Each step subtracts a multiple of the divisor times a power of 2, which a
/// fused multiply-add does exactly. A quotient may be rounded up, so the rest may end slightly negative.
fn in_floats<'a>(dividend: F32<'a>, divisor: F32<'a>, steps: usize) -> F32<'a> {
    let ladder = std::iter::successors(Some(divisor), |&unit| {
        let larger = unit * (1 << STEP_BITS) as f32;
        Some(unit.unless(larger.lt(f32::INFINITY), larger))
    });
    let units: Vec<_> = ladder.take(steps.max(1)).collect();
    let step = |rest: F32<'a>, &unit: &F32<'a>| (-(rest / unit).trunc()).mul_add(unit, rest);
    let mut rest = units[1..].iter().rfold(dividend, step);
    if steps > 2 {
        // The early steps seldom do anything. As the arm of a select, the JIT can skip them.
        rest = rest.unless(dividend.lt(units[1]), dividend);
    }
    rest = step(rest, &divisor);
    rest.unless(rest.lt(0.0), rest + divisor)
}

/// Long division of the mantissas, for a target without a fused multiply-add. A loop takes 8 bits at a
/// time off the difference of the exponents.
fn in_integers<'a>(dividend: F32<'a>, divisor: F32<'a>) -> F32<'a> {
    let unpack = |x: F32<'a>| {
        let exponent = (x.bits() >> 23).max(1);
        (x.bits() - ((exponent - 1) << 23), exponent)
    };
    let (numerator, high) = unpack(dividend);
    let (denominator, low) = unpack(divisor);
    let emitter = dividend.emitter;
    let distance = (high - low).max(0);
    let modulus = denominator.max(1);

    let mut b = emitter.builder.borrow_mut();
    let body = b.function.add_block();
    let done = b.function.add_block();
    let [rest, left] = [(); 2].map(|()| I32::new(emitter, b.function.add_param(body, Type::I32)));
    b.jump(Edge::new(body, &[numerator.value, distance.value]));
    b.block = body;
    drop(b);

    // A constant step lets range analysis bound the trips.
    let rest = unsigned_remainder(rest << left.min(8), modulus);
    let left = left - 8;
    let more = left.gt(0);

    let mut b = emitter.builder.borrow_mut();
    b.branch(more.value, Edge::new(body, &[rest.value, left.value]), done);
    b.block = done;
    drop(b);

    let rest = rest.unary::<F32<'_>>(Alu::SToF) * (1.0 / (1 << 23) as f32) * (low << 23).as_float();
    rest.unless(!(dividend.lt(f32::INFINITY) & divisor.gt(0.0)), f32::NAN)
}

/// The remainder of two integers that are read as unsigned. SPIR-V wants unsigned types for that.
fn unsigned_remainder<'a>(a: I32<'a>, b: I32<'a>) -> I32<'a> {
    let mut builder = a.emitter.builder.borrow_mut();
    let operands = [a, b].map(|operand| builder.convert(Alu::Bitcast, Type::U32, operand.value));
    let rest = builder.alu(Alu::UMod, &operands);
    I32::new(a.emitter, builder.convert(Alu::Bitcast, Type::I32, rest))
}
