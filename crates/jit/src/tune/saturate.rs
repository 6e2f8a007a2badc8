//! Keeps a clamped or absolute sum in lanes as narrow as its operands, by saturating subtraction,
//! where the sum itself would need wider ones.

use raddle_ir::entity::Table;
use raddle_ir::kernel::{Kernel, Size};
use raddle_ir::{Alu, Builder, Value};
use raddle_opt::{Range, ranges, rewrite, simplify};

use crate::lane::Lane;

pub(crate) fn use_saturation(kernel: &mut Kernel, size: Size) {
    let (ranges, mut changed) = (ranges(kernel, Some(size)), false);
    rewrite(kernel.function_mut(), |b, inst| {
        let cheaper = saturate(b, inst, &ranges);
        changed |= cheaper.is_some();
        cheaper
    });
    if changed {
        simplify(kernel.function_mut());
    }
}

fn saturate(b: &mut Builder<'_>, inst: Value, ranges: &Table<Value, Range>) -> Option<Value> {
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
    let negative =
        function.literal_i32(y).filter(|&it| !subtracts && it < 0).map(i32::saturating_neg);
    let right = negative.map_or(ranges[y], |it| Range::integers(it.into(), it.into()));
    let operands = ranges[x].join(right);
    (operands.lo >= 0.0 && Lane::holding(operands) < Lane::holding(ranges[sum])).then_some(())?;
    let y = negative.map_or(y, |it| b.i32(it));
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
