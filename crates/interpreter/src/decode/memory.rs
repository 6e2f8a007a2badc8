//! Access chains, loads, stores and atomic operations.

use std::rc::Rc;

use raddle_ir::dispatch::atomic_operation;
use raddle_ir::entity::Entity;
use raddle_ir::layout::scalar_size;
use raddle_ir::spirv::StorageClass;
use raddle_ir::{Alu, Global, Intrinsic, Op, Scalar, Type, TypeData, Value, eval};

use super::shape::{Elements, Laid, MatrixLayout};
use super::{Call, Decoder, Operand, Result};
use crate::Access;
use crate::arithmetic::combiner;
use crate::program::{
    Address, Atomic, Field, Index, IndexRange, Register, ScalarFunction, Space, Step,
};

/// As much of a name as a finding shows. Each access keeps a copy, so it must be short.
pub(super) fn shown(name: &str) -> &str {
    &name[..name.floor_char_boundary(64)]
}

/// What a pointer points to, as far as that is known before a run.
#[derive(Clone)]
pub(super) struct Place {
    space: Space,
    /// Holds the pointer that the chain starts from, unless it starts from a variable in registers.
    base: Option<Register>,
    offset: u32,
    indices: Vec<Index>,
    laid: Laid,
    /// The variable that the chain starts from.
    pub(super) global: Option<Global>,
    /// See [`SiteData::name`](crate::program::SiteData::name).
    name: String,
}

impl Place {
    /// What the pointer in `base` points to.
    pub(super) fn at(space: Space, base: Register, ty: Type) -> Self {
        let laid = Laid::new(ty, space != Space::Registers);
        let (indices, name) = Default::default();
        Self { space, base: Some(base), offset: 0, indices, laid, global: None, name }
    }

    /// A variable that starts at this register.
    pub(super) fn in_registers(start: usize, ty: Type) -> Self {
        Self { base: None, offset: start as u32, ..Self::at(Space::Registers, Register::ZERO, ty) }
    }

    /// Adds the name of a variable or a member.
    pub(super) fn named(mut self, name: Option<&str>) -> Self {
        if let Some(name) = name.filter(|name| !name.is_empty()) {
            self.name.push_str(if self.name.is_empty() { "" } else { "." });
            self.name.push_str(shown(name));
        }
        self
    }

    /// The register that it starts at, if it is the same one in every run.
    fn fixed_register(&self) -> Option<usize> {
        (self.base.is_none() && self.indices.is_empty()).then_some(self.offset as usize)
    }
}

impl Decoder<'_, '_> {
    pub(super) fn place(&mut self, pointer: Value) -> Result<Rc<Place>> {
        use StorageClass::*;
        let registers = match self.operand(pointer)? {
            Operand::Place(place) => return Ok(place),
            Operand::Registers(registers) => registers,
        };
        let TypeData::Pointer(class, ty) = self.unit.module.types.get(self.function[pointer].ty)
        else {
            return Err("an access through a value that is no pointer".into());
        };
        let space = match class {
            Function | Private | Input | UniformConstant => Space::Registers,
            Workgroup => Space::Shared,
            PushConstant => Space::Push,
            Uniform | StorageBuffer | PhysicalStorageBuffer => Space::Buffers,
            Image => Space::Texels,
            _ => return Err(format!("a pointer into the storage class `{class:?}`")),
        };
        self.unit.shape(ty)?;
        Ok(Rc::new(Place::at(space, registers[0], ty)))
    }

    pub(super) fn access_chain(&mut self, inst: Value) -> Result<Place> {
        let args = self.function.args(inst);
        let (mut place, path) = match self.function[inst].op {
            Op::Intrinsic(intrinsic) => {
                let call = Call { intrinsic, ty: self.function[inst].ty, args };
                (self.neighbour(call)?, &args[2..])
            }
            _ => (Place::clone(&*self.place(args[0])?), &args[1..]),
        };
        for &index in path {
            place = self.step_into(place, index)?;
        }
        match self.unit.module.types.pointee(self.function[inst].ty) == Some(place.laid.ty) {
            true => Ok(place),
            false => Err("an access chain that leads to another type than it says".into()),
        }
    }

    /// The first step of a `PtrAccessChain`, which takes its base for an element of an array.
    fn neighbour(&mut self, call: Call<'_>) -> Result<Place> {
        let first = self.place(call.arg(0)?)?;
        let stride = self.pointer_stride(call.arg(0)?)? as u32;
        let (scalar, registers) = self.components(call, 1, Scalar::is_int)?;
        let range = IndexRange::Wrapping(None);
        let index = Index { register: registers[0], scalar: scalar.with_sign(true), stride, range };
        let place = Place::at(first.space, self.pointer(&first)?, first.laid.ty);
        Ok(Place { indices: vec![index], name: "[]".into(), ..place })
    }

