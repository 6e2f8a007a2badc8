//! Lowers a built-in function that its row describes in full.

use raddle_glsl_tables::availability::Extension;
use raddle_glsl_tables::function::{Lowering, Operand, Special};
use raddle_glsl_tables::signature::{Instance, Passing};
use raddle_ir::spirv::{
    Capability, Decoration, ExecutionModel, MemorySemantics, Scope, StorageClass,
};
use raddle_ir::{Alu, Effect, Intrinsic, Op, Scalar, Terminator, Type};

use super::BuiltinCall;
use super::argument::Argument;
use super::overload::Overload;
use super::variable::low_mask;
use super::widths::{at_32_bits, is_derivative};
use crate::emit::Need;
use crate::syntax::{Reported, Result};
use crate::value::{Form, Precision, Rvalue, Rvalues};

impl BuiltinCall<'_, '_> {
    pub(crate) fn lower_overload(
        &mut self,
        Overload { row, instance }: Overload,
    ) -> Result<Rvalue> {
        let mut ty = row.overloads.result.instantiate(instance).ok_or(Reported)?;
        let inherits_precision = row.overloads.result.is_generic() && !row.is_highp;
        let mut precision =
            if inherits_precision { Precision::Unspecified } else { Precision::High };

        // Take each argument in the way that its parameter asks for.
        let mut args = Rvalues::new();
        let mut outputs = Vec::new();
        let mut swizzle = None;
        for parameter in row.overloads.parameters() {
            let wanted = parameter.pattern.instantiate(instance).unwrap_or(self.rest[0].ty());
            match parameter.passing {
                Passing::In => args.push(self.take(wanted)?),
                Passing::Constant => args.push(self.take_constant(wanted)?),
                Passing::Out => outputs.push((self.take_argument()?, wanted)),
                Passing::Reference => {
                    let place = self.take_by_reference()?;
                    let at = self.at;
                    match place.ty.component() {
                        // A `double` input is flat, so it is the same wherever it is interpolated.
                        Some(Scalar::F64) => return self.emit().load(at, &place),
                        Some(Scalar::F16) => {
                            fail!(self.cx, at, "Vulkan interpolates only 32-bit inputs this way")
                        }
                        _ => {}
                    }
                    // The whole input is interpolated, and any swizzle is applied to the result.
                    swizzle = place.swizzle;
                    ty = if swizzle.is_some() { place.stored } else { ty };
                    args.push(Rvalue { precision: place.precision, ..self.emit().address(&place) });
                }
            }
            if let Some(arg) = args.last()
                && parameter.pattern.is_generic()
            {
                precision = precision.max(arg.precision);
            }
        }

        let result = match row.lowering {
            Lowering::Op(choice, template) => {
                let op = choice.pick(instance.scalar).ok_or(Reported)?;
                if !template.is_empty() {
                    args = self.fill_template(template, &args, instance)?;
                }
                self.single_op(op, ty, precision, &mut args)?
            }
            Lowering::Pair { choice, reversed } => {
                let op = choice.pick(instance.scalar).ok_or(Reported)?;
                self.op_with_outputs(op, reversed, ty, &args, &outputs)?
            }
            Lowering::Special(Special::Ballot64) => {
                let ballot = self.emit().intrinsic(
                    Intrinsic::SubgroupBallotKHR,
                    Type::vector(Scalar::U32, 4),
                    &args,
                );
                low_mask(&mut self.emit(), ballot)
            }
            Lowering::Special(Special::MatrixCompMult) => {
                self.emit().componentwise(Op::Alu(Alu::FMul), ty, args[0], args[1])
            }
            _ => unreachable!("no other row has a pattern"),
        };
        Ok(swizzle.map_or(result, |swizzle| self.emit().shuffle(result, swizzle.components())))
    }

    /// The operands of an instruction that does not just take the arguments in their order.
    fn fill_template(
        &mut self,
        template: &[Operand],
        args: &[Rvalue],
        instance: Instance,
    ) -> Result<Rvalues> {
        let mut operands = Rvalues::new();
        let arg = |index: u8| args[usize::from(index)];
        for operand in Operand::spell_out(template) {
            operands.push(match operand {
                Operand::Argument(index) => arg(index),
                Operand::Splat(index) => self.emit().splat(arg(index), instance.rows),
                Operand::Flag(index) => self.emit().convert(arg(index), Scalar::U32),
                Operand::Union(storage, order) => {
                    Rvalue::u32(self.memory_semantics(arg(storage), arg(order))?.bits())
                }
                Operand::Constant(word) => Rvalue::u32(word),
                Operand::DeviceScope => self.device_scope(),
                Operand::Immediate(word) => Rvalue::immediate(word),
                Operand::Located(index, class) => self.ray_data_at(arg(index), class)?,
                Operand::Leading(_) => unreachable!("they are spelt out"),
                Operand::TaskPayload => match self.interface.task_payload {
                    Some(payload) => self.emit().address(&payload),
                    None => continue,
                },
            });
        }
        Ok(operands)
    }

