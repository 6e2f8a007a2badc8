//! Handles to scalars and vectors whose operators emit code, so that a definition reads as a formula.
//!
//! Unlike a [`Number`](crate::number::Number), a term keeps its vectors whole and emits only what SPIR-V has.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

use raddle_ir::intrinsic::Real;
use raddle_ir::{
    Alu, Block, Builder, Constants, Flags, Function, Intrinsic, Op, Scalar, Type, Value, eval,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) type Terms<'a> = SmallVec<[Term<'a>; 4]>;

/// The end of a block. It owns the function for the while, so that a term needs only one lifetime.
pub(super) struct Code(RefCell<State>);

struct State {
    function: Function,
    constants: Constants,
    block: Block,
    flags: Flags,
    /// The formulas of matrices repeat most of their products.
    emitted: FxHashMap<(Op, Type, SmallVec<[Value; 4]>), Value>,
}

impl Code {
    /// Lets `write` append instructions, of which equal ones are shared. Float arithmetic gets `flags`.
    pub(super) fn append<T>(
        b: &mut Builder<'_>,
        constants: &mut Constants,
        flags: Flags,
        write: impl FnOnce(&Self) -> T,
    ) -> T {
        let code = Self(RefCell::new(State {
            function: std::mem::replace(b.function, Function::placeholder()),
            constants: std::mem::take(constants),
            block: b.block,
            flags,
            emitted: FxHashMap::default(),
        }));
        let result = write(&code);
        let state = code.0.into_inner();
        (*b.function, *constants) = (state.function, state.constants);
        result
    }

    pub(super) fn term(&self, value: Value) -> Term<'_> {
        Term { code: self, value, ty: self.0.borrow().function[value].ty }
    }

    pub(super) fn emit(&self, op: Op, ty: Type, args: &[Term<'_>]) -> Term<'_> {
        let State { function, block, flags, emitted, .. } = &mut *self.0.borrow_mut();
        let key = (op, ty, args.iter().map(|arg| arg.value).collect());
        let value = *emitted.entry(key).or_insert_with_key(|(_, _, args)| {
            let value = Builder::at(function, *block).inst(op, ty, args);
            if matches!(op, Op::Alu(_)) && ty.component().is_some_and(Scalar::is_float) {
                function[value].flags = *flags;
            }
            value
        });
        Term { code: self, value, ty }
    }

    /// The scalar, vector or immediate with the bits of these components.
    pub(super) fn constant(&self, ty: Type, components: &[u64]) -> Term<'_> {
        let State { function, constants, .. } = &mut *self.0.borrow_mut();
        let op = match *components {
            [bits] => Op::Literal(bits),
            _ => Op::Constant(constants.numeric(ty, components)),
        };
        Term { code: self, value: function.leaf(op, ty), ty }
    }

    /// The scalar, vector or matrix with these components, column by column.
    pub(super) fn compose<'a>(&'a self, ty: Type, components: &[Term<'a>]) -> Term<'a> {
        match components {
            &[only] => only,
            _ if ty.columns() == 1 => self.emit(Op::Construct, ty, components),
            _ => {
                let column = Type::vector(components[0].scalar(), ty.rows());
                let columns = components.chunks(ty.rows() as usize);
                let columns: Terms<'_> = columns.map(|all| self.compose(column, all)).collect();
                self.emit(Op::Construct, ty, &columns)
            }
        }
    }
}

/// A value. Its type decides whether an operator is that of floats, or of signed or unsigned integers.
#[derive(Clone, Copy)]
pub(super) struct Term<'a> {
    pub(super) code: &'a Code,
    pub(super) value: Value,
    pub(super) ty: Type,
}

/// A term, or a number that takes the type of the other operand. A scalar serves every component.
pub(super) trait Operand<'a> {
    fn beside(self, other: Term<'a>) -> Term<'a>;
}

impl<'a> Operand<'a> for Term<'a> {
    fn beside(self, other: Self) -> Self {
        match other.ty.rows() {
            rows if rows == self.ty.rows() => self,
            rows => {
                self.code.compose(Type::vector(self.scalar(), rows), &[self; 4][..rows as usize])
            }
        }
    }
}

impl<'a> Operand<'a> for f64 {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        other.filled(eval::from_f64(self, other.scalar()))
    }
}

impl<'a> Operand<'a> for i64 {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        other.filled(eval::truncate(self.cast_unsigned(), other.scalar()))
    }
}

impl<'a> Term<'a> {
    pub(super) fn scalar(self) -> Scalar {
        self.ty.component().expect("only numbers have definitions")
    }

    fn filled(self, bits: u64) -> Self {
        self.code.constant(self.ty, &[bits; 4][..self.ty.rows() as usize])
    }

    /// A number in this term's type and shape.
    pub(super) fn number(self, number: impl Operand<'a>) -> Self {
        number.beside(self)
    }

    /// One component of a vector, or the scalar itself.
    pub(super) fn at(self, index: u32) -> Self {
        if self.ty.rows() == 1 { self } else { self.part(Type::scalar(self.scalar()), index) }
    }