    fn pointer_stride(&mut self, pointer: Value) -> Result<u64> {
        let laid = self.place(pointer)?.laid;
        match self.unit.module.types.pointer_strides.get(&self.function[pointer].ty) {
            Some(&stride) if laid.is_in_bytes => Ok(stride.into()),
            _ => self.unit.size(laid),
        }
    }

    fn step_into(&mut self, mut place: Place, index: Value) -> Result<Place> {
        let known = self.integer(index);
        if self.unit.members(place.laid.ty).is_some() {
            return self.select_member(place, known.unwrap_or(u64::MAX));
        }
        let Elements { element, stride, count } = self.unit.elements(place.laid)?;
        let stride = stride.min(u32::MAX.into()) as u32;
        place.laid = element;
        if let (Some(known), Some(count)) = (known, count)
            && known < count.into()
        {
            place.offset = place.offset.wrapping_add(stride.wrapping_mul(known as u32));
            place.name += &format!("[{known}]");
            return Ok(place);
        }
        let range = match (count, place.space) {
            (None, _) => IndexRange::Open,
            (Some(count), Space::Registers | Space::Shared) => IndexRange::Clamped(count),
            (count, _) => IndexRange::Wrapping(count),
        };
        let scalar = self.function[index].ty.as_scalar().ok_or("an index that is no number")?;
        place.indices.push(Index { register: self.value(index)?[0], scalar, stride, range });
        place.name += "[]";
        Ok(place)
    }

    fn select_member(&mut self, mut place: Place, index: u64) -> Result<Place> {
        let (offset, member) = self.unit.member(place.laid, index)?;
        let members = self.unit.members(place.laid.ty).expect("it has that member");
        place.offset = place.offset.wrapping_add(offset as u32);
        place.laid = member;
        Ok(place.named(members[index as usize].annotations.name.as_deref()))
    }

    fn address(&mut self, place: &Place) -> Address {
        let &Place { space, offset, .. } = place;
        let base = place.base.unwrap_or(Register::ZERO);
        let site = self.unit.site(&place.name);
        Address { space, base, offset, indices: place.indices.clone(), site }
    }

    /// Computes the pointer to `place`, for code that does not know where it came from.
    pub(super) fn pointer(&mut self, place: &Place) -> Result<Register> {
        if place.laid.matrix != MatrixLayout::default() {
            return Err("a pointer to a matrix in a buffer that is passed on".into());
        }
        self.unit.leaves.written.extend(place.global);
        if let Some(start) = place.fixed_register() {
            return Ok(self.unit.literal(start as u64));
        }
        let (address, result) = (self.address(place), self.unit.register());
        self.emit(Step::Address(Box::new(address), result));
        Ok(result)
    }

    /// Pairs the scalars of `place` with the registers of a value.
    fn fields(&mut self, place: &Place, registers: &[Register]) -> Result<Box<[Field]>> {
        let mut scalars = Vec::with_capacity(self.unit.spend_on(place.laid.ty)?);
        self.unit.list_scalars(place.laid, 0, &mut scalars)?;
        if place.space == Space::Shared {
            let grain = &mut self.unit.program.shared_grain;
            *grain = scalars
                .iter()
                .flatten()
                .map(|&(_, scalar)| scalar_size(scalar))
                .chain(*grain)
                .min();
        }
        let field = |(scalar, &register): (Option<_>, _)| {
            scalar.map(|(offset, scalar)| Field { register, offset, scalar })
        };
        Ok(scalars.into_iter().zip(registers).filter_map(field).collect())
    }

    pub(super) fn load(&mut self, place: &Place) -> Result<Vec<Register>> {
        let result = self.unit.registers(place.laid.ty)?;
        if let Some(start) = place.fixed_register() {
            self.emit(Step::Move(
                result.iter().copied().zip((start..).map(Register::new)).collect(),
            ));
        } else {
            let step = Step::Load(Box::new(self.address(place)), self.fields(place, &result)?);
            self.emit(step);
        }
        Ok(result.to_vec())
    }

    pub(super) fn store(&mut self, place: &Place, value: &[Register]) -> Result<()> {
        self.unit.leaves.written.extend(place.global);
        let step = match place.fixed_register() {
            Some(start) => {
                let registers =
                    (start..start + self.unit.spend_on(place.laid.ty)?).map(Register::new);
                Step::Move(registers.zip(value.iter().copied()).collect())
            }
            None => Step::Store(Box::new(self.address(place)), self.fields(place, value)?),
        };
        self.emit(step);
        Ok(())
    }

