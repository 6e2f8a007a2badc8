//! Division by a constant, as a multiplication (Granlund and Montgomery, "Division by Invariant
//! Integers using Multiplication", 1994).

use raddle_ir::Alu;
use raddle_opt::Range;

use crate::lane::{Builder, Lane, Op, Reg};

/// A reciprocal that is exact for every dividend in some range.
#[derive(Clone, Copy)]
pub(crate) struct Reciprocal {
    divisor: i32,
    multiplier: u32,
    shift: i32,
    lane: Lane,
}

impl Reciprocal {
    /// Finds one whose multiplier fits `lane`. With 32 bits, any natural `i32` has one.
    pub(crate) fn new(divisor: i32, dividends: Range, lane: Lane) -> Option<Self> {
        let (bits, wide) = (8 * lane.bytes(), u128::try_from(divisor).ok().filter(|&it| it > 1)?);
        let limit = 1_u128 << bits;
        (dividends.within(0, (limit - 1) as f64) && wide < limit).then_some(())?;
        (0..bits.cast_signed()).find_map(|shift| {
            let multiplier = (limit << shift).div_ceil(wide);
            let excess = multiplier * wide - (limit << shift);
            (multiplier < limit && excess * (dividends.hi as u128) < limit << shift)
                .then_some(Self { divisor, multiplier: multiplier as u32, shift, lane })
        })
    }

    pub(super) fn quotient(self, b: &mut Builder, dividend: Reg) -> Reg {
        let multiplier = b.constant_like(dividend, self.lane, self.multiplier.cast_signed());
        let high = b.like(Op::MulHigh, self.lane, &[dividend, multiplier]);
        b.with(Alu::UShr, self.lane, high, self.shift)
    }

    pub(super) fn remainder(self, b: &mut Builder, dividend: Reg) -> Reg {
        let quotient = self.quotient(b, dividend);
        let whole = b.with(Alu::IMul, self.lane, quotient, self.divisor);
        b.alu(Alu::ISub, self.lane, &[dividend, whole])
    }
}