    /// The pointer to the ray payload, callable data or attribute that has this location.
    fn ray_data_at(&mut self, location: Rvalue, class: StorageClass) -> Result<Rvalue> {
        let (incoming, noun) = match class {
            StorageClass::RayPayloadKHR => (StorageClass::IncomingRayPayloadKHR, "ray payload"),
            StorageClass::HitObjectAttributeEXT => (class, "hit object attribute"),
            _ => (StorageClass::IncomingCallableDataKHR, "callable data"),
        };
        let interface = &*self.interface;
        let found = interface.globals.keys().find(|&global| {
            [class, incoming].contains(&interface.class_of(self.types, global))
                && interface.decoration(global, Decoration::Location).map(i64::from)
                    == location.integer()
        });
        let Some(global) = found.filter(|_| location.is_known()) else {
            fail!(self.cx, self.at, "no {noun} has this location");
        };
        let ty = interface.globals[global].ty;
        Ok(Rvalue::runtime(self.builder.leaf(Op::Global(global), ty), ty))
    }

    /// Emits a function with `out` parameters, such as `frexp`. SPIR-V returns both of its results
    /// in a struct, in the opposite order if `reversed` is set.
    #[inline(never)]
    fn op_with_outputs(
        &mut self,
        op: Op,
        reversed: bool,
        ty: Type,
        args: &[Rvalue],
        outputs: &[(&Argument, Type)],
    ) -> Result<Rvalue> {
        let first_output = 2 - outputs.len();
        let mut types = [ty; 2];
        for (index, &(_, ty)) in outputs.iter().enumerate() {
            // The exponent of `frexp` has 32 bits in SPIR-V.
            let is_short = ty.component() == Some(Scalar::I16);
            types[first_output + index] =
                if is_short { ty.with_component(Scalar::I32) } else { ty };
        }
        let mut emit = self.emit();
        let mut results = emit.op_with_two_results(op, types, args);
        if reversed {
            results.swap(0, 1);
        }
        for (index, &(argument, ty)) in outputs.iter().enumerate() {
            let value =
                emit.convert(results[first_output + index], ty.component().ok_or(Reported)?);
            argument.write_back(&mut emit, value)?;
        }
        Ok(if ty == Type::VOID { Rvalue::VOID } else { results[0] })
    }

    /// Emits the instruction of a row, with the adjustments that a row cannot express.
    fn single_op(
        &mut self,
        op: Op,
        ty: Type,
        precision: Precision,
        args: &mut [Rvalue],
    ) -> Result<Rvalue> {
        let Op::Intrinsic(intrinsic) = op else {
            return Ok(self.emit().op_with_precision(precision, op, ty, args));
        };
        let intrinsic = match intrinsic {
            _ if !self.cx.options.clamps_nan => intrinsic,
            Intrinsic::FMin => Intrinsic::NMin,
            Intrinsic::FMax => Intrinsic::NMax,
            Intrinsic::FClamp => Intrinsic::NClamp,
            _ => intrinsic,
        };
        // In Vulkan's memory model, only these semantics order a control shader's outputs.
        if self.cx.vulkan_memory_model && self.is_control_barrier() {
            let semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::OUTPUT_MEMORY;
            args[1] = args[0];
            args[2] = Rvalue::u32(semantics.bits());
        }
        if intrinsic.effect() != Effect::Pure {
            self.check_effect(intrinsic, args)?;
            if intrinsic.is_exit() {
                let operands = args.iter().map(|&arg| self.builder.operand(arg)).collect();
                self.builder.exit(Terminator::Exit(intrinsic, operands));
                return Ok(Rvalue::VOID);
            }
        }
        let mut emit = self.emit();
        Ok(match at_32_bits(&mut emit, intrinsic, ty, args) {
            Some(result) => result,
            None => emit.op_with_precision(precision, Op::Intrinsic(intrinsic), ty, args),
        })
    }

