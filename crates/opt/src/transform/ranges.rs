//! `use-ranges`: removes the comparisons, clamps and roundings that ranges show to do nothing.
//!
//! ```text
//! min(x, 255)    =>    x    where x is at most 255
//! ```

use raddle_ir::entity::Table;
use raddle_ir::{Alu, Effect, Function, Op, Type, Value};

use crate::Range;
use crate::rewrite;

/// Replaces each instruction whose result the ranges of its operands decide.
pub(crate) fn use_ranges(function: &mut Function, ranges: &Table<Value, Range>) {
    rewrite(function, |b, inst| {
        use Alu::*;
        let node = b.function[inst];
        let range = ranges[inst];
        // A pure instruction with only one possible value becomes that literal.
        if node.op.effect() == Effect::Pure
            && range.lo == range.hi
            && !range.nan
            && !range.negative_zero
        {
            return Some(match node.ty {
                Type::F32 => b.f32(range.lo as f32 + 0.0),
                ty => b.literal(ty, u64::from(range.lo as i32 as u32)),
            });
        }

        let Op::Alu(alu) = node.op else { return None };
        let args = b.function.args(inst);
        let (x, y) = (args[0], args[args.len() - 1]);
        let (left, right) = (ranges[x], ranges[y]);
        // If its operands are equal, a float minimum takes the second. That matters only for zeros.
        let ties_agree = !left.negative_zero && !right.negative_zero;
        let at_most =
            |a: Range, b: Range| a.hi < b.lo || a.hi == b.lo && (ties_agree || a.hi != 0.0);
        let is_number = !left.nan && !right.nan;
        match alu {
            FMin | SMin if right.hi <= left.lo => Some(y),
            FMax | SMax if left.hi <= right.lo => Some(y),
            FMin | SMin if is_number && at_most(left, right) => Some(x),
            FMax | SMax if is_number && at_most(right, left) => Some(x),
            UMin if left.lo >= 0.0 && (left.hi <= right.lo || right.hi < 0.0) => Some(x),
            UMax if right.lo >= 0.0 && right.hi <= left.lo => Some(x),
            UMod if left.lo >= 0.0 && left.hi < right.lo => Some(x),
            FAbs | SAbs if left.is_unsigned() && is_number => Some(x),
            Floor | Ceil | Trunc | RoundEven if left.grain >= 0 => Some(x),
            FAdd if right.within(0, 0) && !left.negative_zero => Some(x),
            FEq | FNe if x == y && is_number => Some(b.bool(alu == FEq)),
            // A mask of low bits does nothing to a value that has no others.
            BitAnd
                if right.lo == right.hi
                    && (right.lo as i32 as u32).wrapping_add(1).is_power_of_two() =>
            {
                left.within(0, right.lo).then_some(x)
            }
            FToSSat if left.within(i32::MIN, i32::MAX) => Some(b.convert(FToS, node.ty, x)),
            FToU if left.within(0, i32::MAX) => Some(b.convert(FToS, node.ty, x)),
            UToF if left.lo >= 0.0 => Some(b.convert(SToF, node.ty, x)),
            _ => None,
        }
    });
}
