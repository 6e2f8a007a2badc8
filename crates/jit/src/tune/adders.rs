//! Moves some sums to the multipliers, in a kernel that would wait for the adders.
//!
//! On AMD's processors two units add, compare and convert floats, and two others multiply them. A
//! multiply-add by 1 gives the very bits of a sum.

use raddle_ir::{Alu, Function, Op, Signature};
use raddle_opt::{Varying, rewrite};

/// With fewer instructions to move, the kernel waits for memory and not for them.
const WORTH_MOVING: usize = 4;

pub(crate) fn relieve_adders(function: &mut Function) {
    use Alu::*;
    let count = |function: &Function, test: &dyn Fn(Alu) -> bool| {
        let insts = function.blocks.values().flat_map(|data| &data.insts);
        insts.filter(|&&inst| matches!(function[inst].op, Op::Alu(alu) if test(alu))).count()
    };
    let sums = count(function, &|alu| matches!(alu, FAdd | FSub));
    let others = count(function, &|alu| {
        matches!(alu, FMin | FMax | SToF | FToS) || alu.signature() == Signature::CompareFloat
    });
    let products = count(function, &|alu| matches!(alu, FMul | Fma | FDiv));
    let moved = sums.min((sums + others).saturating_sub(products) / 2);
    // A loop waits for its own results, and a multiply-add takes longer to give one.
    if moved < WORTH_MOVING
        || !function.blocks[raddle_ir::Block::ENTRY].terminator.edges().is_empty()
    {
        return;
    }
    let (varying, mut seen) = (Varying::new(function), 0);
    rewrite(function, |b, inst| {
        let (Op::Alu(alu @ (FAdd | FSub)), &[x, y]) = (b.function[inst].op, b.function.args(inst))
        else {
            return None;
        };
        seen += 1;
        (seen * moved % sums < moved && varying.contains(inst)).then_some(())?;
        let sign = b.f32(if alu == FAdd { 1.0 } else { -1.0 });
        Some(b.alu(Fma, &[y, sign, x]))
    });
}
