//! What an expression stands for: a value, or a place in memory that has not been read yet.
//!
//! These are small `Copy` types with no behaviour of their own. `emit` turns them into
//! instructions.

mod place;

pub(crate) use place::{ImplicitId, Path, Paths, Place, Root, Swizzle};

use std::num::NonZeroU32;

use raddle_ir::{Constant, Flags, Scalar, Type, Value, eval};
use smallvec::SmallVec;

use crate::syntax::{Keywords, SHARING};

/// What an expression stands for, before its context decides whether to read it or write it.
#[derive(Clone, Copy)]
pub(crate) enum Term {
    Place(Place),
    Value(Rvalue),
}

impl Term {
    pub(crate) fn ty(&self) -> Type {
        match self {
            Self::Place(place) => place.ty,
            Self::Value(value) => value.ty,
        }
    }
}

/// The value of an expression, with the properties that GLSL passes from operands to results.
#[derive(Clone, Copy)]
pub(crate) struct Rvalue {
    pub(crate) form: Form,
    pub(crate) ty: Type,
    pub(crate) precision: Precision,
    /// Whether `nonuniformEXT` applies to it or to something that it was computed from.
    pub(crate) is_non_uniform: bool,
    /// Whether it was computed from constants and specialization constants alone. It may still
    /// need instructions, because SPIR-V has few operations on specialization constants.
    pub(crate) is_from_constants: bool,
    /// For a buffer reference or an image, the qualifiers that apply to accesses through it.
    pub(crate) sharing: Sharing,
    /// For a constant made of `float`s, the same constant in double precision.
    pub(crate) unrounded: Option<UnroundedId>,
}

/// The operands of one operation.
pub(crate) type Rvalues = SmallVec<[Rvalue; 4]>;

/// When a value is known, and where it is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// A constant scalar. With the type `void` it is an immediate operand, such as a member index.
    Bits(u64),
    /// Any other constant that is known now.
    Constant(Constant),
    /// A constant that depends on a specialization constant, so the host may change it.
    Specialized(Constant),
    /// The result of an instruction.
    Runtime(Value),
}

/// The precision of a value. An operation has the highest precision among its operands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precision {
    /// A literal or a `bool` has no precision of its own.
    Unspecified,
    /// `mediump` or `lowp`, which SPIR-V does not tell apart.
    Relaxed,
    High,
}

impl Precision {
    /// Whether a value of type `ty` with this precision is marked `RelaxedPrecision`.
    pub(crate) fn relaxes(self, ty: Type) -> bool {
        self == Self::Relaxed && ty.component().is_none_or(|scalar| scalar.bits() == 32)
    }
}

/// Names an entry in the table of `constant::unrounded`, counting from 1.
#[derive(Clone, Copy)]
pub(crate) struct UnroundedId(pub(crate) NonZeroU32);

impl Rvalue {
    /// The result of a call that returns nothing.
    pub(crate) const VOID: Self = Self::new(Form::Bits(0), Type::VOID);

    pub(crate) const fn new(form: Form, ty: Type) -> Self {
        Self {
            form,
            ty,
            precision: Precision::Unspecified,
            is_non_uniform: false,
            is_from_constants: !matches!(form, Form::Runtime(_)),
            sharing: Sharing::NONE,
            unrounded: None,
        }
    }

    pub(crate) fn runtime(value: Value, ty: Type) -> Self {
        Self { precision: Precision::High, ..Self::new(Form::Runtime(value), ty) }
    }

    pub(crate) fn scalar(scalar: Scalar, bits: u64) -> Self {
        Self::new(Form::Bits(bits), Type::scalar(scalar))
    }

    /// A small whole number as a constant of any scalar type.
    pub(crate) fn number(scalar: Scalar, number: u8) -> Self {
        let bits =
            if scalar.is_float() { eval::from_f64(number.into(), scalar) } else { number.into() };
        Self::scalar(scalar, bits)
    }

    pub(crate) fn u32(word: u32) -> Self {
        Self::scalar(Scalar::U32, word.into())
    }

    pub(crate) fn immediate(word: u32) -> Self {
        Self::new(Form::Bits(word.into()), Type::VOID)
    }

    /// Whether it is a constant, which may be a specialization constant.
    pub(crate) fn is_constant(self) -> bool {
        !matches!(self.form, Form::Runtime(_))
    }

    /// Whether it is a constant that the host cannot change.
    pub(crate) fn is_known(self) -> bool {
        matches!(self.form, Form::Bits(_) | Form::Constant(_))
    }

    /// Whether its type is a scalar integer of any width.
    pub(crate) fn has_integer_type(self) -> bool {
        self.ty.as_scalar().is_some_and(Scalar::is_int)
    }

    /// Its value, if it is an integer that is known now.
    pub(crate) fn integer(&self) -> Option<i64> {
        match (self.form, self.ty.as_scalar()?) {
            (Form::Bits(bits), scalar) if scalar.is_signed() => Some(eval::to_i64(bits, scalar)),
            (Form::Bits(bits), scalar) if scalar.is_int() => {
                Some(bits.try_into().unwrap_or(i64::MAX))
            }
            _ => None,
        }
    }

    /// The flags of the instruction that computes it.
    pub(crate) fn flags(self) -> Flags {
        let flag = |is_set, flag| if is_set { flag } else { Flags::NONE };
        flag(self.precision.relaxes(self.ty), Flags::RELAXED)
            | flag(self.is_non_uniform, Flags::NON_UNIFORM)
    }

    /// Takes on the properties that a result inherits from an operand, other than its precision.
    #[inline]
    pub(crate) fn inherit(&mut self, operand: &Self) {
        self.is_non_uniform |= operand.is_non_uniform;
        self.is_from_constants &= operand.is_from_constants;
        self.sharing |= operand.sharing;
    }
}

/// A subset of the keywords in [`SHARING`], packed into a byte so that each value can carry one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sharing(u8);

impl Sharing {
    pub(crate) const NONE: Self = Self(0);

    pub(crate) fn of(keywords: Keywords) -> Self {
        let mut bits = 0;
        for (index, keyword) in SHARING.iter().enumerate() {
            bits |= u8::from(keywords.has(keyword)) << index;
        }
        Self(bits)
    }

    pub(crate) fn keywords(self) -> Keywords {
        let mut keywords = Keywords::NONE;
        for (index, keyword) in SHARING.iter().enumerate() {
            keywords = keywords.with_if(keyword, self.0 >> index & 1 != 0);
        }
        keywords
    }
}

impl std::ops::BitOrAssign for Sharing {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
