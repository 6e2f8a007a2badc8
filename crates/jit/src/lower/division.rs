//! Unsigned division by a constant, as a multiplication (Granlund and Montgomery, "Division by
//! Invariant Integers using Multiplication", 1994).

use raddle_ir::Alu;
use raddle_opt::Range;

use crate::lane::{Builder, Lane, Op, Reg};

/// A reciprocal that is exact for every dividend in some range.
#[derive(Clone, Copy)]
pub(super) struct Reciprocal {
    divisor: i32,
    /// It may have one bit more than a lane.
    multiplier: u128,
    shift: i32,
    lane: Lane,
}

impl Reciprocal {
    /// For a divisor above 1. Both it and the dividends must fit `lane`.
    pub(super) fn new(divisor: i32, dividends: Range, lane: Lane) -> Self {
        let limit = 1_u128 << (8 * lane.bytes());
        let wide = u128::from(divisor.cast_unsigned());
        let greatest = if dividends.lo < 0.0 { limit - 1 } else { dividends.hi as u128 };
        // Take the least shift at which the error of the rounded multiplier cannot change any quotient.
        let found = (0..).find_map(|shift| {
            let multiplier = (limit << shift).div_ceil(wide);
            let excess = multiplier * wide - (limit << shift);
            (excess * greatest < limit << shift).then_some(Self {
                divisor,
                multiplier,
                shift,
                lane,
            })
        });
        found.expect("a shift as long as the divisor always works")
    }

    pub(super) fn quotient(self, b: &mut Builder, dividend: Reg) -> Reg {
        let lane = self.lane;
        let multiplier = b.constant_like(dividend, lane, self.multiplier as i32);
        let high = b.like(Op::MulHigh, lane, &[dividend, multiplier]);
        if self.multiplier >> (8 * lane.bytes()) == 0 {
            return b.with(Alu::UShr, lane, high, self.shift);
        }
        // The multiplier's top bit adds the dividend; halving first keeps that within the lane.
        let rest = b.alu(Alu::ISub, lane, &[dividend, high]);
        let half = b.with(Alu::UShr, lane, rest, 1);
        let mean = b.alu(Alu::IAdd, lane, &[half, high]);
        b.with(Alu::UShr, lane, mean, self.shift - 1)
    }

    pub(super) fn remainder(self, b: &mut Builder, dividend: Reg) -> Reg {
        let quotient = self.quotient(b, dividend);
        let whole = b.with(Alu::IMul, self.lane, quotient, self.divisor);
        b.alu(Alu::ISub, self.lane, &[dividend, whole])
    }
}
