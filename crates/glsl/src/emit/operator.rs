//! Unary and binary operators on values that have been evaluated.

use raddle_glsl_tables::availability::Extension;
use raddle_ir::{Alu, Intrinsic, Op, Scalar, Type};

use super::Emitter;
use crate::syntax::{At, Kind, Reported, Result};
use crate::types::scalar_distance;
use crate::value::Rvalue;

/// The operation for an arithmetic, bitwise or ordering operator on this component type.
fn operation(operator: Kind, scalar: Scalar) -> Option<Op> {
    use Alu::*;
    let (float, signed, unsigned) = match operator {
        _ if scalar == Scalar::Bool || scalar.is_compact() => return None,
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
    Some(Op::Alu(match scalar {
        _ if scalar.is_float() => float?,
        _ if scalar.is_signed() => signed,
        _ => unsigned,
    }))
}

impl Emitter<'_, '_> {
    pub(crate) fn unary(&mut self, at: At, operator: Kind, value: Rvalue) -> Result<Rvalue> {
        self.cx.require_arithmetic(at, value.ty)?;
        let alu = match (
            operator,
            self.types.component(value.ty).filter(|scalar| !scalar.is_compact()),
        ) {
            (Kind::Bang, _) if value.ty == Type::BOOL => Alu::Not,
            (Kind::Plus, Some(scalar)) if scalar != Scalar::Bool => return Ok(value),
            (Kind::Minus, Some(scalar)) if scalar.is_float() => Alu::FNeg,
            (Kind::Minus, Some(scalar)) if scalar.is_int() => Alu::INeg,
            (Kind::Tilde, Some(scalar)) if scalar.is_int() && value.ty.component().is_some() => {
                Alu::BitNot
            }
            _ => return Err(self.no_unary_operator(at, operator, value.ty)),
        };
        if value.ty.columns() == 1 {
            return Ok(self.alu(alu, value.ty, &[value]));
        }
        Ok(self.build_columns(value.ty, &mut |emit, index| {
            let column = emit.extract(value, index);
            emit.alu(alu, column.ty, &[column])
        }))
    }

    /// Any binary operator but `&&`, `||` and the comma.
    pub(crate) fn binary(
        &mut self,
        at: At,
        operator: Kind,
        left: Rvalue,
        right: Rvalue,
    ) -> Result<Rvalue> {
        let mut operands = [left, right];
        let result = match operator {
            Kind::Equal | Kind::NotEqual => {
                self.unify(&mut operands);
                let join = if operator == Kind::Equal { Alu::And } else { Alu::Or };
                if operands[0].ty == operands[1].ty {
                    return self.compare(at, join, operands[0], operands[1]);
                }
                None
            }
            Kind::Xor if [left.ty, right.ty] == [Type::BOOL; 2] => {
                Some(self.alu(Alu::Xor, Type::BOOL, &operands))
            }
            Kind::Xor => None,
            _ if left.ty.component().is_some() && right.ty.component().is_some() => {
                self.numeric_binary(operator, &mut operands)
            }
            _ if self.types.is_reference(left.ty) || self.types.is_reference(right.ty) => {
                let providers = &[Extension::EXT_buffer_reference2];
                self.cx.require_extension(at, "arithmetic on references", providers)?;
                self.reference_binary(operator, left, right)
            }
            _ => self.cooperative_binary(operator, left, right),
        };
        result.ok_or_else(|| self.no_binary_operator(at, operator, left.ty, right.ty))
    }

    #[cold]
    pub(crate) fn no_unary_operator(&mut self, at: At, operator: Kind, ty: Type) -> Reported {
        error!(self.cx, at, "`{operator}` does not apply to `{}`", self.types.name_of(ty))
    }

    #[cold]
    pub(crate) fn no_binary_operator(
        &mut self,
        at: At,
        operator: Kind,
        left: Type,
        right: Type,
    ) -> Reported {
        let first = self.types.name_of(left);
        let second = self.types.name_of(right);
        error!(self.cx, at, "`{operator}` does not apply to `{first}` and `{second}`");
        let function = match operator {
            Kind::Percent if left.component().is_some_and(Scalar::is_float) => "mod",
            _ if left.rows() == 1 => return Reported,
            Kind::Less => "lessThan",
            Kind::LessEqual => "lessThanEqual",
            Kind::Greater => "greaterThan",
            Kind::GreaterEqual => "greaterThanEqual",
            _ => return Reported,
        };
        self.cx.note(format_args!("the function `{function}` does"))
    }

    fn numeric_binary(&mut self, operator: Kind, operands: &mut [Rvalue; 2]) -> Option<Rvalue> {
        if matches!(operator, Kind::ShiftLeft | Kind::ShiftRight) {
            return self.shift(operator, operands[0], operands[1]);
        }
        let scalar = self.unify(operands)?;
        let op = operation(operator, scalar)?;
        let [left, right] = *operands;
        let single = Type::scalar(scalar);
        if matches!(operator, Kind::Less | Kind::LessEqual | Kind::Greater | Kind::GreaterEqual) {
            return (left.ty == single && right.ty == single)
                .then(|| self.op(op, Type::BOOL, operands));
        }
        if left.ty == right.ty && left.ty.columns() == 1 {
            return Some(self.op(op, left.ty, operands));
        }
        if op == Op::Alu(Alu::FMul) {
            return self.product(left, right, scalar);
        }
        let ty = if left.ty == single { right.ty } else { left.ty };
        (right.ty == ty || right.ty == single).then(|| self.componentwise(op, ty, left, right))
    }

    /// The operands of a shift keep their own types, and the result has that of the left one.
    fn shift(&mut self, operator: Kind, value: Rvalue, count: Rvalue) -> Option<Rvalue> {
        let op = operation(operator, value.ty.component()?)?;
        if !count.ty.component()?.is_int() {
            return None;
        }
        let count = self.splat(count, value.ty.rows());
        (count.ty.rows() == value.ty.rows())
            .then(|| self.op_with_precision(value.precision, op, value.ty, &[value, count]))
    }

    /// The linear-algebraic product of floats that are not two scalars or two vectors of one size.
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
        Some(self.op(Op::Intrinsic(intrinsic), ty, &[left, right]))
    }

    /// Applies `op` to each component of operands that have the type `ty` or are scalars.
    pub(crate) fn componentwise(
        &mut self,
        op: Op,
        ty: Type,
        left: Rvalue,
        right: Rvalue,
    ) -> Rvalue {
        let left = self.splat(left, ty.rows());
        let right = self.splat(right, ty.rows());
        if ty.columns() == 1 {
            return self.op(op, ty, &[left, right]);
        }
        self.build_columns(ty, &mut |emit, index| {
            let left = if left.ty == ty { emit.extract(left, index) } else { left };
            let right = if right.ty == ty { emit.extract(right, index) } else { right };
            emit.op(op, left.ty, &[left, right])
        })
    }

    /// A reference plus or minus a count of blocks, or the count of blocks between two references.
    #[cold]
    fn reference_binary(&mut self, operator: Kind, left: Rvalue, right: Rvalue) -> Option<Rvalue> {
        const ADDRESS: Type = Type::scalar(Scalar::U64);
        let Some(block) = self.types.as_reference(left.ty) else {
            return if operator == Kind::Plus {
                self.reference_binary(operator, right, left)
            } else {
                None
            };
        };
        let block = &self.types.structs[block];
        let referent = block.referent.filter(|_| !block.summary.has_unsized)?;
        let stride = referent.size.next_multiple_of(referent.alignment.into());
        let address = self.reference_as_integer(left);

        if right.ty == left.ty && operator == Kind::Minus {
            let other = self.reference_as_integer(right);
            let bytes = self.alu(Alu::ISub, ADDRESS, &[address, other]);
            let bytes = self.convert(bytes, Scalar::I64);
            return Some(self.alu(
                Alu::SDiv,
                bytes.ty,
                &[bytes, Rvalue::scalar(Scalar::I64, stride)],
            ));
        }
        if !right.has_integer_type() || !matches!(operator, Kind::Plus | Kind::Minus) {
            return None;
        }
        let count = self.convert(right, Scalar::U64);
        let bytes = self.alu(Alu::IMul, ADDRESS, &[count, Rvalue::scalar(Scalar::U64, stride)]);
        let address = self.op(operation(operator, Scalar::U64)?, ADDRESS, &[address, bytes]);
        Some(self.intrinsic(Intrinsic::ConvertUToPtr, left.ty, &[address]))
    }

    /// Arithmetic on two cooperative matrices of one type, or a matrix times a scalar.
    #[cold]
    fn cooperative_binary(
        &mut self,
        operator: Kind,
        left: Rvalue,
        right: Rvalue,
    ) -> Option<Rvalue> {
        let scalar = self.types.component(left.ty)?;
        self.types.component(right.ty)?;
        match (left.ty.component(), right.ty.as_scalar(), operator) {
            (None, _, Kind::Plus | Kind::Minus | Kind::Star | Kind::Slash)
                if left.ty == right.ty =>
            {
                Some(self.op(operation(operator, scalar)?, left.ty, &[left, right]))
            }
            (None, Some(factor), Kind::Star) if !scalar.is_compact() => {
                scalar_distance(self.cx, factor, scalar)?;
                let factor = self.convert(right, scalar);
                Some(self.intrinsic(Intrinsic::MatrixTimesScalar, left.ty, &[left, factor]))
            }
            (Some(_), _, Kind::Star) => self.cooperative_binary(operator, right, left),
            _ => None,
        }
    }
}
