//! Unary and binary operators on values.

use raddle_glsl_tables::availability::{Availability, Extension};
use raddle_ir::{Alu, Intrinsic, Op, Scalar, Type};

use super::Lowerer;
use super::value::Rvalue;
use crate::ast::At;
use crate::message::{Reported, Result};
use crate::token::Kind;

/// The operation for an arithmetic, bitwise or ordering operator on this component type.
fn operation(operator: Kind, scalar: Scalar) -> Option<Op> {
    use Alu::*;
    let (float, signed, unsigned) = match operator {
        _ if scalar == Scalar::Bool => return None,
        Kind::Plus => (Some(FAdd), IAdd, IAdd),
        Kind::Minus => (Some(FSub), ISub, ISub),
        Kind::Star => (Some(FMul), IMul, IMul),
        Kind::Slash => (Some(FDiv), SDiv, UDiv),
        Kind::Percent => (None, SMod, UMod),
        Kind::Ampersand => (None, BitAnd, BitAnd),
        Kind::Bar => (None, BitOr, BitOr),
        Kind::Caret => (None, BitXor, BitXor),
        Kind::ShiftLeft => (None, Shl, Shl),
        Kind::ShiftRight => (None, SShr, UShr),
        Kind::Less => (Some(FLt), SLt, ULt),
        Kind::LessEqual => (Some(FLe), SLe, ULe),
        Kind::Greater => (Some(FGt), SGt, UGt),
        Kind::GreaterEqual => (Some(FGe), SGe, UGe),
        _ => return None,
    };
    let alu = if scalar.is_signed() { signed } else { unsigned };
    if scalar.is_float() { float } else { Some(alu) }.map(Op::Alu)
}

