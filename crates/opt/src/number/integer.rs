//! Integer arithmetic: what a dispatch defines for all widths, and the code for those up to 32 bits.

use raddle_ir::Alu::{self, *};
use raddle_ir::{Scalar, eval};

use super::{Number, wide};

/// The result of an operation on integers. One with a single operand takes that twice.
pub(super) fn arithmetic<'a>(alu: Alu, a: Number<'a>, b: Number<'a>) -> Number<'a> {
    match alu {
        SDiv | SRem | SMod => signed_division(alu, a.signed(), b.signed()),
        UDiv | UMod => unchecked(alu, a, b).unless(b.equals(0), -1),
        Shl | UShr | SShr => unchecked(alu, a, b.to(Scalar::U32) & (a.scalar.bits() - 1)),
        USubSat => a - a.binary(UMin, b),
        _ => unchecked(alu, a, b),
    }
}

/// Divides the magnitudes. Each step for a sign hangs on a comparison with 0, which ranges can decide.
fn signed_division<'a>(alu: Alu, a: Number<'a>, b: Number<'a>) -> Number<'a> {
    let of_magnitudes = |alu| unchecked(alu, a.unary(SAbs), b.unary(SAbs));
    let negated_if = |number: Number<'a>, condition| number.unless(condition, -number);
    let result = match alu {
        SDiv => negated_if(of_magnitudes(UDiv), a.lt(0) ^ b.lt(0)),
        SRem => negated_if(of_magnitudes(UMod), a.lt(0)),
        _ => {
            let rest = negated_if(of_magnitudes(UMod), a.lt(0));
            rest.unless((a.lt(0) ^ b.lt(0)) & rest.differs(0), rest + b)
        }
    };
    result.unless(b.equals(0), 0)
}

/// The result where the divisor is not 0, and a shift count is a word below the width.
fn unchecked<'a>(alu: Alu, a: Number<'a>, b: Number<'a>) -> Number<'a> {
    let result = if alu.is_comparison() { Scalar::Bool } else { a.scalar };
    match a.scalar.bits() {
        32 => Number::on_words(alu, result, &[a, b]),
        64 => wide::arithmetic(alu, a, b).retyped(result),
        bits => {
            let is_signed = matches!(alu, SAbs | SMin | SMax | SShr | SLt | SLe | SGt | SGe);
            let extend =
                |it: Number<'a>| it.retyped(it.scalar.with_sign(is_signed)).to(Scalar::U32);
            let (a, b) = (extend(a), extend(b));
            let word = if alu == UMulHigh { (a * b) >> bits } else { unchecked(alu, a, b) };
            match alu {
                IAdd | ISub | IMul | INeg | BitNot | Shl | SMin | SMax | SShr => word.to(result),
                _ => word.retyped(result),
            }
        }
    }
}

impl Number<'_> {
    /// The least and the greatest integer of this type.
    pub(crate) fn limits(self) -> [Self; 2] {
        let ones = eval::truncate(u64::MAX, self.scalar);
        let bits = if self.scalar.is_signed() { [!(ones >> 1), ones >> 1] } else { [0, ones] };
        bits.map(|bits| self.constant(bits))
    }

    /// This integer as an unsigned word. One that is negative or too large for that stays large.
    pub(crate) fn to_index(self) -> Self {
        match self.halves() {
            [low, high] if self.scalar.bits() == 64 => low.unless(high.differs(0), -1),
            _ => self.to(Scalar::U32),
        }
    }

    /// The upper half of the product.
    pub(crate) fn mul_high(self, other: Self) -> Self {
        let unsigned = self.binary(UMulHigh, other);
        if !self.scalar.is_signed() {
            return unsigned;
        }
        // A negative factor was read as 2^bits too large.
        let excess = |a: Self, b: Self| (a.signed() >> (a.scalar.bits() - 1)) & b;
        unsigned - excess(self, other) - excess(other, self)
    }

    /// The sum, or the limit of the type that it would pass.
    pub(crate) fn saturating_add(self, other: Self) -> Self {
        let sum = self + other;
        let [least, greatest] = self.limits();
        match self.scalar.is_signed() {
            true => {
                sum.unless(((sum ^ self) & (sum ^ other)).lt(0), self.lt(0).select(least, greatest))
            }
            false => sum.unless(sum.lt(self), greatest),
        }
    }
}
