//! Takes divisions by constants off the divider, where products round as the division does.
//!
//! Let `C` be the odd factor of the divisor. A tie between two floats has 25 bits and a dividend
//! only 24, so no quotient is a tie, and each is at least `2^-25 / C` of itself away from one. Any
//! estimate that is closer than that gives the right float when it is rounded.

use raddle_ir::kernel::{Kernel, Size};
use raddle_ir::{Alu, Builder, Op, Type, Value};
use raddle_opt::{Range, ranges, rewrite, simplify};

/// The other instructions that can run while the divider does one division.
const HIDDEN_BEHIND_DIVISION: usize = 10;

pub(crate) fn relieve_divider(kernel: &mut Kernel, size: Size) {
    let function = kernel.function();
    let insts = || function.blocks.values().flat_map(|data| &data.insts).copied();
    let mut divisions = insts().filter_map(|inst| function.match_alu::<2>(inst, Alu::FDiv));
    if !divisions.any(|[_, divisor]| function.literal(divisor).is_some()) {
        return;
    }
    let waits = insts().filter(|&it| matches!(function[it].op, Op::Alu(Alu::FDiv | Alu::Sqrt)));
    let waits = waits.count();
    let is_busy = waits > 1 && waits * HIDDEN_BEHIND_DIVISION >= insts().count();
    let ranges = ranges(kernel, Some(size));
    rewrite(kernel.function_mut(), |b, inst| {
        let [x, y] = b.function.match_alu(inst, Alu::FDiv)?;
        let divisor = b.function.literal_f32(y)?;
        with_long_reciprocal(b, x, ranges[x], divisor)
            .or_else(|| with_correction(b, x, divisor).filter(|_| is_busy))
    });
    simplify(kernel.function_mut());
}

/// Multiplies by a reciprocal of two floats, which leaves an error under `2^-45` (Brisebarre, Muller
/// and Raina, "Accelerating Correctly Rounded Floating-Point Division when the Divisor Is Known in
/// Advance", 2004). That needs quotients that stay clear of the subnormals.
fn with_long_reciprocal(
    b: &mut Builder<'_>,
    x: Value,
    range: Range,
    divisor: f32,
) -> Option<Value> {
    let magnitude = Some(f64::from(divisor.abs())).filter(|it| (1e-9..1e9).contains(it))?;
    let grain = Range::literal(Type::F32, divisor.to_bits().into()).grain;
    let odd_factor = magnitude / f64::from(grain).exp2();
    let least_quotient = f64::from(range.grain) - magnitude.log2();
    (odd_factor > 1.0 && odd_factor < f64::from(1 << 20) && least_quotient > -100.0)
        .then_some(())?;
    // Both parts get one sign, so that zeros and infinities keep theirs.
    let reciprocal = 1.0 / f64::from(divisor);
    let high = f64::from_bits(reciprocal.to_bits() >> 29 << 29);
    let [high, low] = [high, reciprocal - high].map(|part| b.f32(part as f32));
    let rest = b.alu(Alu::FMul, &[x, low]);
    Some(b.alu(Alu::Fma, &[x, high, rest]))
}

/// Corrects the product with the reciprocal by what it leaves over. With an integer divisor that is
/// exact even among the subnormals.
fn with_correction(b: &mut Builder<'_>, x: Value, divisor: f32) -> Option<Value> {
    (divisor % 2.0 == 1.0 && divisor < (1 << 17) as f32).then_some(())?;
    let [divisor, reciprocal, negated, greatest] =
        [divisor, 1.0 / divisor, -1.0 / divisor, f32::MAX].map(|it| b.f32(it));
    let (estimate, minus_x) = (b.alu(Alu::FMul, &[x, reciprocal]), b.alu(Alu::FNeg, &[x]));
    let excess = b.alu(Alu::Fma, &[estimate, divisor, minus_x]);
    // That of an infinity is NaN, which would spoil it.
    let excess = b.alu(Alu::FMin, &[excess, greatest]);
    Some(b.alu(Alu::Fma, &[excess, negated, estimate]))
}