    pub(super) fn part(self, ty: Type, index: u32) -> Self {
        self.code.emit(Op::Extract, ty, &[self, self.code.constant(Type::VOID, &[index.into()])])
    }

    /// All components, column by column.
    pub(super) fn components(self) -> Terms<'a> {
        let (columns, rows) = (self.ty.columns(), self.ty.rows());
        let column = |index| match columns {
            1 => self,
            _ => self.part(Type::vector(self.scalar(), rows), index),
        };
        (0..columns * rows).map(|index| column(index / rows).at(index % rows)).collect()
    }

    pub(super) fn unary(self, alu: Alu) -> Self {
        self.code.emit(Op::Alu(alu), self.ty, &[self])
    }

    pub(super) fn binary(self, alu: Alu, other: impl Operand<'a>) -> Self {
        let ty = if alu.is_comparison() { self.ty.with_component(Scalar::Bool) } else { self.ty };
        self.code.emit(Op::Alu(alu), ty, &[self, other.beside(self)])
    }

    /// An intrinsic of this term and the `rest`, with this term's type.
    pub(super) fn call(self, intrinsic: Intrinsic, rest: &[Self]) -> Self {
        let args: Terms<'_> = [self].iter().chain(rest).copied().collect();
        self.code.emit(Op::Intrinsic(intrinsic), self.ty, &args)
    }

    /// An intrinsic of this term alone, with its shape.
    pub(super) fn call_to(self, intrinsic: Intrinsic, to: Scalar) -> Self {
        self.code.emit(Op::Intrinsic(intrinsic), self.ty.with_component(to), &[self])
    }

    /// The conversion `alu`, unless the components already are of that type.
    pub(super) fn convert(self, alu: Alu, to: Scalar) -> Self {
        if self.scalar() == to {
            return self;
        }
        self.code.emit(Op::Alu(alu), self.ty.with_component(to), &[self])
    }

    /// The same bits as another type, or an integer in another width.
    pub(super) fn cast(self, to: Scalar) -> Self {
        match self.scalar().bits() == to.bits() {
            true => self.convert(Alu::Bitcast, to),
            false if to.is_signed() => self.convert(Alu::SConvert, to),
            false => self.convert(Alu::UConvert, to),
        }
    }

    pub(super) fn signed(self) -> Self {
        self.cast(self.scalar().with_sign(true))
    }

    pub(super) fn unsigned(self) -> Self {
        self.cast(self.scalar().with_sign(false))
    }

    /// This term, but `other` where the condition holds.
    pub(super) fn unless(self, condition: Self, other: impl Operand<'a>) -> Self {
        self.code.emit(Op::Alu(Alu::Select), self.ty, &[condition, other.beside(self), self])
    }

    pub(super) fn clamp(self, low: impl Operand<'a>, high: impl Operand<'a>) -> Self {
        let clamp = self.pick([Intrinsic::FClamp, Intrinsic::SClamp, Intrinsic::UClamp]);
        self.call(clamp, &[low.beside(self), high.beside(self)])
    }

    pub(super) fn less(self, other: impl Operand<'a>) -> Self {
        self.binary(self.pick([Alu::FLt, Alu::SLt, Alu::ULt]), other)
    }

    pub(super) fn greater(self, other: impl Operand<'a>) -> Self {
        self.binary(self.pick([Alu::FGt, Alu::SGt, Alu::UGt]), other)
    }

    pub(super) fn equals(self, other: impl Operand<'a>) -> Self {
        self.binary(self.pick([Alu::FEq, Alu::IEq, Alu::IEq]), other)
    }

    /// The first choice for a float or a truth value, the second if signed, and the third if unsigned.
    fn pick<T>(self, [other, signed, unsigned]: [T; 3]) -> T {
        match self.scalar() {
            scalar if scalar.is_signed() => signed,
            scalar if scalar.is_int() => unsigned,
            _ => other,
        }
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $($alu:ident)*;)*) => {$(
        impl<'a, T: Operand<'a>> $name<T> for Term<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(self.pick([$(Alu::$alu),*]), other)
            }
        }
    )*};
}

operators! {
    Add add FAdd IAdd IAdd;
    Sub sub FSub ISub ISub;
    Mul mul FMul IMul IMul;
    Div div FDiv SDiv UDiv;
    BitAnd bitand And BitAnd BitAnd;
    BitOr bitor Or BitOr BitOr;
    BitXor bitxor Xor BitXor BitXor;
    Shl shl Shl Shl Shl;
    Shr shr UShr SShr UShr;
}

impl Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(self.pick([Alu::FNeg, Alu::INeg, Alu::INeg]))
    }
}

impl Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(self.pick([Alu::Not, Alu::BitNot, Alu::BitNot]))
    }
}

impl Real for Term<'_> {
    fn like(self, value: f64) -> Self {
        self.number(value)
    }

    fn as_wide_as(self, other: Self) -> Self {
        self.convert(Alu::FConvert, other.scalar())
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
        no.unless(self.less(0.0), yes)
    }
}
