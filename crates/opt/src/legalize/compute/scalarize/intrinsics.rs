//! Sends each intrinsic to its expansion, and lowers those on pointers, barriers and printing.
//!
//! The verifier does not check the operands of most of these. So each expansion tests what it relies on,
//! and its result is tested against the instruction's type.

use raddle_ir::Intrinsic::{self, *};
use raddle_ir::compute::{Buffer, ComputeOp, Parameter};
use raddle_ir::dispatch::Message;
use raddle_ir::spirv::{self, Scope};
use raddle_ir::{Effect, Scalar, Type, TypeData, Value, query};
use smallvec::{SmallVec, smallvec};

use super::super::functions;
use super::super::location::Sum;
use super::place::{Place, Site};
use super::values::Lowered;
use super::{Result, Scalarizer, malformed, operand, unknown};
use crate::number::{Number, Numbers};

impl<'a> Scalarizer<'a> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, inst: Value) -> Result<Lowered<'a>> {
        let lowered = self.expand(intrinsic, inst)?;
        self.as_type(lowered, self.source[inst].ty)
    }

    fn expand(&mut self, intrinsic: Intrinsic, inst: Value) -> Result<Lowered<'a>> {
        let (ty, args) = (self.source[inst].ty, self.source.args(inst));
        let first = || operand(args, 0);
        let numbers = match intrinsic {
            CopyObject | CopyLogical => return self.lowered(args[0]),
            CompositeConstructReplicateEXT => return self.construct(ty, args),
            PtrAccessChain => return self.offset_pointer(args).map(Lowered::Pointer),
            SampledImage | Image => return self.image_handle(intrinsic, args).map(Lowered::Handle),
            ImageTexelPointer => return self.texel_pointer(ty, args).map(Lowered::Pointer),

            CopyMemory => {
                let (to, from) = (self.place(first()?)?, self.place(operand(args, 1)?)?);
                return self.copy(to, from).map(Lowered::from);
            }
            ControlBarrier | ControlBarrierWaitINTEL => {
                return self.barrier(first()?).map(Lowered::from);
            }
            MemoryBarrier | ControlBarrierArriveINTEL => {
                self.emitter.effect(ComputeOp::Fence, &[]);
                Numbers::new()
            }
            AssumeTrueKHR => Numbers::new(),
            ExtInst => return self.print(args).map(Lowered::from),
            Raw => {
                let opcode = self.module.bits(self.source, args[0]).unwrap_or(0) as u32;
                return Err(match spirv::Op::from_u32(opcode) {
                    Some(known) => unknown(&format!("Op{known:?}")),
                    None => format!("an instruction with the opcode {opcode}"),
                });
            }

            ArrayLength => smallvec![self.array_length(ty, args)?],
            ConvertPtrToU | ConvertUToPtr => {
                let to = self
                    .shapes
                    .numeric(ty)
                    .filter(|it| it.scalar.is_int())
                    .ok_or_else(malformed)?;
                smallvec![self.integer(first()?)?.unsigned().to(to.scalar)]
            }
            PtrEqual | PtrNotEqual | PtrDiff => {
                smallvec![self.compare_pointers(intrinsic, ty, args)?]
            }
            Modf | Frexp => self.with_second_result_stored(intrinsic, args)?,

            AtomicLoad
            | AtomicStore
            | AtomicExchange
            | AtomicCompareExchange
            | AtomicIIncrement
            | AtomicIDecrement
            | AtomicIAdd
            | AtomicISub
            | AtomicSMin
            | AtomicUMin
            | AtomicSMax
            | AtomicUMax
            | AtomicAnd
            | AtomicOr
            | AtomicXor
            | AtomicFAddEXT
            | AtomicFMinEXT
            | AtomicFMaxEXT => smallvec![self.atomic(intrinsic, inst)?],

            ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels => {
                self.query_image(intrinsic, ty, args)?
            }
            _ if intrinsic.image_mask_position().is_some() => {
                self.access_image(intrinsic, ty, args)?
            }
            DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse
            | FwidthCoarse => self.derivative(intrinsic, args)?,
            ImageQueryLod => return Err("a derivative".into()),

            _ => self.function_of_numbers(intrinsic, ty, args)?,
        };
        Ok(Lowered::Numbers(numbers))
    }

    /// A built-in function or a subgroup operation.
    fn function_of_numbers(
        &mut self,
        intrinsic: Intrinsic,
        ty: Type,
        args: &[Value],
    ) -> Result<Numbers<'a>> {
        // An operand or a result of a type that cannot be run says most about what the shader needs.
        let result = if ty == Type::VOID { SmallVec::new() } else { self.shapes.scalars(ty)? };
        for &arg in args {
            self.lowered(arg)?;
        }
        let operands = self.all_numbers(args).ok();
        let numbers = operands.and_then(|operands| match intrinsic.effect() {
            Effect::Pure => {
                functions::expand(intrinsic, &result, self.source[*args.first()?].ty, &operands)
            }
            Effect::Convergent => {
                self.has_subgroup_operations = true;
                self.host.subgroup().expand(intrinsic, &operands)
            }
            _ => None,
        });
        numbers.ok_or_else(|| match result.first() {
            Some(Scalar::F64) => format!("`{}` of doubles", intrinsic.name()),
            _ => unknown(intrinsic.name()),
        })
    }

    /// The number that a scalar integer is.
    pub(super) fn integer(&mut self, value: Value) -> Result<Number<'a>> {
        Some(self.number(value)?).filter(|number| number.scalar.is_int()).ok_or_else(malformed)
    }

    /// The forms of `modf` and `frexp` that take a pointer.
    fn with_second_result_stored(
        &mut self,
        intrinsic: Intrinsic,
        args: &[Value],
    ) -> Result<Numbers<'a>> {
        let (x, place) = (self.numbers(operand(args, 0)?)?, self.place(operand(args, 1)?)?);
        let second = place.ty.component().ok_or_else(malformed)?;
        let count = x.len();
        let intrinsic = if intrinsic == Modf { ModfStruct } else { FrexpStruct };
        let both =
            functions::expand(intrinsic, &[second], Type::VOID, &[x]).ok_or_else(malformed)?;
        self.store(place, &both[count..])?;
        Ok(both[..count].into())
    }

    fn barrier(&mut self, scope: Value) -> Result<()> {
        // The invocations of a subgroup run in step, so they need not wait for each other.
        let scope = self.integer(scope)?.literal().and_then(|scope| Scope::from_u32(scope as u32));
        if matches!(scope, Some(Scope::Subgroup | Scope::Invocation)) {
            self.has_subgroup_operations = true;
            self.emitter.effect(ComputeOp::Fence, &[]);
        } else {
            self.emitter.effect(ComputeOp::Barrier, &[self.emitter.bool(true)]);
        }
        Ok(())
    }

    fn array_length(&mut self, ty: Type, args: &[Value]) -> Result<Number<'a>> {
        let block = self.place(operand(args, 0)?)?;
        let array = self.access(block, &[operand(args, 1)?])?;
        let (Site::Bytes(location, _), TypeData::Array { stride: Some(stride @ 1..), .. }) =
            (array.site, self.module.types.get(array.ty))
        else {
            return Err(malformed());
        };
        let Some(Buffer::Bound(slot)) = self.host.buffer_of(location.memory) else {
            return Err("the length of an array that is not in a bound buffer".into());
        };
        let start = location.offset.total(self.emitter);
        let bytes = self.host.parameter(Parameter::Length(slot)).max(start) - start;
        Ok((bytes / stride).to(ty.as_scalar().filter(|it| it.is_int()).ok_or_else(malformed)?))
    }

    /// What the offset of a pointer grows by from one element of its array to the next.
    fn pointer_stride(&self, pointer: Value, place: Place<'a>) -> Result<u32> {
        match place.site {
            Site::Bytes(..) => {
                self.module.types.pointer_strides.get(&self.source[pointer].ty).copied()
            }
            Site::Planes(_) => Some(1),
            Site::Descriptor(_) => None,
        }
        .ok_or_else(|| "arithmetic on a pointer without a stride".into())
    }

    fn offset_pointer(&mut self, args: &[Value]) -> Result<Place<'a>> {
        let mut place = self.place(operand(args, 0)?)?;
        let elements = Sum::from(self.integer(operand(args, 1)?)?.signed().to(Scalar::U32));
        if elements.fixed() != Some(0) {
            let distance = elements.times(self.pointer_stride(args[0], place)?);
            place.offset_mut().into_iter().for_each(|offset| *offset = offset.plus(distance));
        }
        self.access(place, &args[2..])
    }

    fn compare_pointers(
        &mut self,
        intrinsic: Intrinsic,
        ty: Type,
        args: &[Value],
    ) -> Result<Number<'a>> {
        let (a, b) = (operand(args, 0)?, operand(args, 1)?);
        let (is_one_base, x, y) = if self.is_handle(self.source[a].ty) {
            let ((first, x), (second, y)) = (self.base_and_offset(a)?, self.base_and_offset(b)?);
            (first == second, x, y)
        } else {
            let x = self.integer(a)?;
            (true, x, self.integer(b)?.to(x.scalar))
        };
        let are_equal = self.emitter.bool(is_one_base) & x.equals(y);
        Ok(match intrinsic {
            PtrEqual => are_equal,
            PtrNotEqual => !are_equal,
            _ => {
                let place = self.place(a)?;
                let elements = (x - y).to(Scalar::I32) / self.pointer_stride(a, place)?;
                elements.to(ty.as_scalar().filter(|it| it.is_int()).ok_or_else(malformed)?)
            }
        })
    }

    /// Lowers an instruction of an extended set, of which only `debugPrintfEXT` is known.
    fn print(&mut self, args: &[Value]) -> Result<()> {
        let string = |index: usize| query::string(self.module, self.source, *args.get(index)?);
        let set = string(0).ok_or_else(malformed)?;
        if set != "NonSemantic.DebugPrintf" {
            return Err(format!("an instruction of the set `{set}`"));
        }
        let format = string(2).ok_or_else(malformed)?.into();
        let mut message = Message { format, types: Vec::new() };
        let mut operands = vec![self.emitter.bool(true)];
        for &arg in &args[3..] {
            let numeric =
                self.shapes.numeric(self.source[arg].ty).ok_or("printing a struct or an array")?;
            message.types.push(Type::matrix(numeric.scalar, numeric.columns, numeric.rows));
            operands.extend(self.numbers(arg)?.into_iter().map(Number::bits));
        }
        self.emitter.effect(ComputeOp::Print(self.host.grid.messages.len() as u32), &operands);
        self.host.grid.messages.push(message);
        Ok(())
    }
}
