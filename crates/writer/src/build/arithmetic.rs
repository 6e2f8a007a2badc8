//! Lowers arithmetic to operators and constructors.
//! In the IR an operation decides whether integers are signed, and in the text its operands do. So
//! operands are converted to the sign that the operation needs, which keeps their bits, and the
//! result is converted back.

use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{Alu, ConstantKind, Op, Scalar, Signature, Type, TypeData, Value, eval, heap};

use super::Lowering;
use crate::language::Grammar;
use crate::print::is_operator;
use crate::tree::{Expr, Kind, Role, Stmt};
use crate::{Result, unsupported};

pub(crate) fn signed_as(ty: Type, is_signed: bool) -> Type {
    ty.component().map_or(ty, |scalar| ty.with_component(scalar.with_sign(is_signed)))
}

/// Whether the operands of an operator must be signed, if that matters.
pub(crate) fn operand_sign(alu: Alu) -> Option<bool> {
    use Alu::*;
    match alu {
        SDiv | SMod | SRem | SShr | SLt | SLe | SGt | SGe => Some(true),
        UDiv | UMod | UShr | ULt | ULe | UGt | UGe => Some(false),
        _ => None,
    }
}

impl Lowering<'_, '_> {
    pub(crate) fn arithmetic(&mut self, inst: Value, alu: Alu) -> Result<()> {
        let ty = self.ty(inst);
        let args = self.function.args(inst);
        let gives_truths = ty.component() == Some(Scalar::Bool) && ty.rows() > 1;
        let expr = match (alu, args) {
            // These are how SPIR-V spells the conversions of signs and truth values.
            (Alu::Select, &[from, yes, no])
                if self.is_all(yes, 1) && self.is_all(no, 0) && self.may_convert(from, ty) =>
            {
                self.value_as(from, ty)?
            }
            (Alu::INe, &[from, zero]) if gives_truths && self.is_all(zero, 0) => {
                self.value_as(from, ty)?
            }
            (Alu::IAdd, &[from, zero]) if self.is_all(zero, 0) => self.value_as(from, ty)?,
            // Of `?:` on arrays of vectors, glslang makes an `OpSelect` even where SPIR-V has none.
            (Alu::Select, &[condition, yes, no])
                if (matches!(self.data(ty), TypeData::Array { .. })
                    || !self.unit.syntax.chooses_aggregates
                        && (ty.component().is_none() || ty.columns() > 1))
                    && !self.is_constant
                    && !self.unit.has_specialized_length(ty) =>
            {
                let var = self.temporary(ty, Role::Variable)?;
                let arms =
                    [self.value(yes)?, self.value(no)?].map(|value| vec![Stmt::assign(var, value)]);
                let choice = Stmt::branch(self.value(condition)?, arms);
                self.out.push(choice);
                var.into()
            }
            (Alu::Select, &[condition, ..]) if self.ty(condition) == Type::BOOL => {
                Expr::new(Kind::Ternary(ty), self.values(args)?)
            }
            // GLSL's `&&` and `||` take no vectors.
            (Alu::And, &[a, b]) if gives_truths => Expr::call("mix", self.values(&[a, b, a])?),
            (Alu::Or, &[a, b]) if gives_truths => Expr::call("mix", self.values(&[b, a, a])?),
            // GLSL's `%` is `OpSMod`, whose result has the other operand's sign.
            (Alu::SRem, &[a, b]) => {
                let signed = signed_as(ty, true);
                let a = self.value_as(a, signed)?;
                let b = self.value_as(b, signed)?;
                let quotient = a.clone().infix(Alu::SDiv, b.clone());
                return self.define_as(
                    inst,
                    a.infix(Alu::ISub, b.infix(Alu::IMul, quotient)),
                    signed,
                );
            }
            (Alu::Bitcast, _) if heap::is_pointer(&self.unit.module.types, ty) => return Ok(()),
            (Alu::Bitcast, &[arg]) => {
                let expr = self.value(arg)?;
                self.bitcast(expr, self.ty(arg), ty)?
            }
            (
                Alu::FToS
                | Alu::FToU
                | Alu::SToF
                | Alu::UToF
                | Alu::SConvert
                | Alu::UConvert
                | Alu::FConvert,
                &[arg],
            ) => {
                let is_signed = matches!(alu, Alu::FToS | Alu::SToF | Alu::SConvert);
                let from = signed_as(self.ty(arg), is_signed);
                let to = signed_as(ty, is_signed);
                let expr = self.value_as(arg, from)?;
                let annotations = self.function.value_annotations.get(&inst);
                if annotations.is_some_and(|it| {
                    it.get(Decoration::SaturatedToLargestFloat8NormalConversionEXT).is_some()
                }) {
                    return self.saturated_conversion(inst, expr, from);
                }
                let expr = self.unit.convert(expr, from, to)?;
                return self.define_as(inst, expr, to);
            }
            _ if is_operator(alu) && !gives_truths => return self.by_operator(inst, alu),
            _ => return self.unit.backend.call_builtin(self, inst),
        };
        self.define(inst, expr)
    }