impl Lowerer<'_> {
    pub(super) fn unary(&mut self, at: At, operator: Kind, value: Rvalue) -> Result<Rvalue> {
        self.require_arithmetic(at, value.ty)?;
        let alu = match (operator, self.component(value.ty)) {
            (Kind::Bang, _) if value.ty == Type::BOOL => Alu::Not,
            (Kind::Plus, Some(scalar)) if scalar != Scalar::Bool => return Ok(value),
            (Kind::Minus, Some(scalar)) if scalar.is_float() => Alu::FNeg,
            (Kind::Minus, Some(scalar)) if scalar.is_int() => Alu::INeg,
            (Kind::Tilde, Some(scalar)) if scalar.is_int() && value.ty.component().is_some() => {
                Alu::BitNot
            }
            _ => {
                let (operator, ty) =
                    (operator.spelling().unwrap_or_default(), self.name_of(value.ty));
                fail!(self, at, "`{operator}` does not apply to `{ty}`")
            }
        };
        Ok(self.componentwise(Op::Alu(alu), value.ty, [value]))
    }

    /// Any binary operator but `&&`, `||` and the comma.
    pub(super) fn binary(
        &mut self,
        at: At,
        operator: Kind,
        left: Rvalue,
        right: Rvalue,
    ) -> Result<Rvalue> {
        let is_numeric = left.ty.component().is_some() && right.ty.component().is_some();
        let result = match operator {
            Kind::Equal | Kind::NotEqual => {
                let (left, right) =
                    self.unify(left, right).map_or((left, right), |(a, b, _)| (a, b));
                let join = if operator == Kind::Equal { Alu::And } else { Alu::Or };
                (left.ty == right.ty).then(|| self.compare(at, join, left, right)).transpose()?
            }
            Kind::Xor => ([left.ty, right.ty] == [Type::BOOL; 2])
                .then(|| self.alu(Alu::Xor, Type::BOOL, &[left, right])),
            _ if is_numeric => self.numeric_binary(operator, left, right),
            _ if self.as_reference(left.ty).or(self.as_reference(right.ty)).is_some() => {
                self.require(
                    at,
                    "arithmetic on references",
                    &Availability::under(&[Extension::EXT_buffer_reference2]),
                )?;
                self.reference_binary(operator, left, right)
            }
            _ => self.cooperative_binary(operator, left, right),
        };
        result.ok_or_else(|| self.no_operator(at, operator, left.ty, right.ty))
    }

    #[cold]
    pub(super) fn no_operator(
        &mut self,
        at: At,
        operator: Kind,
        left: Type,
        right: Type,
    ) -> Reported {
        let (text, a, b) =
            (operator.spelling().unwrap_or_default(), self.name_of(left), self.name_of(right));
        self.error(at, format!("`{text}` does not apply to `{a}` and `{b}`"));
        let function = match operator {
            Kind::Percent if left.component().is_some_and(Scalar::is_float) => "mod",
            _ if left.rows() == 1 => return Reported,
            Kind::Less => "lessThan",
            Kind::LessEqual => "lessThanEqual",
            Kind::Greater => "greaterThan",
            Kind::GreaterEqual => "greaterThanEqual",
            _ => return Reported,
        };
        self.report.note(format!("the function `{function}` does"))
    }

    fn numeric_binary(&mut self, operator: Kind, left: Rvalue, right: Rvalue) -> Option<Rvalue> {
        if matches!(operator, Kind::ShiftLeft | Kind::ShiftRight) {
            let op = operation(operator, left.ty.component()?)
                .filter(|_| right.ty.component().is_some_and(Scalar::is_int))?;
            let count = self.splat(right, left.ty.rows());
            return (count.ty.rows() == left.ty.rows())
                .then(|| self.emit_with(left.precision, op, left.ty, &[left, count]));
        }
        let (left, right, scalar) = self.unify(left, right)?;
        let (op, single) = (operation(operator, scalar)?, Type::scalar(scalar));
        if operator.precedence() == Kind::Less.precedence() {
            return ([left.ty, right.ty] == [single; 2])
                .then(|| self.emit(op, Type::BOOL, &[left, right]));
        }
        if op == Op::Alu(Alu::FMul) && (left.ty != right.ty || left.ty.columns() > 1) {
            return self.product(left, right, scalar);
        }
        let ty = if left.ty == single { right.ty } else { left.ty };
        (right.ty == ty || right.ty == single).then(|| self.componentwise(op, ty, [left, right]))
    }

    /// The product of floats that are not two scalars or two vectors of one size.
    fn product(&mut self, left: Rvalue, right: Rvalue, scalar: Scalar) -> Option<Rvalue> {
        use Intrinsic::*;
        let shape = |value: Rvalue| (value.ty.columns(), value.ty.rows());
        let (intrinsic, ty) = match (shape(left), shape(right)) {
            ((1, 1), _) => return self.product(right, left, scalar),
            ((1, _), (1, 1)) => (VectorTimesScalar, left.ty),
            (_, (1, 1)) => (MatrixTimesScalar, left.ty),
            ((1, _), (1, _)) => return None,
            ((1, inner), (columns, rows)) if inner == rows => {
                (VectorTimesMatrix, Type::vector(scalar, columns))
            }
            ((inner, rows), (1, count)) if inner == count => {
                (MatrixTimesVector, Type::vector(scalar, rows))
            }
            ((inner, rows), (columns, count)) if inner == count => {
                (MatrixTimesMatrix, Type::matrix(scalar, columns, rows))
            }
            _ => return None,
        };
        Some(self.emit(Op::Intrinsic(intrinsic), ty, &[left, right]))
    }

    /// `op` on each component of operands that have the type `ty` or are scalars.
    #[inline]
    pub(super) fn componentwise<const N: usize>(
        &mut self,
        op: Op,
        ty: Type,
        mut args: [Rvalue; N],
    ) -> Rvalue {
        if ty.rows() > 1 {
            args = args.map(|arg| self.splat(arg, ty.rows()));
        }
        if ty.columns() == 1 {
            return self.emit(op, ty, &args);
        }
        self.map_columns(ty, |this, index| {
            let columns = args.map(|arg| if arg.ty == ty { this.extract(arg, index) } else { arg });
            this.emit(op, columns[0].ty, &columns)
        })
    }

    /// The matrix whose columns `column` gives.
    pub(super) fn map_columns(
        &mut self,
        ty: Type,
        mut column: impl FnMut(&mut Self, u32) -> Rvalue,
    ) -> Rvalue {
        let mut columns = [Rvalue::VOID; 4];
        for index in 0..ty.columns() {
            columns[index as usize] = column(self, index);
        }
        self.emit(Op::Construct, ty, &columns[..ty.columns() as usize])
    }

    /// A reference plus or minus a count of blocks, or the count between two references.
    pub(super) fn reference_binary(
        &mut self,
        operator: Kind,
        left: Rvalue,
        right: Rvalue,
    ) -> Option<Rvalue> {
        let Some(block) = self.as_reference(left.ty) else {
            return self.reference_binary(
                Some(operator).filter(|&it| it == Kind::Plus)?,
                right,
                left,
            );
        };
        let (alignment, size) =
            self.structs[block].referent.filter(|_| !self.structs[block].contents.has_unsized)?;
        let (long, stride) = (Type::scalar(Scalar::U64), size.next_multiple_of(alignment.into()));
        let address = self.reference_as_integer(left);
        if right.ty == left.ty && operator == Kind::Minus {
            let other = self.reference_as_integer(right);
            let bytes = self.alu(Alu::ISub, long, &[address, other]);
            let operands = [self.convert(bytes, Scalar::I64), Rvalue::scalar(Scalar::I64, stride)];
            return Some(self.alu(Alu::SDiv, operands[0].ty, &operands));
        }
        let is_count =
            right.ty.as_scalar()?.is_int() && matches!(operator, Kind::Plus | Kind::Minus);
        let op = operation(operator, Scalar::U64).filter(|_| is_count)?;
        let count = self.convert(right, Scalar::U64);
        let bytes = self.alu(Alu::IMul, long, &[count, Rvalue::scalar(Scalar::U64, stride)]);
        let address = self.emit(op, long, &[address, bytes]);
        Some(self.intrinsic(Intrinsic::ConvertUToPtr, left.ty, &[address]))
    }

    fn cooperative_binary(
        &mut self,
        operator: Kind,
        left: Rvalue,
        right: Rvalue,
    ) -> Option<Rvalue> {
        let scalar = self.component(left.ty).filter(|_| self.component(right.ty).is_some())?;
        match (left.ty.component(), right.ty.as_scalar(), operator) {
            (None, _, Kind::Plus | Kind::Minus | Kind::Star | Kind::Slash)
                if left.ty == right.ty =>
            {
                Some(self.emit(operation(operator, scalar)?, left.ty, &[left, right]))
            }
            (None, Some(factor), Kind::Star) => {
                self.scalar_distance(factor, scalar)?;
                let factor = self.convert(right, scalar);
                Some(self.intrinsic(Intrinsic::MatrixTimesScalar, left.ty, &[left, factor]))
            }
            (Some(_), _, Kind::Star) => self.cooperative_binary(operator, right, left),
            _ => None,
        }
    }
}
