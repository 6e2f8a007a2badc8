//! Finds how small each float must be for its exact value not to matter.
//!
//! `1 + v` is 1 for every `v` below `2^-25`. So in `1 + (x / 3) * (x / 3)`, a quotient below `2^-13` may be
//! replaced by any other such number of the same sign. The bounds flow backward from such uses.

use raddle_ir::cfg::Cfg;
use raddle_ir::entity::Table;
use raddle_ir::{Alu, Function, Op, Value};
use raddle_opt::Range;

/// A term is lost in a sum with one that is this many times as large: half of the last place below a
/// power of 2, and a factor of 2 to spare.
const ABSORBING_RATIO: f64 = (1 << 26) as f64;

/// For each float, a magnitude up to which all values of one sign give the kernel the same results. It is 0
/// where nothing is known.
pub(super) fn negligible_magnitudes(
    function: &Function,
    ranges: &Table<Value, Range>,
) -> Table<Value, f64> {
    // Any bound that is far above the subnormals will do, and this one keeps products finite.
    let mut bounds = Table::filled(function.value_count(), 1.0);
    for value in function.blocks.values().flat_map(|data| data.terminator.uses()) {
        bounds[value] = 0.0;
    }
    let order = Cfg::new(function).order;
    for &inst in order.iter().flat_map(|&block| &function.blocks[block].insts).rev() {
        let args = function.args(inst);
        for (position, &arg) in args.iter().enumerate() {
            let bound = match function[inst].op {
                Op::Alu(alu) => operand_bound(alu, args, position, bounds[inst], ranges),
                _ => 0.0,
            };
            bounds[arg] = bound.min(bounds[arg]);
        }
    }
    bounds
}

/// The bound that an operation allows its operand at `position`, if its own `result` has that bound.
fn operand_bound(
    alu: Alu,
    args: &[Value],
    position: usize,
    result: f64,
    ranges: &Table<Value, Range>,
) -> f64 {
    let least = |value: Value| ranges[value].lo.max(-ranges[value].hi).clamp(0.0, 1.0);
    let other = args[usize::from(position == 0 && args.len() > 1)];
    // Halving leaves room for the rounding of the product.
    let factor = |product: f64| match args[0] == args[1] {
        true => (product / 2.0).sqrt(),
        false => product / 2.0 / ranges[other].magnitude().max(1.0),
    };
    match (alu, position) {
        (Alu::FAdd | Alu::FSub, _) => least(other) / ABSORBING_RATIO,
        (Alu::FMul, _) => factor(result),
        (Alu::Fma, 0 | 1) => factor(least(args[2]) / ABSORBING_RATIO),
        (Alu::FDiv, 0) => result / 2.0 * least(other).min(1.0),
        (Alu::FNeg | Alu::FAbs | Alu::Select, _) => result,
        (Alu::FMin | Alu::FMax, _) => result.min(least(other) / 2.0),
        (Alu::FLt | Alu::FLe | Alu::FGt | Alu::FGe, _) => least(other) / 2.0,
        _ => 0.0,
    }
}
