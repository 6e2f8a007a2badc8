//! The functions that fit no table and no family, and those that a shader declares with
//! `spirv_instruction`.

use raddle_ir::spirv::{Decoration, PackedVectorFormat};
use raddle_ir::{Alu, Annotations, Intrinsic, Op, Scalar, Type, TypeData};

use super::BuiltinCall;
use crate::constant::scalar_words;
use crate::scope::{RawInstruction, Signature};
use crate::syntax::{Keyword, Result};
use crate::types::integer_type;
use crate::value::{Form, Place, Rvalue, Rvalues, Term};

impl BuiltinCall<'_, '_> {
    /// `dotEXT` and its variations, whose factors may differ in signedness. Packed factors are
    /// four bytes in one 32-bit integer.
    pub(super) fn integer_dot(&mut self, is_packed: bool) -> Result<Rvalue> {
        use Intrinsic::*;
        let factor = |index: usize| {
            let ty = self.rest.get(index)?.ty();
            let fits = |scalar: &Scalar| {
                scalar.is_int()
                    && if is_packed { ty.rows() == 1 && scalar.bits() == 32 } else { ty.rows() > 1 }
            };
            ty.component().filter(fits)
        };
        let (Some(left), Some(right)) = (factor(0), factor(1)) else {
            return Err(self.no_overload());
        };
        let result =
            Type::scalar(integer_type(left.bits().max(32), left.is_signed() || right.is_signed()));
        let left_type = self.rest[0].ty();
        let right_type = left_type.with_component(integer_type(left.bits(), right.is_signed()));

        let mut args = Rvalues::from_slice(&[self.take(left_type)?, self.take(right_type)?]);
        // With mixed signs, SPIR-V wants the signed factor first.
        if right.is_signed() && !left.is_signed() {
            args.swap(0, 1);
        }
        let accumulates = self.name.contains("AccSat");
        if accumulates {
            args.push(self.take(result)?);
        }
        if is_packed {
            args.push(Rvalue::immediate(PackedVectorFormat::PackedVectorFormat4x8Bit as u32));
        }
        let signed_factors = usize::from(left.is_signed()) + usize::from(right.is_signed());
        let intrinsics =
            if accumulates { [UDotAccSat, SUDotAccSat, SDotAccSat] } else { [UDot, SUDot, SDot] };
        Ok(self.emit().intrinsic(intrinsics[signed_factors], result, &args))
    }

    /// The corners of the triangle that a ray query or a hit object has hit. The output is an array.
    pub(super) fn positions(&mut self, intrinsic: Intrinsic) -> Result<Rvalue> {
        let is_query = intrinsic == Intrinsic::RayQueryGetIntersectionTriangleVertexPositionsKHR;
        let state = self.take_by_reference()?;
        if self.types.get(state.ty)
            != if is_query { TypeData::RayQuery } else { TypeData::HitObject }
        {
            return Err(self.does_not_apply(self.at, state.ty));
        }
        let mut args = vec![self.emit().address(&state)];
        if is_query {
            let is_committed = self.take_constant(Type::BOOL)?;
            args.push(self.emit().convert(is_committed, Scalar::U32));
        }
        let ty = self.types.fixed_array_of(Type::vector(Scalar::F32, 3), 3);
        let positions = self.emit().intrinsic(intrinsic, ty, &args);
        self.take_argument()?.write_back(&mut self.emit(), positions)?;
        Ok(Rvalue::VOID)
    }