    /// Whether this is `barrier()` in a tessellation control shader.
    fn is_control_barrier(&self) -> bool {
        self.cx.stage == ExecutionModel::TessellationControl && self.name == "barrier"
    }

    /// Checks the rules for an instruction that is not pure, and asks for what it needs.
    #[inline(never)]
    fn check_effect(&mut self, intrinsic: Intrinsic, args: &[Rvalue]) -> Result<()> {
        use Intrinsic::*;
        let at = self.at;
        if self.name.starts_with("subgroup") {
            self.check_subgroup_types(args)?;
        }
        match (intrinsic, args) {
            _ if is_derivative(intrinsic) => self.builder.need(Need::Derivatives(at)),
            (GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast, [.., index])
                if !index.is_constant() =>
            {
                self.cx.require_spirv(at, "an index that is not constant", 5)?;
            }
            (_, [.., size])
                if self.name.starts_with("subgroupClustered")
                    && size.integer().is_some_and(|size| size.count_ones() != 1) =>
            {
                fail!(self.cx, at, "the size of a cluster must be a power of 2");
            }
            (ControlBarrier, _) if self.is_control_barrier() && self.builder.depth > 0 => {
                fail!(
                    self.cx,
                    at,
                    "in a control shader, a barrier cannot be in a branch or a loop"
                );
            }
            (
                ControlBarrier | ControlBarrierArriveINTEL | ControlBarrierWaitINTEL,
                &[execution, memory, _],
            ) => {
                let waits_for = |scope: Scope| execution.integer() == Some(scope as i64);
                if !waits_for(Scope::Workgroup) && !waits_for(Scope::Subgroup) {
                    fail!(self.cx, at, "a barrier can wait only for a workgroup or a subgroup");
                }
                self.check_scope(memory)?;
            }
            (MemoryBarrier, &[_, semantics]) if semantics.form == Form::Bits(0) => {
                fail!(self.cx, at, "a memory barrier cannot be relaxed");
            }
            (MemoryBarrier, &[scope, _]) => self.check_scope(scope)?,
            (TraceNV, &[.., location]) => {
                _ = self.ray_data_at(location, StorageClass::RayPayloadKHR)?
            }
            (ExecuteCallableNV, &[_, location]) => {
                _ = self.ray_data_at(location, StorageClass::CallableDataKHR)?
            }
            (TraceRayKHR | TraceRayMotionNV, &[_, flags, ..])
            | (
                RayQueryInitializeKHR
                | HitObjectTraceRayEXT
                | HitObjectTraceRayMotionEXT
                | HitObjectTraceReorderExecuteEXT
                | HitObjectTraceMotionReorderExecuteEXT,
                &[_, _, flags, ..],
            ) => self.note_ray_flags(flags.integer().unwrap_or(0)),
            (BeginInvocationInterlockEXT, _) => self.interface.modes.has_interlock = true,
            _ => {}
        }
        Ok(())
    }

    /// Asks for the capabilities that some flags of a ray need.
    fn note_ray_flags(&mut self, flags: i64) {
        const SKIP_TRIANGLES_OR_BOXES: i64 = 256 | 512;
        const TWO_STATE_MICROMAP: i64 = 1024;
        if flags & SKIP_TRIANGLES_OR_BOXES != 0 {
            self.builder.need(Need::Capability(Capability::RayTraversalPrimitiveCullingKHR));
        }
        if flags & TWO_STATE_MICROMAP != 0 {
            self.builder.need(Need::Capability(Capability::RayTracingOpacityMicromapEXT));
        }
    }

    /// Subgroup operations on 8-bit, 16-bit and 64-bit types each need an extension of their own.
    fn check_subgroup_types(&mut self, args: &[Rvalue]) -> Result<()> {
        use Extension::*;
        self.cx.require_spirv(self.at, "a subgroup operation", 3)?;
        for arg in args {
            let providers: &[_] = match arg.ty.component() {
                Some(Scalar::I8 | Scalar::U8) => &[EXT_shader_subgroup_extended_types_int8],
                Some(Scalar::I16 | Scalar::U16) => &[EXT_shader_subgroup_extended_types_int16],
                Some(Scalar::I64 | Scalar::U64) => &[EXT_shader_subgroup_extended_types_int64],
                Some(Scalar::F16) => &[EXT_shader_subgroup_extended_types_float16],
                _ => continue,
            };
            self.cx.require_extension(self.at, "a subgroup operation on this type", providers)?;
        }
        Ok(())
    }
}
