//! Reads types, constants and global variables.
//! Equal types and constants become one in the IR. A declaration that we cannot read is an error
//! only if something uses it.

use raddle_ir::intrinsic::capability;
use raddle_ir::spirv::{self, Decoration, Op as Core, StorageClass};
use raddle_ir::verify::Place;
use raddle_ir::{
    Annotations, Constant, ConstantKind, Encoding, GlobalData, Image, Intrinsic, Member, Op,
    Scalar, Struct, StructData, Type, TypeData, eval, heap,
};
use rustc_hash::FxHashMap;

use super::{Entry, HEADER_WORDS, Inst, ReadError, Reader, Result};

/// The longest replicated array that is read as a list of its parts. A longer one stays a single
/// operation, to keep the IR small. The limit is a choice.
const MAX_REPLICAS: u64 = 64;

/// The state of pointer types that are announced before their struct.
#[derive(Default)]
pub(super) struct Forward {
    /// The pointee of every pointer type, once one is announced.
    pointees: FxHashMap<u32, u32>,
    /// The structs that have a handle but no definition yet, with the error if they never get one.
    structs: FxHashMap<u32, (Struct, Box<ReadError>)>,
}

impl Forward {
    pub(super) fn check(&self) -> Result<()> {
        let first = self.structs.values().map(|(_, error)| error).min_by_key(|error| error.offset);
        first.cloned().map_or(Ok(()), Err)
    }
}