    /// `saturatedConvertEXT(result, value)`, which gives the greatest 8-bit float for what is too large.
    pub(super) fn saturated_convert(&mut self) -> Result<Rvalue> {
        let output = self.take_argument()?;
        let input = self.take_argument()?;
        let ty = output.ty();
        let (Some(Scalar::E4M3 | Scalar::E5M2), Some(from)) =
            (self.types.component(ty), self.types.component(input.ty()))
        else {
            fail!(
                self.cx,
                self.at,
                "`{}` converts floats to `floate4m3_t` or `floate5m2_t`",
                self.name
            );
        };
        if self.types.with_component(ty, from) != input.ty() || from == Scalar::Bool {
            return Err(self.does_not_apply(input.at, input.ty()));
        }
        let mut emit = self.emit();
        let mut value = input.value(&mut emit)?;
        if !from.is_float() || from.bits() < 16 || !emit.cx.has_arithmetic(from) {
            value = emit.convert(value, Scalar::F32);
        }
        // This is not folded, since only the decoration tells it from a plain conversion.
        let operand = emit.builder.operand(value);
        let result = emit.builder.inst(Op::Alu(Alu::FConvert), ty, &[operand]);
        let saturated = Annotations::default()
            .with(Decoration::SaturatedToLargestFloat8NormalConversionEXT, &[]);
        emit.builder.function.value_annotations.insert(result, saturated);
        output.write_back(&mut emit, Rvalue::runtime(result, ty))?;
        Ok(Rvalue::VOID)
    }

    pub(super) fn debug_printf(&mut self) -> Result<Rvalue> {
        const DEBUG_PRINTF: u32 = 1;
        // A string is a constant of the type `void`.
        let format = self.take(Type::VOID)?;
        if !matches!(format.form, Form::Constant(_)) {
            fail!(self.cx, self.at, "`{}` takes a string first", self.name);
        }
        let set = self.types.constants.string("NonSemantic.DebugPrintf");
        let mut args = vec![set, Rvalue::immediate(DEBUG_PRINTF), format];
        for argument in std::mem::take(&mut self.rest) {
            let ty = argument.ty();
            if ty == Type::VOID || self.types.is_opaque(ty) {
                fail!(self.cx, argument.at, "`{}` cannot be printed", self.types.name_of(ty));
            }
            args.push(argument.value(&mut self.emit())?);
        }
        self.emit().intrinsic(Intrinsic::ExtInst, Type::VOID, &args);
        Ok(Rvalue::VOID)
    }

    /// Lowers a call of a function that was declared with `spirv_instruction`.
    pub(crate) fn lower_raw(
        &mut self,
        signature: &Signature,
        instruction: RawInstruction,
    ) -> Result<Rvalue> {
        let mut args = Vec::new();
        args.extend(instruction.set);
        args.push(Rvalue::immediate(instruction.number));
        for parameter in &signature.parameters {
            if parameter.is_output() {
                args.push(self.take_raw_pointer()?);
            } else if parameter.keywords.has(Keyword::SpirvLiteral) {
                let value = self.take_constant(parameter.ty)?;
                let (Some(scalar), Some(components)) =
                    (value.ty.component(), self.types.constants.components(value))
                else {
                    fail!(self.cx, self.at, "a `spirv_literal` must be a number that is known now");
                };
                for &bits in &components {
                    for word in scalar_words(scalar, bits) {
                        args.push(Rvalue::immediate(word));
                    }
                }
            } else {
                args.push(self.take(parameter.ty)?);
            }
        }
        let intrinsic = if instruction.set.is_some() { Intrinsic::ExtInst } else { Intrinsic::Raw };
        let mut result = self.emit().intrinsic(intrinsic, signature.result, &args);
        result.is_non_uniform |= signature.keywords.has(Keyword::NonUniform);
        Ok(result)
    }

    fn take_raw_pointer(&mut self) -> Result<Rvalue> {
        let argument = self.take_argument()?;
        let Term::Place(place @ Place { swizzle: None, .. }) = argument.term else {
            fail!(
                self.cx,
                argument.at,
                "this argument is passed by reference, and must be a variable"
            );
        };
        // What the instruction does with the pointer is not known, so assume that it reads.
        let mut emit = self.emit();
        emit.note_read(&place);
        emit.share_member(&place);
        Ok(emit.address(&place))
    }
}