    pub(crate) fn by_operator(&mut self, inst: Value, alu: Alu) -> Result<()> {
        let sign = operand_sign(alu)
            .or((alu == Alu::INeg && !self.unit.syntax.negates_unsigned).then_some(true));
        let args = self.function.args(inst);
        let compares = matches!(alu.signature(), Signature::CompareInt | Signature::CompareFloat);
        let own = self.ty(if compares { args[0] } else { inst });
        let ty = sign.map_or(own, |is_signed| signed_as(own, is_signed));
        let expr = match *args {
            [only] => self.value_as(only, ty)?.prefix(alu),
            _ => self.value_as(args[0], ty)?.infix(alu, self.right_operand(alu, args[1], ty)?),
        };
        self.define_as(inst, expr, if compares { self.ty(inst) } else { ty })
    }

    /// The second operand of an operator whose first is a `ty`.
    fn right_operand(&mut self, alu: Alu, arg: Value, ty: Type) -> Result<Expr> {
        // A vector and a scalar may be mixed, which spares the repetition.
        let may_mix = self.unit.syntax.mixes_any_scalar || alu.signature() == Signature::Float(2);
        let scalar = if may_mix && self.ty(arg) == ty { self.splat_source(arg)? } else { None };
        match (scalar, alu.signature(), self.unit.syntax.grammar) {
            (Some(scalar), ..) => Ok(scalar),
            (_, Signature::Shift, Grammar::C) => self.value(arg),
            (_, Signature::Shift, Grammar::Wgsl) => {
                self.value_as(arg, ty.with_component(Scalar::U32))
            }
            _ => self.value_as(arg, ty),
        }
    }

    /// Whether a constructor may turn `truth` into a `ty`. In a constant it gives only integers.
    fn may_convert(&self, truth: Value, ty: Type) -> bool {
        !self.is_constant
            || self.ty(truth).rows() == ty.rows() && ty.component().is_some_and(Scalar::is_int)
    }

    /// Whether every component of `value` is the constant `number`.
    fn is_all(&self, value: Value, number: u8) -> bool {
        let constants = &self.unit.module.constants;
        let wanted = match self.ty(value).component() {
            None | Some(Scalar::Bool) => return false,
            Some(scalar) if scalar.is_float() => Some(eval::from_f64(number.into(), scalar)),
            Some(_) => Some(number.into()),
        };
        let Op::Constant(constant) = self.function[value].op else {
            return self.bits(value) == wanted;
        };
        match &constants[constant].kind {
            ConstantKind::Composite(parts) => {
                parts.iter().all(|&part| constants.bits(part) == wanted)
            }
            _ => self.bits(value) == wanted,
        }
    }

    /// The scalar that a vector repeats, if it does.
    pub(crate) fn splat_source(&mut self, vector: Value) -> Result<Option<Expr>> {
        let node = self.function[vector];
        let args = self.function.args(vector);
        match node.op {
            _ if node.ty.rows() == 1 || node.ty.columns() > 1 => Ok(None),
            Op::Construct
                if args.len() == node.ty.rows() as usize
                    && args.iter().all(|&arg| arg == args[0]) =>
            {
                self.value(args[0]).map(Some)
            }
            Op::Constant(constant) => match &self.unit.module.constants[constant].kind {
                ConstantKind::Composite(parts) if parts.iter().all(|&part| part == parts[0]) => {
                    self.unit.constant(parts[0]).map(Some)
                }
                _ => Ok(None),
            },
            _ => Ok(None),
        }
    }

    /// The bits of `expr` as another type.
    pub(crate) fn bitcast(&mut self, expr: Expr, from: Type, to: Type) -> Result<Expr> {
        let is_reference =
            |ty| matches!(self.data(ty), TypeData::Pointer(StorageClass::PhysicalStorageBuffer, _));
        if is_reference(from) || is_reference(to) {
            let other = if is_reference(from) { to } else { from };
            let address = match other.rows() {
                _ if is_reference(other) => other,
                1 => Type::scalar(Scalar::U64),
                _ => Type::vector(Scalar::U32, 2),
            };
            if address.rows() == 2 {
                self.unit.enable("GL_EXT_buffer_reference_uvec2");
            }
            let expr = self.unit.convert(expr, from, address)?;
            return self.unit.convert(expr, address, to);
        }
        let holds_ints = |ty| matches!(self.data(ty), TypeData::CooperativeMatrix { component, .. } if component.is_int());
        if holds_ints(from) && holds_ints(to) {
            return self.unit.convert(expr, from, to);
        }
        let (Some(source), Some(target)) = (from.component(), to.component()) else {
            return unsupported("a bit cast of this type");
        };
        if source.is_int() && target.is_int() && source.bits() == target.bits() || from == to {
            return self.unit.convert(expr, from, to);
        }
        self.unit.backend.reinterpret(self.unit, expr, from, to)
    }
}
