//! Conversions between scalar types: which are implicit, which of two is better, and their code.

use raddle_glsl_tables::availability::Extension::*;
use raddle_ir::{Alu, Intrinsic, Op, Scalar, Type, TypeData};

use super::Lowerer;
use super::value::{Form, Precision, Rvalue};
use crate::ast::At;
use crate::message::{Reported, Result};

/// How far a conversion is from none, when overloads compete.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Distance {
    Exact,
    /// To the next usual type of the same kind, as from `float` to `double`.
    Promotion,
    Conversion,
    /// To `double`, from anything but `float`.
    Far,
}

/// The integer type with this width and signedness.
pub(super) fn integer(bits: u32, is_signed: bool) -> Scalar {
    let is_it = |scalar: &Scalar| {
        scalar.is_int() && scalar.bits() == bits && scalar.is_signed() == is_signed
    };
    Scalar::ALL.into_iter().find(is_it).unwrap_or(Scalar::U32)
}

impl Lowerer<'_> {
    /// How `from` turns into `to` without a constructor, if it does.
    pub(super) fn scalar_distance(&self, from: Scalar, to: Scalar) -> Option<Distance> {
        use Scalar::*;
        let (narrow, wide) = (from.bits(), to.bits());
        let distance = match (from, to) {
            _ if from == to => return Some(Distance::Exact),
            (Bool, _) | (_, Bool) => return None,
            (F16, F32) | (F32, F64) | (I8 | U8 | I16 | U16, I32) => Distance::Promotion,
            (F16, F64) => Distance::Far,
            _ if from.is_float() || narrow > wide => return None,
            (_, F64) => Distance::Far,
            _ if narrow < wide || !to.is_signed() => Distance::Conversion,
            _ => return None,
        };
        let has_sized_types = || {
            EXT_shader_explicit_arithmetic_types
                .implies()
                .iter()
                .any(|&extension| self.has(extension))
        };
        let is_allowed = match (from, to) {
            _ if self.version.es => self.has(EXT_shader_implicit_conversions) || has_sized_types(),
            (I32, U32) => self.version.number >= 400 || self.has(ARB_gpu_shader5),
            _ => true,
        };
        is_allowed.then_some(distance)
    }

    /// How `from` turns into `to` without a constructor, if it does.
    #[inline]
    pub(super) fn distance(&self, from: Type, to: Type) -> Option<Distance> {
        if from == to {
            return Some(Distance::Exact);
        }
        let (scalar, target) = (from.component()?, to.component()?);
        self.scalar_distance(scalar, target)
            .filter(|_| (from.columns(), from.rows()) == (to.columns(), to.rows()))
    }

    /// `value` as the type `to`, by an implicit conversion if one is needed.
    #[inline]
    pub(super) fn coerce(&mut self, at: At, value: Rvalue, to: Type) -> Result<Rvalue> {
        match to.component() {
            _ if value.ty == to => Ok(value),
            Some(scalar) if self.distance(value.ty, to).is_some() => {
                Ok(self.convert(value, scalar))
            }
            _ => Err(self.mismatch(at, value.ty, to)),
        }
    }

    #[cold]
    pub(super) fn mismatch(&mut self, at: At, found: Type, wanted: Type) -> Reported {
        let name = self.name_of(wanted);
        let reported =
            self.error(at, format!("expected `{name}`, found `{}`", self.name_of(found)));
        if wanted.component().is_some()
            && found.component().is_some()
            && found.rows() >= wanted.rows()
        {
            self.report.note(format!("write `{name}(...)` to convert it"));
        }
        reported
    }

    /// Converts the operands of a binary operator to one component type, if they have one.
    #[inline]
    pub(super) fn unify(
        &mut self,
        left: Rvalue,
        right: Rvalue,
    ) -> Option<(Rvalue, Rvalue, Scalar)> {
        let (a, b) = (left.ty.component()?, right.ty.component()?);
        if a == b {
            return Some((left, right, a));
        }
        let common = [(a, b), (b, a)]
            .into_iter()
            .find(|&(from, to)| self.scalar_distance(from, to).is_some())?
            .1;
        Some((self.convert(left, common), self.convert(right, common), common))
    }

    /// A scalar, vector or matrix of either kind, with its components converted to `to`.
    pub(super) fn convert(&mut self, value: Rvalue, to: Scalar) -> Rvalue {
        let Some(from) = self.component(value.ty).filter(|&from| from != to) else { return value };
        let (ty, rows) = (self.with_component(value.ty, to), value.ty.rows());
        if to == Scalar::F64
            && let Some(exact) = self.with_all_digits(value)
        {
            return exact;
        }
        if value.ty.columns() > 1 {
            return self.map_columns(ty, |this, index| {
                let column = this.extract(value, index);
                this.convert(column, to)
            });
        }
        // A type that can only be stored converts to and from the 32-bit type of its kind.
        for (small, other) in [(from, to), (to, from)] {
            let usual = if small.is_float() { Scalar::F32 } else { integer(32, small.is_signed()) };
            if !self.has_arithmetic(small) && other != usual && value.ty.component().is_some() {
                let between = self.convert(value, usual);
                return self.convert(between, to);
            }
        }
        let alu = match (from, to) {
            (Scalar::Bool, _) => {
                let (one, zero) = (self.filled(to, rows, 1), self.filled(to, rows, 0));
                return self.alu(Alu::Select, ty, &[value, one, zero]);
            }
            (_, Scalar::Bool) => {
                let zero = self.filled(from, rows, 0);
                return self.alu(
                    if from.is_float() { Alu::FNe } else { Alu::INe },
                    ty,
                    &[value, zero],
                );
            }
            _ if from.is_float() && to.is_float() => Alu::FConvert,
            _ if from.is_float() && to.is_signed() => Alu::FToS,
            _ if from.is_float() => Alu::FToU,
            _ if to.is_float() && from.is_signed() => Alu::SToF,
            _ if to.is_float() => Alu::UToF,
            _ if from.bits() == to.bits() => Alu::Bitcast,
            _ if from.is_signed() || (to.is_signed() && to.bits() < from.bits()) => Alu::SConvert,
            _ if to.is_signed() => {
                let unsigned = self.convert(value, integer(to.bits(), false));
                return self.convert(unsigned, to);
            }
            _ => Alu::UConvert,
        };
        // Only types of 32 bits have a precision to hand on.
        let precision = if to.bits() == 32 { value.precision } else { Precision::High };
        self.emit_with(precision, Op::Alu(alu), ty, &[value])
    }

    fn with_component(&mut self, ty: Type, component: Scalar) -> Type {
        match self.module.types.get(ty) {
            TypeData::CooperativeMatrix { scope, rows, columns, usage, .. } => self
                .module
                .types
                .intern(TypeData::CooperativeMatrix { component, scope, rows, columns, usage }),
            _ => ty.with_component(component),
        }
    }

    /// The address in a buffer reference. Any other value stays as it is.
    pub(super) fn reference_as_integer(&mut self, value: Rvalue) -> Rvalue {
        if self.as_reference(value.ty).is_none() {
            return value;
        }
        match self.known_address(value) {
            Some(address) => Rvalue::scalar(Scalar::U64, address),
            None => self.intrinsic(Intrinsic::ConvertPtrToU, Type::scalar(Scalar::U64), &[value]),
        }
    }

    /// The address in a reference that was made from a constant. SPIR-V has no such constants, but
    /// shaders compute the size of a block this way.
    pub(super) fn known_address(&self, reference: Rvalue) -> Option<u64> {
        let (function, Form::Runtime(value)) = (&self.body.function, reference.form) else {
            return None;
        };
        (function[value].op == Op::Intrinsic(Intrinsic::ConvertUToPtr))
            .then(|| function.literal(function.args(value)[0]))?
    }
}
