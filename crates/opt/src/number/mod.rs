//! Scalars of any type, made of a kernel's `bool`, `i32` and `f32`.
//!
//! A [`Number`] is a handle whose operators emit code, so that an expansion reads as arithmetic and is
//! written once for all widths. Each operation gives the result that [`raddle_ir::dispatch`] defines.
//!
//! | Type | Its words |
//! |---|---|
//! | 8-bit and 16-bit integers | An `i32`, extended with zeros whatever the sign |
//! | Halves | An `f32`, which is rounded only when it is converted or its bits are taken |
//! | 64-bit integers and doubles | Two `i32`, the low one first |
//!
//! | Module | Job |
//! |---|---|
//! | `emitter` | Appends instructions, and folds the obvious |
//! | `integer`, `wide` | Integer arithmetic of up to 32 bits, and of 64 |
//! | `float` | Float arithmetic, and the functions that take a float apart |
//! | `convert` | Conversions and bit casts |
//! | `bits` | Bit fields and bit counts |

mod bits;
mod convert;
mod emitter;
mod float;
mod integer;
mod wide;

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Shl, Shr, Sub};

pub(crate) use convert::reinterpret;
pub use emitter::Emitter;
pub(crate) use emitter::words_of;
use raddle_ir::{Alu, Scalar, Signature, Type, Value, eval};
use smallvec::SmallVec;

/// A scalar of any type, as values of the kernel.
#[derive(Clone, Copy)]
pub struct Number<'a> {
    pub(crate) emitter: &'a Emitter,
    /// Its type, whose sign decides what division, comparison, `>>` and conversion do.
    pub(crate) scalar: Scalar,
    /// Both are the same unless it has 64 bits.
    words: [Value; 2],
}

/// The components of a value, in order. Those of a matrix go column by column.
pub(crate) type Numbers<'a> = SmallVec<[Number<'a>; 4]>;

/// The type of each word of a scalar.
pub(crate) fn word_type(scalar: Scalar) -> Type {
    match scalar {
        Scalar::Bool => Type::BOOL,
        Scalar::F16 | Scalar::F32 => Type::F32,
        _ => Type::I32,
    }
}

/// The bits of the words that hold the scalar with these bits.
pub(crate) fn held_bits(scalar: Scalar, bits: u64) -> u64 {
    match scalar {
        Scalar::F16 => eval::from_f64(eval::to_f64(bits, scalar), Scalar::F32),
        _ => eval::truncate(bits, scalar),
    }
}

/// The unsigned integer type of this width.
pub(crate) fn unsigned(bits: u32) -> Scalar {
    match bits {
        8 => Scalar::U8,
        16 => Scalar::U16,
        64 => Scalar::U64,
        _ => Scalar::U32,
    }
}

/// A number, or a Rust constant that stands for one of the other operand's type.
pub trait Operand<'a>: Copy {
    /// This as a number, with the type of `other` if it has none of its own.
    fn beside(self, other: Number<'a>) -> Number<'a>;
}

impl<'a> Operand<'a> for Number<'a> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'a> Operand<'a> for f64 {
    fn beside(self, other: Number<'a>) -> Number<'a> {
        other.emitter.literal(other.scalar, eval::from_f64(self, other.scalar))
    }
}

