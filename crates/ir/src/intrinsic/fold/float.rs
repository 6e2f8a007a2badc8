//! Floats of any width, whose operators round as that width does.

use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::Scalar;
use crate::eval::{from_f64, to_f64};
use crate::intrinsic::Real;

/// A number that its type can hold. An `f64` has enough bits to round the narrower types correctly.
#[derive(Clone, Copy)]
pub(super) struct Float {
    value: f64,
    ty: Scalar,
}

impl Float {
    /// The float of type `ty` that is nearest to `value`.
    pub(super) fn new(value: f64, ty: Scalar) -> Self {
        Self { value: to_f64(from_f64(value, ty), ty), ty }
    }

    pub(super) fn value(self) -> f64 {
        self.value
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Float {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.like(self.value.$method(other.value))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Float {
    type Output = Self;

    fn neg(self) -> Self {
        self.like(-self.value)
    }
}

impl Real for Float {
    fn like(self, value: f64) -> Self {
        Self::new(value, self.ty)
    }

    fn as_wide_as(self, other: Self) -> Self {
        other.like(self.value)
    }

    fn abs(self) -> Self {
        self.like(self.value.abs())
    }

    fn sqrt(self) -> Self {
        self.like(self.value.sqrt())
    }

    fn floor(self) -> Self {
        self.like(self.value.floor())
    }

    fn saturate(self) -> Self {
        self.like(self.value.clamp(0.0, 1.0))
    }

    fn if_negative(self, yes: Self, no: Self) -> Self {
        if self.value < 0.0 { yes } else { no }
    }
}
