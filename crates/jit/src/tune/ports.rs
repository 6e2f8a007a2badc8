//! `balance-ports`: turns some float additions into multiply-adds, so that they run on the multipliers.
//!
//! AMD's processors have two ports that add, compare and convert floats, and two others that multiply
//! them. A kernel that mostly adds leaves the multipliers idle. `a + b` and `fma(b, 1, a)` give the
//! same bits, so this pass rewrites as many additions as it takes to load both pairs evenly.

use raddle_ir::{Alu, Block, Function, Op, Signature};
use raddle_opt::{Varying, rewrite};

/// The fewest additions that are worth moving. A kernel with fewer to move is so short that memory
/// limits it, and not the adders. This is an estimate.
const MIN_MOVED: usize = 4;

/// Moves additions and subtractions to the multipliers, in a kernel that is a single block.
pub(crate) fn balance_ports(function: &mut Function) {
    use Alu::*;
    // A loop is limited by latency, and a multiply-add has a longer one than an addition.
    if !function.blocks[Block::ENTRY].terminator.edges().is_empty() {
        return;
    }

    // Count the work of each pair of ports. Moving half of the difference makes it even.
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
    if moved < MIN_MOVED {
        return;
    }

    // Rewrite `moved` of the `sums`, evenly spaced through the code.
    let varying = Varying::new(function);
    let mut seen = 0;
    rewrite(function, |b, inst| {
        let (Op::Alu(alu @ (FAdd | FSub)), &[x, y]) = (b.function[inst].op, b.function.args(inst))
        else {
            return None;
        };
        seen += 1;
        let is_chosen = seen * moved % sums < moved;
        if !is_chosen || !varying.contains(inst) {
            return None;
        }
        let sign = b.f32(if alu == FAdd { 1.0 } else { -1.0 });
        Some(b.alu(Fma, &[y, sign, x]))
    });
}