    pub(super) fn memory_intrinsic(&mut self, call: Call<'_>) -> Result<Option<Vec<Register>>> {
        use Intrinsic::*;
        const LONG: Scalar = Scalar::U64;
        let result = match call.intrinsic {
            VectorExtractDynamic | VectorInsertDynamic => return self.index_vector(call).map(Some),
            CopyMemory => {
                let (to, from) = (self.place(call.arg(0)?)?, self.place(call.arg(1)?)?);
                let value = self.load(&from)?;
                return self.store(&to, &value).map(|()| Some(Vec::new()));
            }
            ArrayLength => self.array_length(call)?,
            ConvertUToPtr => self.scalar(call, 0)?,
            ConvertPtrToU => {
                let pointer = self.scalar(call, 0)?;
                self.alu(Alu::UConvert, call.result()?, LONG, &[pointer])
            }
            PtrEqual | PtrNotEqual => {
                let pointers = [self.scalar(call, 0)?, self.scalar(call, 1)?];
                let alu = if call.intrinsic == PtrEqual { Alu::IEq } else { Alu::INe };
                self.alu(alu, Scalar::Bool, LONG, &pointers)
            }
            PtrDiff => {
                let pointers = [self.scalar(call, 0)?, self.scalar(call, 1)?];
                let (stride, ty) = (self.pointer_stride(call.arg(0)?)?.max(1), call.result()?);
                self.map(&pointers, move |[a, b, ..]| {
                    let elements = a.wrapping_sub(b).cast_signed() / stride.cast_signed();
                    eval::truncate(elements.cast_unsigned(), ty)
                })
            }
            _ => return Ok(self.atomic(call)?.map(|result| vec![result])),
        };
        Ok(Some(vec![result]))
    }

    /// Indexes a copy of a vector as a variable, since the rules are the same.
    fn index_vector(&mut self, call: Call<'_>) -> Result<Vec<Register>> {
        let ty = self.function[call.args[0]].ty;
        let registers = self.unit.indexable(ty)?;
        let whole = Place::in_registers(registers.start, ty);
        let vector = self.value(call.args[0])?;
        self.store(&whole, &vector)?;
        let component = self.step_into(whole, call.args[call.args.len() - 1])?;
        if call.intrinsic == Intrinsic::VectorExtractDynamic {
            return self.load(&component);
        }
        let value = self.value(call.args[1])?;
        self.store(&component, &value)?;
        Ok(registers.map(Register::new).collect())
    }

    fn array_length(&mut self, call: Call<'_>) -> Result<Register> {
        let block = Place::clone(&*self.place(call.arg(0)?)?);
        let member = self.integer(call.arg(1)?).ok_or_else(|| call.malformed())?;
        let array = self.select_member(block, member)?;
        let stride = self.unit.elements(array.laid)?.stride.max(1);
        let (address, bytes) = (self.address(&array), self.unit.register());
        self.emit(Step::Remaining(Box::new(address), bytes));
        Ok(self.map(&[bytes], move |[bytes, ..]| bytes / stride))
    }

    fn atomic(&mut self, call: Call<'_>) -> Result<Option<Register>> {
        use Intrinsic::{
            AtomicCompareExchange, AtomicExchange, AtomicIDecrement, AtomicIIncrement, AtomicLoad,
            AtomicStore,
        };
        let (access, alu) = match call.intrinsic {
            AtomicLoad => (Access::AtomicRead, None),
            AtomicStore | AtomicExchange => (Access::AtomicWrite, None),
            AtomicCompareExchange => (Access::AtomicUpdate, None),
            _ => match atomic_operation(call.intrinsic) {
                Some(alu) => (Access::AtomicUpdate, Some(alu)),
                None => return Ok(None),
            },
        };
        let place = self.place(call.arg(0)?)?;
        let scalar = place.laid.ty.as_scalar().ok_or_else(|| call.malformed())?;
        if place.space == Space::Registers {
            return Err("an atomic operation on a private or local variable".into());
        }
        let operands = match call.intrinsic {
            AtomicLoad => [Register::ZERO; 2],
            AtomicIIncrement | AtomicIDecrement => [self.unit.literal(1); 2],
            AtomicCompareExchange => [self.scalar(call, 4)?, self.scalar(call, 5)?],
            _ => [self.scalar(call, 3)?; 2],
        };
        let function: ScalarFunction = match (alu, access) {
            (Some(alu), _) => combiner(alu, scalar),
            (_, Access::AtomicRead) => Box::new(|[old, ..]| old),
            (_, Access::AtomicWrite) => Box::new(|[_, new, ..]| new),
            _ => Box::new(|[old, new, expected, _]| if old == expected { new } else { old }),
        };
        let result = self.unit.register();
        let (address, field) = (self.address(&place), self.fields(&place, &[result])?[0]);
        self.emit(Step::Atomic(Box::new(Atomic { address, field, function, operands, access })));
        Ok(Some(result))
    }
}