macro_rules! integer_operands {
    ($($ty:ty),*) => {$(
        impl<'a> Operand<'a> for $ty {
            fn beside(self, other: Number<'a>) -> Number<'a> {
                other.emitter.literal(other.scalar, i128::from(self) as u64)
            }
        }
    )*};
}

integer_operands!(i32, u32, u64);

impl<'a> Number<'a> {
    /// The result of any arithmetic operation but those that only the math library uses.
    pub(crate) fn apply(alu: Alu, result: Scalar, args: &[Self]) -> Self {
        let (first, last) = (args[0], args[args.len() - 1]);
        match alu.signature() {
            Signature::Select => first.select(args[1], last),
            Signature::Bool(_) => Self::on_words(alu, result, args),
            Signature::Float(_) | Signature::CompareFloat => float::arithmetic(alu, result, args),
            Signature::Int(_) | Signature::Shift | Signature::CompareInt => {
                integer::arithmetic(alu, first, last).retyped(result)
            }
            _ => convert::conversion(alu, first, result),
        }
    }

    /// Emits the operation as it is, on numbers of one word.
    fn on_words(alu: Alu, result: Scalar, args: &[Self]) -> Self {
        let emitter = args[0].emitter;
        let words: [Value; 3] = std::array::from_fn(|at| args[at.min(args.len() - 1)].word());
        emitter.assemble(result, |ty| emitter.alu(alu, ty, &words[..alu.signature().arity()]))
    }

    /// The result of an operation that takes only this number.
    pub fn unary(self, alu: Alu) -> Self {
        Self::apply(alu, self.scalar, &[self])
    }

    pub(crate) fn binary(self, alu: Alu, other: impl Operand<'a>) -> Self {
        let result = if alu.is_comparison() { Scalar::Bool } else { self.scalar };
        Self::apply(alu, result, &[self, other.beside(self)])
    }

    /// The one of three operations that is for this number: a float, a signed integer or another.
    fn choose(self, [float, signed, other]: [Alu; 3]) -> Alu {
        match self.scalar {
            scalar if scalar.is_float() => float,
            scalar if scalar.is_signed() => signed,
            _ => other,
        }
    }

    /// `yes` where this condition holds, and otherwise `no`.
    pub fn select(self, yes: Self, no: impl Operand<'a>) -> Self {
        let no = no.beside(yes);
        let mut index = 0;
        self.emitter.assemble(yes.scalar, |ty| {
            index += 1;
            let args = [self.word(), yes.words[index - 1], no.words[index - 1]];
            self.emitter.alu(Alu::Select, ty, &args)
        })
    }

    /// This number, but `other` where `condition` holds.
    pub fn unless(self, condition: Self, other: impl Operand<'a>) -> Self {
        condition.select(other.beside(self), self)
    }

    /// `constant` as a number of this type.
    pub fn constant(self, constant: impl Operand<'a>) -> Self {
        constant.beside(self)
    }

    /// This number within two limits. A NaN gives the lower.
    pub fn clamp(self, least: impl Operand<'a>, most: impl Operand<'a>) -> Self {
        self.max(least).min(most)
    }

    /// Its only word, or its low one.
    pub fn word(self) -> Value {
        self.words[0]
    }

    pub(crate) fn words(&self) -> &[Value] {
        &self.words[..self.scalar.bits().div_ceil(32) as usize]
    }

    /// Each of its words as a number of its own.
    pub(crate) fn split(self) -> Numbers<'a> {
        match self.scalar.bits() {
            64 => self.halves().into_iter().collect(),
            _ => [self].into_iter().collect(),
        }
    }

    /// The number whose words are what `map` gives for each of this one's.
    pub(crate) fn map_words(self, mut map: impl FnMut(Self) -> Self) -> Self {
        match self.scalar.bits() {
            64 => Self::from_halves(self.halves().map(map)).retyped(self.scalar),
            _ => map(self),
        }
    }

    /// The low and the high half of a number of 64 bits, as unsigned integers.
    pub(crate) fn halves(self) -> [Self; 2] {
        self.words.map(|word| Self { scalar: Scalar::U32, words: [word; 2], ..self })
    }

    /// The unsigned integer of 64 bits with these halves.
    pub(crate) fn from_halves([low, high]: [Self; 2]) -> Self {
        Self { scalar: Scalar::U64, words: [low.word(), high.word()], ..low }
    }

    /// The same words as another type that has such words.
    pub fn retyped(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    /// The number as a `scalar`, if that differs from its type at most in the sign.
    pub(crate) fn as_type(self, scalar: Scalar) -> Option<Self> {
        (self.scalar.with_sign(false) == scalar.with_sign(false)).then_some(self.retyped(scalar))
    }

    pub(crate) fn signed(self) -> Self {
        self.retyped(self.scalar.with_sign(true))
    }

    pub(crate) fn unsigned(self) -> Self {
        self.retyped(self.scalar.with_sign(false))
    }

    /// The bits of its words, if they are literals.
    pub(crate) fn literal(self) -> Option<u64> {
        let function = self.emitter.function();
        self.words().iter().try_rfold(0, |bits, &word| Some(bits << 32 | function.literal(word)?))
    }

    /// The one of `choices` at this index, or the last if the index is too large.
    pub(crate) fn pick(self, choices: &[Self]) -> Self {
        let (&last, rest) = choices.split_last().expect("there is a choice");
        let numbered = rest.iter().enumerate();
        numbered.rfold(last, |later, (index, &it)| later.unless(self.equals(index as u32), it))
    }
}

/// Numbers are equal here if they are the same values of the kernel. [`Number::equals`] emits a test.
impl PartialEq for Number<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.words == other.words
    }
}

macro_rules! operations {
    (operators { $($trait:ident $method:ident $choices:expr,)* } methods { $($name:ident $alus:expr,)* }) => {
        $(impl<'a, T: Operand<'a>> $trait<T> for Number<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                use Alu::*;
                self.binary(for_truth(self.scalar, self.choose($choices)), other)
            }
        })*

        impl<'a> Number<'a> {
            $(
            #[doc = concat!("The result of `", stringify!($name), "` for the type of this number.")]
            pub fn $name(self, other: impl Operand<'a>) -> Self {
                use Alu::*;
                self.binary(for_truth(self.scalar, self.choose($alus)), other)
            })*
        }
    };
}

operations! {
    operators {
        Add add [FAdd, IAdd, IAdd],
        Sub sub [FSub, ISub, ISub],
        Mul mul [FMul, IMul, IMul],
        Div div [FDiv, SDiv, UDiv],
        Rem rem [UMod; 3],
        Shl shl [Shl; 3],
        Shr shr [UShr, SShr, UShr],
        BitAnd bitand [BitAnd; 3],
        BitOr bitor [BitOr; 3],
        BitXor bitxor [BitXor; 3],
    }
    methods {
        min [FMin, SMin, UMin],
        max [FMax, SMax, UMax],
        equals [FEq, IEq, IEq],
        differs [FNe, INe, INe],
        lt [FLt, SLt, ULt],
        le [FLe, SLe, ULe],
        gt [FGt, SGt, UGt],
        ge [FGe, SGe, UGe],
    }
}

/// The operation that does for truth values what `alu` does for integers, if `scalar` is `bool`.
fn for_truth(scalar: Scalar, alu: Alu) -> Alu {
    match alu {
        _ if scalar != Scalar::Bool => alu,
        Alu::BitAnd => Alu::And,
        Alu::BitOr => Alu::Or,
        Alu::BitNot => Alu::Not,
        Alu::IEq => Alu::Xnor,
        _ => Alu::Xor,
    }
}

impl Neg for Number<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(self.choose([Alu::FNeg, Alu::INeg, Alu::INeg]))
    }
}

impl Not for Number<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(for_truth(self.scalar, Alu::BitNot))
    }
}
