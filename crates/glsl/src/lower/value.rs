//! Values, and the one function through which arithmetic is emitted.

use raddle_ir::{Alu, Constant, Flags, Intrinsic, Op, Scalar, Type, Value, eval};
use smallvec::SmallVec;

use super::Lowerer;
use super::digits::DigitsId;
use super::memory::Sharing;

/// The value of an expression.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rvalue {
    pub(super) form: Form,
    pub(super) ty: Type,
    pub(super) precision: Precision,
    pub(super) is_non_uniform: bool,
    /// Whether it was computed from constants and specialization constants alone.
    pub(super) is_from_constants: bool,
    /// For a reference or a handle, the qualifiers that hold for accesses through it.
    pub(super) sharing: Sharing,
    pub(super) digits: Option<DigitsId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// A constant scalar; or, with the type `void`, an immediate.
    Bits(u64),
    /// Any other constant that is known now.
    Constant(Constant),
    /// A constant that the host may change.
    Specialized(Constant),
    Runtime(Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precision {
    /// That of a literal, which takes the precision of the other operands.
    Open,
    /// `mediump` or `lowp`, which SPIR-V does not tell apart.
    Relaxed,
    High,
}

impl Precision {
    /// Whether a value of type `ty` with this precision is marked `RelaxedPrecision`.
    pub(super) fn relaxes(self, ty: Type) -> bool {
        self == Self::Relaxed && ty.component().is_none_or(|scalar| scalar.bits() == 32)
    }
}

impl Rvalue {
    /// The result of something that has none.
    pub(super) const VOID: Self = Self::new(Form::Bits(0), Type::VOID);

    pub(super) const fn new(form: Form, ty: Type) -> Self {
        let is_from_constants = !matches!(form, Form::Runtime(_));
        Self {
            form,
            ty,
            precision: Precision::Open,
            is_non_uniform: false,
            is_from_constants,
            sharing: Sharing::NONE,
            digits: None,
        }
    }

    pub(super) fn runtime(value: Value, ty: Type) -> Self {
        Self { precision: Precision::High, ..Self::new(Form::Runtime(value), ty) }
    }

    pub(super) fn scalar(scalar: Scalar, bits: u64) -> Self {
        Self::new(Form::Bits(bits), Type::scalar(scalar))
    }

    /// The whole number `number`, of any scalar type.
    pub(super) fn number(scalar: Scalar, number: u8) -> Self {
        let bits =
            if scalar.is_float() { eval::from_f64(number.into(), scalar) } else { number.into() };
        Self::scalar(scalar, bits)
    }

    pub(super) fn u32(word: u32) -> Self {
        Self::scalar(Scalar::U32, word.into())
    }

    pub(super) fn immediate(word: u32) -> Self {
        Self::new(Form::Bits(word.into()), Type::VOID)
    }

    pub(super) fn is_constant(self) -> bool {
        !matches!(self.form, Form::Runtime(_))
    }

    pub(super) fn is_known(self) -> bool {
        matches!(self.form, Form::Bits(_) | Form::Constant(_))
    }

    /// The number that it is, if it is an integer that is known now.
    pub(super) fn integer(self) -> Option<i64> {
        match (self.form, self.ty.as_scalar()?) {
            (Form::Bits(bits), scalar) if scalar.is_signed() => Some(eval::to_i64(bits, scalar)),
            (Form::Bits(bits), scalar) if scalar.is_int() => {
                Some(bits.try_into().unwrap_or(i64::MAX))
            }
            _ => None,
        }
    }

    pub(super) fn flags(self) -> Flags {
        let flag = |is_set, flag| if is_set { flag } else { Flags::NONE };
        flag(self.precision.relaxes(self.ty), Flags::RELAXED)
            | flag(self.is_non_uniform, Flags::NON_UNIFORM)
    }
}

impl Lowerer<'_> {
    /// The IR value for `rvalue` in the present function.
    #[inline]
    pub(super) fn operand(&mut self, rvalue: Rvalue) -> Value {
        match rvalue.form {
            Form::Runtime(value) => value,
            Form::Bits(bits) => self.body.function.leaf(Op::Literal(bits), rvalue.ty),
            Form::Constant(it) | Form::Specialized(it) => {
                self.body.function.leaf(Op::Constant(it), rvalue.ty)
            }
        }
    }

    /// The result of `op`: a constant if the operands allow it, and else a new instruction.
    #[inline]
    pub(super) fn emit(&mut self, op: Op, ty: Type, args: &[Rvalue]) -> Rvalue {
        let precision =
            args.iter().fold(Precision::Open, |highest, arg| highest.max(arg.precision));
        self.emit_with(precision, op, ty, args)
    }

    /// As [`Self::emit`], for an operation whose precision is not that of its operands.
    pub(super) fn emit_with(
        &mut self,
        precision: Precision,
        op: Op,
        ty: Type,
        args: &[Rvalue],
    ) -> Rvalue {
        let mut result = Rvalue::new(Form::Bits(0), ty);
        let mut is_constant = !args.is_empty();
        for arg in args {
            result.is_non_uniform |= arg.is_non_uniform;
            result.sharing |= arg.sharing;
            result.is_from_constants &= arg.is_from_constants;
            is_constant &= arg.is_constant();
        }
        if ty.component() != Some(Scalar::Bool) {
            result.precision = precision;
        }
        if is_constant && let Some(form) = self.fold(op, ty, args) {
            result.form = form;
            if !self.digits.is_empty() {
                result.digits = self.fold_digits(op, args, result);
            }
            return result;
        }
        let value = match *args {
            [a, b] => {
                let operands = [self.operand(a), self.operand(b)];
                self.body.inst(op, ty, &operands)
            }
            _ => {
                let mut operands = SmallVec::<[Value; 8]>::new();
                args.iter().for_each(|&arg| operands.push(self.operand(arg)));
                self.body.inst(op, ty, &operands)
            }
        };
        result.is_from_constants &= op.effect() == raddle_ir::Effect::Pure;
        result.is_non_uniform &= ty != Type::VOID;
        self.body.function[value].flags = result.flags();
        Rvalue { form: Form::Runtime(value), ..result }
    }

    #[inline]
    pub(super) fn alu(&mut self, alu: Alu, ty: Type, args: &[Rvalue]) -> Rvalue {
        self.emit(Op::Alu(alu), ty, args)
    }

    /// An intrinsic whose result, if it has one, has full precision.
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, args: &[Rvalue]) -> Rvalue {
        self.emit_with(Precision::High, Op::Intrinsic(intrinsic), ty, args)
    }

    /// A part of a composite.
    pub(super) fn extract(&mut self, composite: Rvalue, index: u32) -> Rvalue {
        let ty = self.module.types.part(composite.ty, Some(index.into())).unwrap_or(composite.ty);
        if ty == composite.ty {
            return composite;
        }
        self.emit(Op::Extract, ty, &[composite, Rvalue::immediate(index)])
    }

    /// The chosen components of a scalar or vector.
    pub(super) fn shuffle(&mut self, vector: Rvalue, components: &[u8]) -> Rvalue {
        let rows = components.len() as u32;
        match (components, vector.ty.component()) {
            (&[only], _) => self.extract(vector, only.into()),
            _ if vector.ty.rows() == 1 => self.splat(vector, rows),
            _ if components.iter().copied().eq(0..vector.ty.rows() as u8) => vector,
            (_, scalar) => {
                let mut args = [vector; 6];
                for (arg, &component) in args[2..].iter_mut().zip(components) {
                    *arg = Rvalue::immediate(component.into());
                }
                let ty = Type::vector(scalar.unwrap_or(Scalar::F32), rows);
                self.emit(Op::Shuffle, ty, &args[..2 + components.len()])
            }
        }
    }

    /// The first `rows` components of a vector.
    pub(super) fn truncate(&mut self, vector: Rvalue, rows: u32) -> Rvalue {
        self.shuffle(vector, &[0, 1, 2, 3][..rows as usize])
    }

    /// A scalar repeated `rows` times. Anything else stays as it is.
    pub(super) fn splat(&mut self, value: Rvalue, rows: u32) -> Rvalue {
        match value.ty.as_scalar() {
            Some(scalar) if rows > 1 => {
                self.emit(Op::Construct, Type::vector(scalar, rows), &[value; 4][..rows as usize])
            }
            _ => value,
        }
    }

    /// The whole number `number` in every component of a scalar or vector type.
    pub(super) fn filled(&mut self, scalar: Scalar, rows: u32, number: u8) -> Rvalue {
        self.splat(Rvalue::number(scalar, number), rows)
    }
}
