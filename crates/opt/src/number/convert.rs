//! Conversions, which round once and saturate, and bit casts.

use raddle_ir::Scalar::{self, *};
use raddle_ir::compute::DoubleOp;
use raddle_ir::intrinsic::Real;
use raddle_ir::{Alu, eval};

use super::float::double;
use super::{Number, Numbers, unsigned};

const TWO_TO_31: f64 = (1_u64 << 31) as f64;
const TWO_TO_32: f64 = (1_u64 << 32) as f64;

/// The result of a conversion, whose operation and not its types decides the signs.
pub(super) fn conversion(alu: Alu, a: Number<'_>, result: Scalar) -> Number<'_> {
    match alu {
        Alu::FToS | Alu::FToSSat => a.to(result.with_sign(true)).retyped(result),
        Alu::FToU => a.to(result.with_sign(false)).retyped(result),
        Alu::SToF | Alu::SConvert => a.signed().to(result),
        Alu::FToHalf => a.to(F16).bits().to(result),
        Alu::HalfToF => a.unsigned().to(U16).bitcast(F16).to(result),
        Alu::Bitcast => a.bitcast(result),
        _ => a.unsigned().to(result),
    }
}

/// The bits of `numbers` as numbers of another type, the lowest bits first.
pub(crate) fn reinterpret<'a>(numbers: &[Number<'a>], to: Scalar) -> Numbers<'a> {
    let (have, want) = (numbers[0].scalar.bits(), to.bits());
    let field = |number: Number<'a>, index: u32| match have {
        64 if want < 64 => number.halves()[(index * want / 32) as usize] >> (index * want % 32),
        _ => number.bits() >> (index * want),
    };
    let join = |fields: &[Number<'a>]| {
        let placed =
            (0..).zip(fields).map(|(index, it)| it.bits().to(unsigned(want)) << (index * have));
        placed.reduce(|low, high| low | high).expect("a chunk is not empty").bitcast(to)
    };
    match have / want {
        0 => numbers.chunks((want / have) as usize).map(join).collect(),
        1 => numbers.iter().map(|number| number.bitcast(to)).collect(),
        count => {
            let fields =
                numbers.iter().flat_map(|&it| (0..count).map(move |index| field(it, index)));
            fields.map(|field| field.to(unsigned(want)).bitcast(to)).collect()
        }
    }
}

