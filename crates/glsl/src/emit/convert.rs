//! Conversions between component types, whether implicit or asked for by a constructor.

use raddle_ir::spirv::Capability;
use raddle_ir::{Alu, Intrinsic, Op, Scalar, Type};

use super::{Emitter, Need};
use crate::syntax::{At, Reported, Result};
use crate::types::{distance, integer_type, scalar_distance, usual_type};
use crate::value::{Precision, Rvalue};

impl Emitter<'_, '_> {
    /// `value` as the type `to`, by an implicit conversion if one is needed.
    #[inline]
    pub(crate) fn coerce(&mut self, at: At, value: Rvalue, to: Type) -> Result<Rvalue> {
        if value.ty == to { Ok(value) } else { self.convert_implicitly(at, value, to) }
    }

    #[inline(never)]
    fn convert_implicitly(&mut self, at: At, value: Rvalue, to: Type) -> Result<Rvalue> {
        if let Some(scalar) = to.component()
            && distance(self.cx, value.ty, to).is_some()
        {
            return Ok(self.convert(value, scalar));
        }
        let name = self.types.name_of(to);
        error!(self.cx, at, "expected `{name}`, found `{}`", self.types.name_of(value.ty));
        if to.component().is_some()
            && value.ty.component().is_some()
            && value.ty.rows() >= to.rows()
        {
            self.cx.note(format_args!("write `{name}(...)` to convert it"));
        }
        Err(Reported)
    }

    /// Converts the operands of a binary operator to one component type, if they have one.
    #[inline]
    pub(super) fn unify(&mut self, operands: &mut [Rvalue; 2]) -> Option<Scalar> {
        let left = operands[0].ty.component()?;
        let right = operands[1].ty.component()?;
        if left == right {
            Some(left)
        } else if scalar_distance(self.cx, left, right).is_some() {
            operands[0] = self.convert(operands[0], right);
            Some(right)
        } else {
            scalar_distance(self.cx, right, left)?;
            operands[1] = self.convert(operands[1], left);
            Some(left)
        }
    }

    /// A scalar, vector, matrix or cooperative matrix with its components converted to `to`. Any
    /// other value stays as it is.
    #[inline]
    pub(crate) fn convert(&mut self, value: Rvalue, to: Scalar) -> Rvalue {
        if value.ty.component() == Some(to) { value } else { self.convert_components(value, to) }
    }

    #[inline(never)]
    fn convert_components(&mut self, value: Rvalue, to: Scalar) -> Rvalue {
        let Some(from) = self.types.component(value.ty).filter(|&from| from != to) else {
            return value;
        };
        let ty = self.types.with_component(value.ty, to);
        if to == Scalar::F64
            && let Some(unrounded) = self.types.constants.widen_unrounded(value)
        {
            return unrounded;
        }
        if ty.columns() > 1 {
            return self.build_columns(ty, &mut |emit, index| {
                let column = emit.extract(value, index);
                emit.convert_components(column, to)
            });
        }
        // A type that can only be stored converts just to and from the 32-bit type of its kind.
        for (small, other) in [(from, to), (to, from)] {
            if !self.cx.has_arithmetic(small)
                && other != usual_type(small)
                && ty.component().is_some()
            {
                return self.convert_through(value, usual_type(small), to);
            }
        }
        // A compact float is never compared, and a microscaled one converts only to other floats.
        let is_indirect = |compact: Scalar, other: Scalar| {
            compact.is_compact() && other == Scalar::Bool
                || compact.is_microscaled() && other.is_int()
        };
        if is_indirect(from, to) || is_indirect(to, from) {
            return self.convert_through(value, Scalar::F32, to);
        }
        self.convert_directly(value, from, to, ty)
    }

    /// A cooperative matrix as the type `ty`, which has another use.
    pub(crate) fn convert_use(&mut self, value: Rvalue, to: Scalar, ty: Type) -> Rvalue {
        self.builder.need(Need::Capability(Capability::CooperativeMatrixConversionsNV));
        match self.types.component(value.ty) {
            // One instruction changes both, since a device may lack the type between the two steps.
            Some(from) if from != to && (from.is_float() || to.is_float()) => {
                self.convert_directly(value, from, to, ty)
            }
            _ => {
                let value = self.convert(value, to);
                self.intrinsic(Intrinsic::CooperativeMatrixConvertNV, ty, &[value])
            }
        }
    }

    fn convert_directly(&mut self, value: Rvalue, from: Scalar, to: Scalar, ty: Type) -> Rvalue {
        let alu = match (from, to) {
            (Scalar::Bool, _) => {
                let one = self.filled(to, ty.rows(), 1);
                let zero = self.filled(to, ty.rows(), 0);
                return self.alu(Alu::Select, ty, &[value, one, zero]);
            }
            (_, Scalar::Bool) => {
                let zero = self.filled(from, ty.rows(), 0);
                let differs = if from.is_float() { Alu::FNe } else { Alu::INe };
                return self.alu(differs, ty, &[value, zero]);
            }
            _ if from.is_float() && to.is_float() => Alu::FConvert,
            _ if from.is_float() && to.is_signed() => Alu::FToS,
            _ if from.is_float() => Alu::FToU,
            _ if to.is_float() && from.is_signed() => Alu::SToF,
            _ if to.is_float() => Alu::UToF,
            _ if from.bits() == to.bits() => Alu::Bitcast,
            _ if from.is_signed() || (to.is_signed() && to.bits() < from.bits()) => Alu::SConvert,
            // `OpUConvert` can give only an unsigned type.
            _ if to.is_signed() => {
                return self.convert_through(value, integer_type(to.bits(), false), to);
            }
            _ => Alu::UConvert,
        };
        // Only types of 32 bits have a precision to hand on.
        let precision = if to.bits() == 32 { value.precision } else { Precision::High };
        self.op_with_precision(precision, Op::Alu(alu), ty, &[value])
    }

    /// Converts `value` to `between`, and the result to `to`.
    pub(crate) fn convert_through(&mut self, value: Rvalue, between: Scalar, to: Scalar) -> Rvalue {
        let value = self.convert_components(value, between);
        self.convert_components(value, to)
    }

    /// The address in a buffer reference. Any other value stays as it is.
    pub(crate) fn reference_as_integer(&mut self, value: Rvalue) -> Rvalue {
        if !self.types.is_reference(value.ty) {
            return value;
        }
        match self.builder.known_address(value) {
            Some(address) => Rvalue::scalar(Scalar::U64, address),
            None => self.intrinsic(Intrinsic::ConvertPtrToU, Type::scalar(Scalar::U64), &[value]),
        }
    }
}
