//! `saturate`: computes clamped sums and absolute differences with saturating subtraction.
//!
//! The difference of two bytes needs 16-bit lanes, even if it is then clamped to a byte again. These
//! forms stay in the lanes of their operands. `a -| b` is the unsigned difference that stops at 0.
//!
//! ```text
//! max(x - y, 0)        =>    x -| y
//! abs(x - y)           =>    max(x -| y, y -| x)
//! min(x + y, limit)    =>    limit - ((limit - y) -| x)
//! ```

use raddle_ir::entity::Table;
use raddle_ir::kernel::{Kernel, Size};
use raddle_ir::{Alu, Builder, Value};
use raddle_opt::{Range, ranges, rewrite, simplify};

use crate::lane::Lane;

/// Applies the rewrites above wherever they allow narrower lanes.
pub(crate) fn saturate(kernel: &mut Kernel, size: Size) {
    let ranges = ranges(kernel, Some(size));
    let mut changed = false;
    rewrite(kernel.function_mut(), |b, inst| {
        let cheaper = saturating_form(b, inst, &ranges);
        changed |= cheaper.is_some();
        cheaper
    });
    if changed {
        simplify(kernel.function_mut());
    }
}

/// Emits the saturating form of `inst`, if it has one.
fn saturating_form(
    b: &mut Builder<'_>,
    inst: Value,
    ranges: &Table<Value, Range>,
) -> Option<Value> {
    // Match a clamp or an absolute value around a sum or a difference.
    let function = &*b.function;
    let (sum, outer) = [Alu::SMax, Alu::SMin]
        .into_iter()
        .find_map(|alu| {
            let [sum, limit] = function.match_alu(inst, alu)?;
            Some((sum, (alu, function.literal_i32(limit)?)))
        })
        .or_else(|| Some((function.match_alu::<1>(inst, Alu::SAbs)?[0], (Alu::SAbs, 0))))?;
    let ([x, y], subtracts) =
        match (function.match_alu(sum, Alu::ISub), function.match_alu(sum, Alu::IAdd)) {
            (Some(operands), _) => (operands, true),
            (_, operands) => (operands?, false),
        };

    // The addition of a negative constant counts as the subtraction of its magnitude.
    let negative = function
        .literal_i32(y)
        .filter(|&constant| !subtracts && constant < 0)
        .map(i32::saturating_neg);
    let right =
        negative.map_or(ranges[y], |constant| Range::integers(constant.into(), constant.into()));
    let operands = ranges[x].join(right);
    let is_narrower = operands.lo >= 0.0 && Lane::holding(operands) < Lane::holding(ranges[sum]);
    if !is_narrower {
        return None;
    }

    let y = negative.map_or(y, |constant| b.i32(constant));
    match (outer, subtracts || negative.is_some()) {
        ((Alu::SMax, 0), true) => Some(b.alu(Alu::USubSat, &[x, y])),
        ((Alu::SAbs, _), true) => {
            let sides = [[x, y], [y, x]].map(|pair| b.alu(Alu::USubSat, &pair));
            Some(b.alu(Alu::UMax, &sides))
        }
        ((Alu::SMin, limit), false) if ranges[y].within(0, limit) => {
            let limit = b.i32(limit);
            let room = b.alu(Alu::ISub, &[limit, y]);
            let left = b.alu(Alu::USubSat, &[room, x]);
            Some(b.alu(Alu::ISub, &[limit, left]))
        }
        _ => None,
    }
}