impl Reader<'_> {
    pub(super) fn declaration(&mut self, mut inst: Inst<'_>) -> Result<()> {
        match inst.op()? {
            Core::TypeForwardPointer => self.announce_pointer(inst),
            Core::TypeFunction => {
                let id = inst.word()?;
                self.define(&inst, id, Entry::Signature)
            }
            Core::ConstantSizeOfEXT => self.descriptor_size(inst),
            op @ (Core::Variable | Core::UntypedVariableKHR) => {
                let ty = self.ty(&mut inst)?;
                let id = inst.word()?;
                let class = match op {
                    Core::Variable => self.storage_class(&mut inst)?,
                    _ => inst.word().map(|_| heap::CLASS)?,
                };
                if !matches!(self.module.types.get(ty), TypeData::Pointer(own, _) if own == class) {
                    return Err(inst.error("its type is not a pointer to its storage class"));
                }
                let initializer = (!inst.rest.is_empty())
                    .then(|| self.initializer(&mut inst, class))
                    .transpose()?;
                let annotations = self.annotations(id, &mut [])?;
                let global = self.module.globals.push(GlobalData { ty, initializer, annotations });
                self.locate(Place::Global(global), &inst);
                self.define(&inst, id, Entry::Global(global))
            }
            Core::Undef
            | Core::Constant
            | Core::ConstantTrue
            | Core::ConstantFalse
            | Core::ConstantComposite
            | Core::ConstantCompositeReplicateEXT
            | Core::SpecConstantCompositeReplicateEXT
            | Core::ConstantNull
            | Core::SpecConstant
            | Core::SpecConstantTrue
            | Core::SpecConstantFalse
            | Core::SpecConstantComposite
            | Core::SpecConstantOp => {
                // A decoration may give a constant an effect though nothing uses it.
                let is_annotated = inst.rest.get(1).is_some_and(|&id| self.is_annotated(id));
                match self.declare_constant(inst) {
                    Err(error) if !is_annotated => self.postpone(inst, 1, error),
                    result => result,
                }
            }
            op if op.is_type() || op == Core::TypeBufferEXT => {
                self.declare_type(inst).or_else(|error| self.postpone(inst, 0, error))
            }
            _ => Err(inst.unsupported()),
        }
    }

    /// Keeps the error of a type or constant until something uses it, because compilers leave ones
    /// behind that no valid code could use. Its id is the operand at `position`.
    #[cold]
    fn postpone(&mut self, inst: Inst<'_>, position: usize, error: Box<ReadError>) -> Result<()> {
        let entry = Entry::Unusable(self.postponed.len() as u32);
        match inst.rest.get(position).map(|&id| self.define(&inst, id, entry)) {
            Some(Ok(())) => self.postponed.push(*error),
            _ => return Err(error),
        }
        Ok(())
    }

    fn storage_class(&mut self, inst: &mut Inst<'_>) -> Result<StorageClass> {
        inst.choice("storage class", |number| self.module.types.storage_class(number))
    }

    /// Takes the id of a type that is part of another.
    fn part_type(&self, inst: &mut Inst<'_>) -> Result<Type> {
        match self.ty(inst)? {
            ty if ty != Type::VOID && ty.local_pointee().is_none() => Ok(ty),
            _ => Err(inst.error("`void` and pointers to locals cannot be part of a type")),
        }
    }

    /// How many parts a replicated composite of type `ty` is read as, unless it stays one instruction.
    pub(super) fn replicas(&self, ty: Type) -> Option<usize> {
        match self.module.types.get(ty) {
            TypeData::Array { .. } => {
                self.module.part_count(ty).filter(|&count| count <= MAX_REPLICAS)
            }
            _ => self.module.part_count(ty).or(Some(1)),
        }
        .map(|count| count as usize)
    }

    /// A null scalar is read as a plain zero, but shared memory takes only the null constant.
    fn initializer(&mut self, inst: &mut Inst<'_>, class: StorageClass) -> Result<Constant> {
        let value = self.constant(inst)?;
        let constants = &mut self.module.constants;
        Ok(match constants.bits(value) {
            Some(0) if class == StorageClass::Workgroup => {
                constants.intern(constants[value].ty, ConstantKind::Null)
            }
            _ => value,
        })
    }

    /// Reads an `OpTypeForwardPointer`. The IR needs the pointee at once, so we look ahead for it,
    /// and give its struct a handle that is filled in later.
    fn announce_pointer(&mut self, mut inst: Inst<'_>) -> Result<()> {
        if self.forward.pointees.is_empty() {
            let mut scan =
                Reader { words: self.words, position: HEADER_WORDS, ..Reader::default() };
            while let Some(other) = scan.next()? {
                if let (Ok(Core::TypePointer), &[id, _, pointee]) = (other.op(), other.rest) {
                    self.forward.pointees.insert(id, pointee);
                }
            }
        }
        let id = inst.word()?;
        let physical = StorageClass::PhysicalStorageBuffer;
        inst.choice("storage class", |class| (class == physical as u32).then_some(()))?;
        let fault = || inst.error(format!("%{id} is never defined as a pointer to a struct"));
        let pointee = *self.forward.pointees.get(&id).ok_or_else(fault)?;
        let pointee = match self.entry(pointee) {
            Entry::Type(ty) => ty,
            _ => {
                let structs = &mut self.module.types.structs;
                let new = || (structs.push(StructData::default()), fault());
                let handle = self.forward.structs.entry(pointee).or_insert_with(new).0;
                self.module.types.intern(TypeData::Struct(handle))
            }
        };
        let pointer = self.module.types.pointer(physical, pointee);
        self.define(&inst, id, Entry::Type(pointer))
    }

    fn scalar_type(&self, inst: &mut Inst<'_>) -> Result<Scalar> {
        let pick = |entry| if let Entry::Type(ty) = entry { ty.as_scalar() } else { None };
        self.take(inst, "a scalar type", pick)
    }

    fn declare_type(&mut self, mut inst: Inst<'_>) -> Result<()> {
        let op = inst.op()?;
        let id = inst.word()?;
        let count = |word| (2..=4).contains(&word).then_some(word);
        let flag = |word| (word < 2).then_some(word == 1);
        let data = match op {
            Core::TypeVoid => TypeData::Void,
            Core::TypeBool => TypeData::Scalar(Scalar::Bool),
            Core::TypeInt | Core::TypeFloat => {
                // The word after the width is an integer's sign, or the encoding of a compact float.
                let kind = inst.rest.get(1).copied();
                let is_it = |scalar: &Scalar| match op {
                    Core::TypeInt => scalar.is_int() && kind == Some(scalar.is_signed().into()),
                    _ => {
                        scalar.is_float()
                            && kind == capability::of_compact(*scalar).map(|[_, encoding]| encoding)
                    }
                };
                let find = |bits| {
                    Scalar::WITH_COMPACT
                        .into_iter()
                        .filter(is_it)
                        .find(|scalar| scalar.bits() == bits)
                };
                TypeData::Scalar(inst.choice("this kind of number with width", find)?)
            }
            Core::TypeVector => TypeData::Vector(
                self.scalar_type(&mut inst)?,
                inst.choice("component count", count)?,
            ),
            Core::TypeMatrix => match self.module.types.get(self.ty(&mut inst)?) {
                TypeData::Vector(scalar, rows) if scalar.is_float() => {
                    TypeData::Matrix { scalar, columns: inst.choice("column count", count)?, rows }
                }
                _ => return Err(inst.error("its columns are not vectors of floats")),
            },
            Core::TypeArray | Core::TypeRuntimeArray => {
                let element = self.part_type(&mut inst)?;
                let length =
                    (op == Core::TypeArray).then(|| self.constant(&mut inst)).transpose()?;
                let annotations = self.annotations(id, &mut [])?;
                let stride = annotations.word(Decoration::ArrayStride);
                match annotations.constant(Decoration::ArrayStrideIdEXT) {
                    Some(stride) => TypeData::HeapArray { element, length, stride },
                    None => TypeData::Array { element, length, stride },
                }
            }
            Core::TypeStruct => {
                let mut members = Vec::with_capacity(inst.rest.len());
                while !inst.rest.is_empty() {
                    let ty = self.part_type(&mut inst)?;
                    members.push(Member { ty, annotations: Annotations::default() });
                }
                let annotations = self.annotations(id, &mut members)?;
                let structs = &mut self.module.types.structs;
                let announced = self.forward.structs.remove(&id).map(|(handle, _)| handle);
                let handle = announced.unwrap_or_else(|| structs.push(StructData::default()));
                structs[handle] = StructData { members, annotations };
                TypeData::Struct(handle)
            }
            Core::TypePointer => {
                let class = self.storage_class(&mut inst)?;
                // An address of nothing in particular is only ever converted, so any pointee will do.
                let pointee = match inst.rest.first().map(|&id| self.entry(id)) {
                    Some(Entry::Type(Type::VOID))
                        if class == StorageClass::PhysicalStorageBuffer =>
                    {
                        Type::U32
                    }
                    _ => self.part_type(&mut inst)?,
                };
                let pointer = self.module.types.pointer(class, pointee);
                if let Some(stride) = self.annotations(id, &mut [])?.word(Decoration::ArrayStride)
                    && self
                        .module
                        .types
                        .pointer_strides
                        .insert(pointer, stride)
                        .is_some_and(|old| old != stride)
                {
                    self.ambiguous_strides.insert(pointer);
                }
                if self.entry(id) == Entry::Type(pointer) {
                    return Ok(());
                }
                return self.define_type(&inst, id, pointer);
            }
            Core::TypeImage => TypeData::Image(Image {
                texel: self.scalar_type(&mut inst)?,
                dim: inst.choice("dimensionality", spirv::Dim::from_u32)?,
                depth: inst.choice("depth", |word| (word < 3).then_some(word as u8))?,
                arrayed: inst.choice("arrayed", flag)?,
                multisampled: inst.choice("multisampled", flag)?,
                storage: inst.choice("sampled", |word| flag(word.wrapping_sub(1)))?,
                format: inst.choice("image format", spirv::ImageFormat::from_u32)?,
            }),
            Core::TypeSampler => TypeData::Sampler,
            Core::TypeSampledImage => TypeData::SampledImage(self.ty(&mut inst)?),
            Core::TypeAccelerationStructureKHR => TypeData::AccelerationStructure,
            Core::TypeRayQueryKHR => TypeData::RayQuery,
            Core::TypeHitObjectEXT => TypeData::HitObject,
            Core::TypeBufferEXT => TypeData::Buffer(self.storage_class(&mut inst)?),
            Core::TypeUntypedPointerKHR => self.untyped_pointer(&mut inst)?,
            Core::TypeTensorARM if inst.rest.len() == 2 => TypeData::Tensor {
                element: self.scalar_type(&mut inst)?,
                rank: self.constant(&mut inst)?,
            },
            Core::TypeTensorLayoutNV | Core::TypeTensorViewNV => {
                let operands = ConstantKind::Composite(self.constants(inst)?);
                let operands = self.module.constants.intern(Type::VOID, operands);
                TypeData::Raw { opcode: op as u16, operands }
            }
            Core::TypeCooperativeMatrixKHR => TypeData::CooperativeMatrix {
                component: self.scalar_type(&mut inst)?,
                scope: self.constant(&mut inst)?,
                rows: self.constant(&mut inst)?,
                columns: self.constant(&mut inst)?,
                usage: self.constant(&mut inst)?,
            },
            _ => return Err(inst.unsupported()),
        };
        let ty = self.module.types.intern(data);
        self.define_type(&inst, id, ty)
    }

    fn define_type(&mut self, inst: &Inst<'_>, id: u32, ty: Type) -> Result<()> {
        self.locate(Place::Type(ty), inst);
        self.define(inst, id, Entry::Type(ty))
    }

    fn declare_constant(&mut self, mut inst: Inst<'_>) -> Result<()> {
        let op = inst.op()?;
        let ty = self.ty(&mut inst)?;
        let id = inst.word()?;
        let wrong_type = move || Err(inst.error("its type does not suit its operands"));
        // Take the bits of a scalar first, since several opcodes have them.
        let bits = match (op, ty.as_scalar()) {
            _ if ty == Type::VOID || ty.local_pointee().is_some() => return wrong_type(),
            (Core::ConstantTrue | Core::SpecConstantTrue, Some(Scalar::Bool)) => Some(1),
            (Core::ConstantFalse | Core::SpecConstantFalse, Some(Scalar::Bool)) => Some(0),
            (Core::Constant | Core::SpecConstant, Some(scalar)) if scalar != Scalar::Bool => {
                Some(number(&mut inst, scalar)?)
            }
            (Core::ConstantNull, Some(_)) => Some(0),
            _ => None,
        };
        let kind = match (op, bits) {
            (Core::SpecConstant | Core::SpecConstantTrue | Core::SpecConstantFalse, Some(bits)) => {
                ConstantKind::Specializable(bits)
            }
            (_, Some(bits)) if !self.is_annotated(id) => {
                return self.define(&inst, id, Entry::Literal(ty, bits));
            }
            (_, Some(bits)) => ConstantKind::Scalar(bits),
            (Core::Undef, _) => ConstantKind::Undef,
            (Core::ConstantNull, _) => ConstantKind::Null,
            (Core::ConstantComposite | Core::SpecConstantComposite, _) => {
                ConstantKind::Composite(self.constants(inst)?)
            }
            (Core::ConstantCompositeReplicateEXT | Core::SpecConstantCompositeReplicateEXT, _) => {
                match (self.constant(&mut inst)?, self.replicas(ty)) {
                    (part, Some(count)) => ConstantKind::Composite(vec![part; count]),
                    (part, None) if self.module.constants.bits(part) == Some(0) => {
                        ConstantKind::Null
                    }
                    (part, None) => ConstantKind::Operation(
                        Op::Intrinsic(Intrinsic::CompositeConstructReplicateEXT),
                        vec![part],
                    ),
                }
            }
            (Core::SpecConstantOp, _) => {
                let decode = |word| crate::decode(Encoding::Core(Core::from_u32(word)?));
                let op = inst.choice("the operation with opcode", decode)?;
                let ids = match op {
                    Op::Extract => 1,
                    Op::Insert | Op::Shuffle => 2,
                    _ => usize::MAX,
                };
                let operands = (0..inst.rest.len()).map(|index| match index < ids {
                    true => self.constant(&mut inst),
                    false => Ok(self.module.constants.scalar(Type::VOID, inst.word()?.into())),
                });
                ConstantKind::Operation(op, operands.collect::<Result<_>>()?)
            }
            _ => return wrong_type(),
        };

        // A constant that is specializable or annotated has an identity. Any other is shared.
        let constant = if self.is_annotated(id) || matches!(kind, ConstantKind::Specializable(_)) {
            let annotations = self.annotations(id, &mut [])?;
            self.module.constants.add(ty, kind, annotations)
        } else {
            self.module.constants.intern(ty, kind)
        };
        self.locate(Place::Constant(constant), &inst);
        self.define(&inst, id, Entry::Constant(constant))
    }
}

/// Takes the one or two words of a number.
pub(super) fn number(inst: &mut Inst<'_>, ty: Scalar) -> Result<u64> {
    let low = u64::from(inst.word()?);
    let high = if ty.bits() > 32 { u64::from(inst.word()?) } else { 0 };
    Ok(eval::truncate(high << 32 | low, ty))
}