impl Number<'_> {
    /// Its bits, as an unsigned integer of its width.
    pub(crate) fn bits(self) -> Self {
        match self.scalar {
            Bool => self.to(U32),
            F16 => Self::on_words(Alu::FToHalf, U16, &[self]),
            F32 => Self::on_words(Alu::Bitcast, U32, &[self]),
            scalar => self.retyped(unsigned(scalar.bits())),
        }
    }

    /// The number of another type of this width that has the same bits. A `bool` counts as a word.
    pub(crate) fn bitcast(self, to: Scalar) -> Self {
        match to {
            _ if to == self.scalar => self,
            Bool => self.bits().differs(0),
            F16 => Self::on_words(Alu::HalfToF, to, &[self]),
            F32 => Self::on_words(Alu::Bitcast, to, &[self.bits()]),
            _ => self.bits().retyped(to),
        }
    }

    /// A half without the further digits that it may have been computed with, or any other number.
    pub(crate) fn rounded(self) -> Self {
        if self.scalar == F16 { self.bits().bitcast(F16) } else { self }
    }

    /// The number as another type but `bool`. An integer wraps, and a float saturates.
    pub fn to(self, to: Scalar) -> Self {
        match (self.scalar, to) {
            (from, _) if from == to => self,
            (Bool, _) => self.select(self.emitter.uint(1), 0).to(to),
            (F16, _) => self.rounded().held().to(to),
            (F64, F16) => {
                // A float that is made odd where it is inexact can be rounded again without harm.
                let (bits, is_inexact) = self.toward_zero(F32);
                (bits | is_inexact.to(U32)).bitcast(F32).to(to)
            }
            (_, F16) => self.to(F32).retyped(to).rounded(),
            (F32, F64) => double(DoubleOp::FromFloat, to, &[self]),
            (F64, F32) => double(DoubleOp::ToFloat, to, &[self]),
            (F32 | F64, _) => self.float_to_integer(to),
            (_, F32 | F64) => self.integer_to_float(to),
            _ => self.resize(to),
        }
    }

    /// An `f32` as a signed word, which is any value if it does not fit.
    pub fn to_int_in_range(self) -> Self {
        Self::on_words(Alu::FToS, I32, &[self])
    }

    fn resize(self, to: Scalar) -> Self {
        let (have, want) = (self.scalar.bits(), to.bits());
        if have == want {
            return self.retyped(to);
        }
        let is_signed = self.scalar.is_signed();
        let mut word = self.halves()[0];
        if is_signed && have < want.min(32) {
            word = (word.signed() << (32 - have)) >> (32 - have);
        }
        match want {
            64 if is_signed => Self::from_halves([word, word.signed() >> 31]),
            64 => Self::from_halves([word, word.constant(0)]),
            _ if is_signed || want < have => word & eval::truncate(u64::MAX, to),
            _ => word,
        }
        .retyped(to)
    }

    fn integer_to_float(self, to: Scalar) -> Self {
        match (self.scalar, to) {
            (I64 | U64, F64) => {
                let [low, high] = self.halves();
                let high = high.retyped(U32.with_sign(self.scalar.is_signed()));
                high.to(F64).mul_add(TWO_TO_32, low.to(F64))
            }
            (I64 | U64, _) => {
                // Where a double would round, the bits that it would drop are gathered in one that it
                // keeps. That is enough to decide the rounding to a float.
                const DROPPED: u32 = (1 << 11) - 1;
                let [low, high] = self.halves();
                let magnitude = if self.scalar.is_signed() { high.unary(Alu::SAbs) } else { high };
                let sticky = (((low & DROPPED) + DROPPED) | low) & !DROPPED;
                let low = low.unless(magnitude.ge(1 << 20), sticky);
                Self::from_halves([low, high]).retyped(self.scalar).to(F64).to(to)
            }
            (U32, F64) => (self ^ i32::MIN).signed().to(to) + TWO_TO_31,
            (U32, _) => Self::on_words(Alu::UToF, to, &[self]),
            (_, F64) => double(DoubleOp::FromInt, to, &[self.to(I32)]),
            _ => Self::on_words(Alu::SToF, to, &[self.to(I32)]),
        }
    }

    fn float_to_integer(self, to: Scalar) -> Self {
        let to_int = |x: Self| double(DoubleOp::ToInt, to, &[x]);
        match (self.scalar, to) {
            (F32, I32) => Self::on_words(Alu::FToSSat, to, &[self]),
            (F32, U32) => {
                Self::on_words(Alu::FToU, to, &[self.max(0.0)]).unless(self.ge(TWO_TO_32), -1)
            }
            (_, I32) => to_int(self.clamp(-TWO_TO_31, TWO_TO_31 - 1.0)).unless(self.is_nan(), 0),
            (_, U32) => to_int(self.clamp(0.0, TWO_TO_32 - 1.0).floor() - TWO_TO_31) ^ i32::MIN,
            (_, U64) => {
                // Each half saturates by itself, and the low one has all that the high one lacks.
                let x = self.max(0.0);
                let high = (x * TWO_TO_32.recip()).floor();
                let low = high.mul_add(-TWO_TO_32, x).to(U32).unless(high.ge(TWO_TO_32), -1);
                Self::from_halves([low, high.to(U32)])
            }
            (_, I64) => {
                let magnitude = self.abs().to(U64);
                let negated = -magnitude.min(1_u64 << 63);
                self.lt(0.0).select(negated, magnitude.min(u64::MAX >> 1)).retyped(to)
            }
            _ => {
                let [least, greatest] = self.emitter.literal(to, 0).limits().map(|it| it.to(I32));
                self.to(I32).clamp(least, greatest).to(to)
            }
        }
    }

    /// The bits of a float as another float type, rounded toward zero, and whether that has changed it.
    pub(crate) fn toward_zero(self, to: Scalar) -> (Self, Self) {
        // Floats of one sign are ordered as their bits are.
        let nearest = self.to(to);
        let (exact, found) = (self.abs(), nearest.abs().to(self.scalar));
        let (bits, is_beyond) = (nearest.bits(), found.gt(exact));
        (bits - is_beyond.to(bits.scalar), is_beyond | found.lt(exact))
    }
}
