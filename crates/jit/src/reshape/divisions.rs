//! Takes divisions by odd integers off the divider, in a kernel that would wait for it.
//!
//! The product with the reciprocal is within two places of the quotient. With an integer divisor,
//! what that leaves over is exact even among the subnormals, and one correction by it is off by far
//! less than the distance of an odd divisor's quotient from any tie. So it rounds as division does.

use raddle_ir::{Alu, Function, Op, Value};
use raddle_opt::{rewrite, simplify};

/// The other instructions that can run while the divider does one division.
const HIDDEN_BEHIND_DIVISION: usize = 10;

pub(crate) fn relieve_divider(function: &mut Function) {
    let insts = || function.blocks.values().flat_map(|data| &data.insts);
    let divisions = insts()
        .filter(|&&inst| matches!(function[inst].op, Op::Alu(Alu::FDiv | Alu::Sqrt)))
        .count();
    if divisions < 2 || divisions * HIDDEN_BEHIND_DIVISION < insts().count() {
        return;
    }
    rewrite(function, |b, inst| {
        let [x, y]: [Value; 2] = b.function.match_alu(inst, Alu::FDiv)?;
        let divisor =
            b.function.literal_f32(y).filter(|&it| it % 2.0 == 1.0 && it < (1 << 17) as f32)?;
        let [reciprocal, negated, greatest] =
            [1.0 / divisor, -1.0 / divisor, f32::MAX].map(|it| b.f32(it));
        let (estimate, minus_x) = (b.alu(Alu::FMul, &[x, reciprocal]), b.alu(Alu::FNeg, &[x]));
        let excess = b.alu(Alu::Fma, &[estimate, y, minus_x]);
        // That of an infinity is NaN, which would spoil it.
        let excess = b.alu(Alu::FMin, &[excess, greatest]);
        Some(b.alu(Alu::Fma, &[excess, negated, estimate]))
    });
    simplify(function);
}
