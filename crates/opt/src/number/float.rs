//! Float arithmetic of each width, and the functions that take a float apart.

use raddle_ir::compute::{ComputeOp, DoubleOp};
use raddle_ir::intrinsic::Real;
use raddle_ir::{Alu, Scalar};

use super::{Number, Operand};

pub(super) fn arithmetic<'a>(alu: Alu, result: Scalar, args: &[Number<'a>]) -> Number<'a> {
    let a = args[0];
    match alu {
        _ if a.scalar != Scalar::F64 => Number::on_words(alu, result, args),
        Alu::FNeg => (a.bits() ^ 1_u64 << 63).retyped(result),
        Alu::FAbs => (a.bits() & u64::MAX >> 1).retyped(result),
        _ => double(DoubleOp::Alu(alu), result, args),
    }
}

/// Emits an operation on doubles once for each word of its result.
pub(super) fn double<'a>(op: DoubleOp, result: Scalar, args: &[Number<'a>]) -> Number<'a> {
    let word =
        |is_high, scalar| args[0].emitter.compute(ComputeOp::Double(op, is_high), scalar, args);
    match result {
        Scalar::F64 => {
            Number::from_halves([false, true].map(|it| word(it, Scalar::U32))).retyped(result)
        }
        _ => word(false, result),
    }
}

impl<'a> Number<'a> {
    /// `self * factor + term`, rounded once.
    pub fn mul_add(self, factor: impl Operand<'a>, term: impl Operand<'a>) -> Self {
        Self::apply(Alu::Fma, self.scalar, &[self, factor.beside(self), term.beside(self)])
    }

    pub(crate) fn is_nan(self) -> Self {
        self.differs(self)
    }

    /// The zero that has this float's sign.
    pub(crate) fn signed_zero(self) -> Self {
        let x = self.held();
        (x.bits() & x.constant(-0.0).bits()).bitcast(x.scalar).retyped(self.scalar)
    }

    /// The float as it is held, so a half as an `f32`.
    pub(crate) fn held(self) -> Self {
        if self.scalar == Scalar::F16 { self.retyped(Scalar::F32) } else { self }
    }

    /// The bits of the fraction, and the bias of the exponent, of a float or a double.
    fn format(self) -> (i32, i32) {
        if self.scalar == Scalar::F64 { (52, 1023) } else { (23, 127) }
    }

    /// `self * 2^exponent`.
    pub(crate) fn ldexp(self, exponent: Self) -> Self {
        let x = self.held();
        let (fraction_bits, bias) = x.format();
        let exponent = exponent.signed();
        let exponent = match exponent.scalar {
            Scalar::I64 => exponent.clamp(i32::MIN, i32::MAX),
            _ => exponent,
        };

        // Three normal factors span the whole range. The most extreme comes last, so that a result
        // that is subnormal but not 0 is rounded only once.
        let mut rest = exponent.to(Scalar::I32);
        let factors = [(); 3].map(|()| {
            let step = rest.clamp(1 - bias, bias);
            rest = rest - step;
            ((step + bias).to(x.bits().scalar) << fraction_bits).bitcast(x.scalar)
        });
        factors.into_iter().rfold(x, |product, factor| product * factor).retyped(self.scalar)
    }

    /// A fraction of a magnitude in `0.5..1`, and the exponent of 2 that scales it to this float. A zero
    /// and what is not finite stay as they are, with an exponent of 0.
    pub(crate) fn frexp(self) -> [Self; 2] {
        let x = self.rounded().held();
        let (fraction_bits, bias) = x.format();
        let is_subnormal = x.abs().lt(2_f64.powi(1 - bias));
        let bits = x.unless(is_subnormal, x * 2_f64.powi(fraction_bits)).bits();
        let field = ((bits >> fraction_bits) & (2 * bias + 1)).to(Scalar::I32);
        let exponent =
            field - field.constant(bias - 1).unless(is_subnormal, bias - 1 + fraction_bits);
        let others = !(bits.constant(2 * bias + 1) << fraction_bits);
        let fraction = (bits & others | x.constant(0.5).bits()).bitcast(x.scalar);
        let is_special = field.equals(0) | field.equals(2 * bias + 1);
        [fraction.unless(is_special, x).retyped(self.scalar), exponent.unless(is_special, 0)]
    }
}

impl Real for Number<'_> {
    /// A vector division takes as long as some sixteen products.
    fn divider(self) -> impl Fn(Self) -> Self {
        let reciprocal = Real::like(self, 1.0) / self;
        move |dividend| dividend * reciprocal
    }

    fn like(self, value: f64) -> Self {
        self.constant(value)
    }

    fn as_wide_as(self, other: Self) -> Self {
        self.to(other.scalar)
    }

    fn abs(self) -> Self {
        self.unary(Alu::FAbs)
    }

    fn sqrt(self) -> Self {
        self.unary(Alu::Sqrt)
    }

    fn floor(self) -> Self {
        self.unary(Alu::Floor)
    }

    fn saturate(self) -> Self {
        self.clamp(0.0, 1.0)
    }

    fn if_negative(self, yes: Self, no: Self) -> Self {
        self.lt(0.0).select(yes, no)
    }
}
