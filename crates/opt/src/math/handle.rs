//! Typed handles to values, so that the math library reads as arithmetic.
//!
//! Everything that they emit is marked precise, because the error bounds depend on where each rounding is.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

use raddle_ir::{Alu, Builder, Flags, Type, Value};

use super::MathTarget;

/// Where handles emit their instructions.
pub(super) struct Emitter<'a> {
    pub(super) builder: RefCell<Builder<'a>>,
    pub(super) target: MathTarget,
}

impl Emitter<'_> {
    fn emit(&self, alu: Alu, ty: Type, args: &[Value]) -> Value {
        let mut b = self.builder.borrow_mut();
        let value = b.inst(raddle_ir::Op::Alu(alu), ty, args);
        b.function[value].flags = if ty == Type::F32 { Flags::PRECISE } else { Flags::NONE };
        value
    }
}

/// A handle, or a Rust constant that stands for one.
pub(super) trait Operand<'a, H>: Copy {
    fn lift(self, emitter: &'a Emitter<'a>) -> H;
}

macro_rules! handle {
    ($handle:ident, $constant:ident, $ty:expr, operators { $($trait:ident $method:ident $alu:ident,)* }
     methods { $($name:ident $op:ident -> $result:ident,)* }) => {
        #[derive(Clone, Copy)]
        pub(super) struct $handle<'a> {
            pub(super) emitter: &'a Emitter<'a>,
            pub(super) value: Value,
        }

        impl<'a> Handle<'a> for $handle<'a> {
            const TYPE: Type = $ty;

            fn new(emitter: &'a Emitter<'a>, value: Value) -> Self {
                Self { emitter, value }
            }

            fn parts(self) -> (&'a Emitter<'a>, Value) {
                (self.emitter, self.value)
            }
        }

        impl<'a> Operand<'a, Self> for $handle<'a> {
            fn lift(self, _: &'a Emitter<'a>) -> Self {
                self
            }
        }

        impl<'a> Operand<'a, $handle<'a>> for $constant {
            fn lift(self, emitter: &'a Emitter<'a>) -> $handle<'a> {
                $handle { emitter, value: emitter.builder.borrow_mut().$constant(self) }
            }
        }

        $(impl<'a, T: Operand<'a, Self>> $trait<T> for $handle<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(Alu::$alu, other)
            }
        })*

        impl<'a> $handle<'a> {
            $(pub(super) fn $name(self, other: impl Operand<'a, Self>) -> $result<'a> {
                self.binary(Alu::$op, other)
            })*
        }
    };
}

/// What the handles of all types can do.
pub(super) trait Handle<'a>: Copy {
    const TYPE: Type;

    fn new(emitter: &'a Emitter<'a>, value: Value) -> Self;
    fn parts(self) -> (&'a Emitter<'a>, Value);

    fn unary<R: Handle<'a>>(self, alu: Alu) -> R {
        let (emitter, value) = self.parts();
        R::new(emitter, emitter.emit(alu, R::TYPE, &[value]))
    }

    fn binary<R: Handle<'a>>(self, alu: Alu, other: impl Operand<'a, Self>) -> R {
        let (emitter, value) = self.parts();
        R::new(emitter, emitter.emit(alu, R::TYPE, &[value, other.lift(emitter).parts().1]))
    }

    /// `constant` as a handle of this type.
    fn constant(self, constant: impl Operand<'a, Self>) -> Self {
        constant.lift(self.parts().0)
    }

    /// This value, but `other` where `condition` holds.
    fn unless(self, condition: Bool<'a>, other: impl Operand<'a, Self>) -> Self {
        let (emitter, value) = self.parts();
        let args = [condition.value, other.lift(emitter).parts().1, value];
        Self::new(emitter, emitter.emit(Alu::Select, Self::TYPE, &args))
    }
}

handle! {
    F32, f32, Type::F32,
    operators { Add add FAdd, Sub sub FSub, Mul mul FMul, Div div FDiv, }
    methods { min FMin -> F32, max FMax -> F32, eq FEq -> Bool, lt FLt -> Bool, gt FGt -> Bool, }
}

handle! {
    I32, i32, Type::I32,
    operators { Add add IAdd, Sub sub ISub, BitAnd bitand BitAnd, BitOr bitor BitOr, BitXor bitxor BitXor, Shl shl Shl, Shr shr SShr, }
    methods { min SMin -> I32, max SMax -> I32, lt SLt -> Bool, gt SGt -> Bool, }
}

handle! {
    Bool, bool, Type::BOOL,
    operators { BitAnd bitand And, BitOr bitor Or, }
    methods {}
}

impl Neg for F32<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Alu::FNeg)
    }
}

impl Not for Bool<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(Alu::Not)
    }
}

impl Bool<'_> {
    /// This condition, or the literal `true` if it is known to hold.
    pub(super) fn or_known(self, holds: bool) -> Self {
        if holds { self.constant(true) } else { self }
    }
}

impl<'a> F32<'a> {
    /// The number that it is, if it is a literal.
    pub(super) fn literal(self) -> Option<f32> {
        self.emitter.builder.borrow().function.literal_f32(self.value)
    }

    /// Its operand, if it is the result of the unary operation `alu`.
    pub(super) fn operand_of(self, alu: Alu) -> Option<Self> {
        let [value] = self.emitter.builder.borrow().function.match_alu(self.value, alu)?;
        Some(Self { value, ..self })
    }

    /// Clears the precise mark of a product that was just emitted, so that `contract` may fuse it. Every
    /// target must emit this product, or their results would differ.
    pub(super) fn fusable(self) -> Self {
        self.emitter.builder.borrow_mut().function[self.value].flags = Flags::NONE;
        self
    }

    pub(super) fn mul_add(
        self,
        factor: impl Operand<'a, Self>,
        term: impl Operand<'a, Self>,
    ) -> Self {
        let args = [self, self.constant(factor), self.constant(term)].map(|operand| operand.value);
        Self { value: self.emitter.emit(Alu::Fma, Type::F32, &args), ..self }
    }

    /// The polynomial with these coefficients, the constant first, by Horner's rule.
    pub(super) fn polynomial(self, coefficients: &[f32]) -> Self {
        let (&leading, rest) = coefficients.split_last().expect("a polynomial has a coefficient");
        rest.iter().rfold(self.constant(leading), |sum, &next| sum.mul_add(self, next))
    }

    /// Limits a number to `lo..=hi`. A NaN stays NaN.
    pub(super) fn clamp(self, lo: f32, hi: f32) -> Self {
        self.constant(hi).min(self.constant(lo).max(self))
    }

    pub(super) fn abs(self) -> Self {
        self.unary(Alu::FAbs)
    }

    pub(super) fn sqrt(self) -> Self {
        self.unary(Alu::Sqrt)
    }

    pub(super) fn trunc(self) -> Self {
        self.unary(Alu::Trunc)
    }

    pub(super) fn round(self) -> Self {
        self.unary(Alu::RoundEven)
    }

    pub(super) fn bits(self) -> I32<'a> {
        self.unary(Alu::Bitcast)
    }

    /// This value with its sign flipped where `sign` has its top bit set.
    pub(super) fn flip_sign(self, sign: I32<'a>) -> Self {
        (self.bits() ^ (sign & i32::MIN)).as_float()
    }

    pub(super) fn copysign(self, sign: Self) -> Self {
        self.abs().flip_sign(sign.bits())
    }
}

impl<'a> I32<'a> {
    pub(super) fn as_float(self) -> F32<'a> {
        self.unary(Alu::Bitcast)
    }
}
