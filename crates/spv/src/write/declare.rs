//! Declares types, constants and globals when they are first needed, each after its operands.

use raddle_ir::entity::Entity;
use raddle_ir::intrinsic::capability;
use raddle_ir::spirv::{Capability, Decoration as Kind, Op as Core, StorageClass};
use raddle_ir::{
    Annotations, Constant, ConstantKind, Global, Intrinsic, Op, RawDecoration, RawOperands, Scalar,
    Type, TypeData, eval, heap,
};
use smallvec::SmallVec;

use super::needs::Narrow;
use super::{ConstantInfo, TypeInfo, WriteError, Writer};

/// Something to declare. Types and constants may name each other, so they share one walk.
#[derive(Clone, Copy)]
enum Item {
    Type(Type),
    Constant(Constant),
}

type Words = SmallVec<[u32; 8]>;

/// The one or two words of a number.
pub(super) fn literal_words(ty: Scalar, bits: u64) -> SmallVec<[u32; 2]> {
    let bits = if ty.is_signed() { eval::to_i64(bits, ty).cast_unsigned() } else { bits };
    SmallVec::from_buf_and_len([bits as u32, (bits >> 32) as u32], 1 + usize::from(ty.bits() > 32))
}

impl<'a> Writer<'a> {
    #[inline]
    pub(super) fn type_id(&mut self, ty: Type) -> u32 {
        self.type_info(ty).id
    }

    #[inline]
    pub(super) fn type_info(&mut self, ty: Type) -> TypeInfo {
        self.types.get(&ty).copied().unwrap_or_else(|| {
            self.declare(Item::Type(ty));
            self.types[&ty]
        })
    }

    /// The id of `constant`, or its word if it is an immediate.
    pub(super) fn constant_id(&mut self, constant: Constant) -> u32 {
        if !self.is_declared(Item::Constant(constant)) {
            self.declare(Item::Constant(constant));
        }
        self.immediate(constant).unwrap_or(self.constants[constant].id)
    }

    fn immediate(&self, constant: Constant) -> Option<u32> {
        let bits = self.module.constants.bits(constant)?;
        (self.module.constants[constant].ty == Type::VOID).then_some(bits as u32)
    }

    /// The id of the scalar with these bits, or of `undef`.
    pub(super) fn literal_id(&mut self, ty: Type, bits: Option<u64>) -> u32 {
        let info = self.type_info(ty);
        let id = *self.literals.entry((ty, bits)).or_insert(self.next_id);
        if id == self.next_id {
            self.scalar(ty, info, bits, [Core::ConstantFalse, Core::ConstantTrue, Core::Constant]);
        }
        id
    }

    #[inline]
    fn scalar(
        &mut self,
        ty: Type,
        info: TypeInfo,
        bits: Option<u64>,
        [no, yes, number]: [Core; 3],
    ) -> u32 {
        self.require_arithmetic(info.narrow);
        let head = [info.id, self.new_id()];
        match bits.zip(ty.as_scalar()) {
            None => self.declarations.add(Core::Undef, head),
            Some((bits, Scalar::Bool)) => {
                self.declarations.add(if bits == 0 { no } else { yes }, head)
            }
            Some((bits, ty)) => match literal_words(ty, bits)[..] {
                [word] => self.declarations.add(number, [head[0], head[1], word]),
                ref words => self.declarations.add_list(number, &head, words),
            },
        }
        head[1]
    }

    pub(super) fn global_id(&mut self, global: Global) -> u32 {
        if self.globals[global] == 0 {
            let data = &self.module.globals[global];
            let TypeData::Pointer(class, pointee) = self.module.types.get(data.ty) else {
                panic!("the type of {global} is not a pointer")
            };
            let initializer = data.initializer.map(|constant| self.constant_id(constant));
            let ty = self.type_id(data.ty);
            let id = self.new_id();
            self.globals[global] = id;
            if class == heap::CLASS {
                let class = StorageClass::UniformConstant as u32;
                self.declarations.add(Core::UntypedVariableKHR, [ty, id, class]);
            } else {
                let head = [ty, id, self.module.types.class_number(class)];
                self.declarations.add_list(Core::Variable, &head, initializer.as_slice());
                self.require_for_global(class, pointee);
            }
            self.annotate(&[id], &data.annotations);
        }
        self.globals[global]
    }

    /// The id of a function type, given the ids of its result and parameters.
    pub(super) fn signature_id(&mut self, types: SmallVec<[u32; 4]>) -> u32 {
        *self.signatures.entry(types).or_insert_with_key(|types| {
            self.declarations.add_list(Core::TypeFunction, &[self.next_id], types);
            self.next_id += 1;
            self.next_id - 1
        })
    }

    /// Names and decorates an id, or a struct's id and a member.
    pub(super) fn annotate(&mut self, target: &[u32], annotations: &Annotations) {
        let is_member = target.len() == 2;
        self.name(target, annotations);
        for decoration in &annotations.decorations {
            self.require_for_decoration(decoration.kind);
            let mut operands = Words::from_slice(&[decoration.kind as u32]);
            operands.extend_from_slice(&decoration.operands);
            let op = match (decoration.kind, is_member) {
                (Kind::UserSemantic | Kind::UserTypeGOOGLE, true) => Core::MemberDecorateString,
                (Kind::UserSemantic | Kind::UserTypeGOOGLE, false) => Core::DecorateString,
                (_, true) if !decoration.takes_ids() => Core::MemberDecorate,
                (Kind::CounterBuffer, _) => {
                    let counter =
                        Global::new(operands.get(1).map_or(u32::MAX, |&index| index) as usize);
                    let data = self.module.globals.get(counter);
                    // A counter has no counter, so this recurses only once.
                    if data.is_none_or(|data| data.annotations.get(Kind::CounterBuffer).is_some()) {
                        continue;
                    }
                    operands[1] = self.global_id(counter);
                    Core::DecorateId
                }
                _ if decoration.takes_ids() => {
                    for operand in &mut operands[1..] {
                        *operand = self.constant_id(Constant::new(*operand as usize));
                    }
                    if is_member { Core::MemberDecorateIdEXT } else { Core::DecorateId }
                }
                _ => Core::Decorate,
            };
            self.decorations.add_list(op, target, &operands);
        }
        annotations
            .raw_decorations
            .iter()
            .for_each(|decoration| self.decorate_raw(target, decoration));
    }

    fn decorate_raw(&mut self, target: &[u32], decoration: &RawDecoration) {
        let mut words = Words::from_slice(&[decoration.number]);
        let [whole, member] = match &decoration.operands {
            RawOperands::Words(literals) => {
                words.extend_from_slice(literals);
                [Core::Decorate, Core::MemberDecorate]
            }
            RawOperands::Strings(literals) => {
                words.extend_from_slice(literals);
                [Core::DecorateString, Core::MemberDecorateString]
            }
            RawOperands::Ids(ids) => {
                words.extend(ids.iter().map(|&id| self.constant_id(id)));
                [Core::DecorateId, Core::MemberDecorateIdEXT]
            }
        };
        self.decorations.add_list(if target.len() == 2 { member } else { whole }, target, &words);
    }

    pub(super) fn name(&mut self, target: &[u32], annotations: &Annotations) {
        if let Some(name) = annotations.name.as_deref().filter(|_| self.options.names) {
            let op = if target.len() == 2 { Core::MemberName } else { Core::Name };
            self.names.add_text(op, target, name, &[]);
        }
    }

    fn is_declared(&self, item: Item) -> bool {
        match item {
            Item::Type(ty) => self.types.contains_key(&ty),
            Item::Constant(constant) => {
                self.constants[constant].id != 0 || self.immediate(constant).is_some()
            }
        }
    }

    /// Declares `first` and all that it needs. Chains of these may be long, so it does not recurse.
    fn declare(&mut self, first: Item) {
        let mut stack = SmallVec::<[Item; 16]>::from_slice(&[first]);
        // Pointers that have only been announced, since their struct may hold them.
        let mut announced = SmallVec::<[(Type, Type); 2]>::new();
        loop {
            // Once nothing else is pending, declare the struct of an announced pointer, and then
            // the pointer.
            let Some(&item) = stack.last() else {
                let Some(&(pointer, pointee)) = announced.last() else { return };
                if self.is_declared(Item::Type(pointee)) {
                    self.write_type(pointer, self.types[&pointer].id);
                    announced.pop();
                } else {
                    stack.push(Item::Type(pointee));
                }
                continue;
            };
            let height = stack.len();
            if self.is_declared(item) {
                stack.pop();
            } else if let Item::Constant(constant) = item
                && let Some(bits) = self.module.constants.bits(constant)
                && !self.module.constants.annotations.contains_key(&constant)
            {
                // A table has thousands of these, and they need nothing but a scalar type.
                self.constants[constant].id =
                    self.literal_id(self.module.constants[constant].ty, Some(bits));
                stack.pop();
            } else if let Item::Type(ty) = item
                && let TypeData::Pointer(class @ StorageClass::PhysicalStorageBuffer, pointee) =
                    self.module.types.get(ty)
                && matches!(self.module.types.get(pointee), TypeData::Struct(_))
            {
                let id = self.new_id();
                self.declarations.add(Core::TypeForwardPointer, [id, class as u32]);
                self.types.insert(ty, TypeInfo { id, narrow: Narrow::NONE });
                announced.push((ty, pointee));
            } else {
                // An item stays on the stack until all its operands are declared.
                self.operands(item, |operand| {
                    if !self.is_declared(operand) {
                        stack.push(operand);
                    }
                });
                stack[height..].reverse();
                if stack.len() == height {
                    stack.pop();
                    self.write_item(item);
                }
            }
        }
    }

    /// Visits the items that `item` names, in the order of its instruction's operands.
    fn operands(&self, item: Item, mut visit: impl FnMut(Item)) {
        let constants = &self.module.constants;
        match item {
            Item::Constant(constant) => {
                if constants[constant].ty != Type::VOID {
                    visit(Item::Type(constants[constant].ty));
                }
                match heap::measured(constants, constant) {
                    Some(descriptor) => visit(Item::Type(descriptor)),
                    None => {
                        self.parts(constant).iter().for_each(|&part| visit(Item::Constant(part)))
                    }
                }
            }
            Item::Type(ty) => match self.module.types.get(ty) {
                TypeData::Vector(scalar, _) => visit(Item::Type(Type::scalar(scalar))),
                TypeData::Matrix { scalar, rows, .. } => {
                    visit(Item::Type(Type::vector(scalar, rows)))
                }
                TypeData::Array { element, length, .. }
                | TypeData::HeapArray { element, length, .. } => {
                    visit(Item::Type(element));
                    length.into_iter().for_each(|length| visit(Item::Constant(length)));
                }
                TypeData::Struct(handle) => {
                    let members = &self.module.types.structs[handle].members;
                    members.iter().for_each(|member| visit(Item::Type(member.ty)));
                }
                TypeData::Pointer(heap::CLASS, _) => {}
                TypeData::Tensor { element, rank } => {
                    [Item::Type(Type::scalar(element)), Item::Constant(rank)]
                        .into_iter()
                        .for_each(visit);
                }
                TypeData::Pointer(_, inner) | TypeData::SampledImage(inner) => {
                    visit(Item::Type(inner))
                }
                TypeData::Image(image) => visit(Item::Type(Type::scalar(image.texel))),
                TypeData::CooperativeMatrix { component, scope, rows, columns, usage } => {
                    visit(Item::Type(Type::scalar(component)));
                    [scope, rows, columns, usage].into_iter().map(Item::Constant).for_each(visit);
                }
                TypeData::Raw { operands, .. } => {
                    self.parts(operands).iter().for_each(|&part| match constants[part].kind {
                        ConstantKind::Undef => visit(Item::Type(constants[part].ty)),
                        _ => visit(Item::Constant(part)),
                    });
                }
                _ => {}
            },
        }
    }

    fn parts(&self, constant: Constant) -> &'a [Constant] {
        match &self.module.constants[constant].kind {
            ConstantKind::Composite(parts) | ConstantKind::Operation(_, parts) => parts,
            _ => &[],
        }
    }

    fn write_item(&mut self, item: Item) {
        match item {
            Item::Type(ty) if self.has_heaps && heap::is_pointer(&self.module.types, ty) => {
                let id = self.untyped_pointer_id(StorageClass::UniformConstant);
                self.types.insert(ty, TypeInfo { id, narrow: Narrow::NONE });
            }
            Item::Type(ty) => {
                let id = self.new_id();
                let narrow = self.write_type(ty, id);
                self.types.insert(ty, TypeInfo { id, narrow });
            }
            Item::Constant(constant) => self.constants[constant] = self.write_constant(constant),
        }
    }

    /// Writes a type whose operands are declared, and returns the narrow scalars in it.
    fn write_type(&mut self, ty: Type, id: u32) -> Narrow {
        let module = self.module;
        let data = module.types.get(ty);
        let mut words = Words::new();
        let mut narrow = Narrow::NONE;
        self.operands(Item::Type(ty), |item| match item {
            Item::Type(inner) => {
                words.push(self.types[&inner].id);
                narrow |= self.types[&inner].narrow;
            }
            Item::Constant(constant) => {
                words.push(self.immediate(constant).unwrap_or(self.constants[constant].id))
            }
        });
        self.require_for_type(data, narrow);

        // Choose the opcode, and add the literal operands.
        let mut stride = None;
        let (op, more): (Core, &[u32]) = match data {
            TypeData::Void => (Core::TypeVoid, &[]),
            TypeData::Scalar(Scalar::Bool) => (Core::TypeBool, &[]),
            TypeData::Scalar(scalar) => {
                narrow = Narrow::of(scalar);
                self.narrow |= narrow;
                words.push(scalar.bits());
                words.extend(scalar.is_int().then_some(scalar.is_signed().into()));
                if let Some([capability, encoding]) = capability::of_compact(scalar) {
                    self.require_number(capability);
                    words.push(encoding);
                }
                (if scalar.is_int() { Core::TypeInt } else { Core::TypeFloat }, &[])
            }
            TypeData::Vector(_, rows) => (Core::TypeVector, &[rows]),
            TypeData::Matrix { columns, .. } => (Core::TypeMatrix, &[columns]),
            TypeData::Array { length, stride: explicit, .. } => {
                stride = explicit;
                (if length.is_some() { Core::TypeArray } else { Core::TypeRuntimeArray }, &[])
            }
            TypeData::HeapArray { length, stride, .. } => {
                let stride = self.constant_id(stride);
                self.decorations.add(Core::DecorateId, [id, Kind::ArrayStrideIdEXT as u32, stride]);
                (if length.is_some() { Core::TypeArray } else { Core::TypeRuntimeArray }, &[])
            }
            TypeData::Struct(handle) => {
                let data = &module.types.structs[handle];
                self.annotate(&[id], &data.annotations);
                for (index, member) in (0..).zip(&data.members) {
                    self.annotate(&[id, index], &member.annotations);
                }
                (Core::TypeStruct, &[])
            }
            TypeData::Pointer(class, _) => {
                (stride, narrow) = (module.types.pointer_strides.get(&ty).copied(), Narrow::NONE);
                words.insert(0, module.types.class_number(class));
                (Core::TypePointer, &[])
            }
            TypeData::Image(image) => {
                let depth = image.depth.into();
                let sampled = 1 + u32::from(image.storage);
                let arrayed = image.arrayed.into();
                let multisampled = image.multisampled.into();
                words.extend([image.dim as u32, depth, arrayed, multisampled, sampled]);
                (Core::TypeImage, &[image.format as u32])
            }
            TypeData::Sampler => (Core::TypeSampler, &[]),
            TypeData::SampledImage(_) => (Core::TypeSampledImage, &[]),
            TypeData::AccelerationStructure => (Core::TypeAccelerationStructureKHR, &[]),
            TypeData::RayQuery => (Core::TypeRayQueryKHR, &[]),
            TypeData::HitObject => (Core::TypeHitObjectEXT, &[]),
            TypeData::Buffer(class) => (Core::TypeBufferEXT, &[class as u32]),
            TypeData::Tensor { .. } => {
                narrow = Narrow::NONE;
                (Core::TypeTensorARM, &[])
            }
            TypeData::CooperativeMatrix { .. } => (Core::TypeCooperativeMatrixKHR, &[]),
            TypeData::Raw { .. } => (Core::Nop, &[]),
        };
        let opcode =
            if let TypeData::Raw { opcode, .. } = data { opcode.into() } else { op as u32 };
        let start = self.declarations.begin(opcode);
        self.declarations.words.push(id);
        self.declarations.words.extend(words.iter().chain(more));
        self.declarations.end(start);
        if let Some(stride) = stride {
            self.decorations.add(Core::Decorate, [id, Kind::ArrayStride as u32, stride]);
        }
        narrow
    }

    /// Writes a constant whose operands are declared.
    fn write_constant(&mut self, constant: Constant) -> ConstantInfo {
        if let Some(info) = self.extract_workgroup_axis(constant) {
            return info;
        }
        let data = &self.module.constants[constant];
        let annotations = self.module.constants.annotations.get(&constant);
        let parts = self.parts(constant);
        let mut is_specialized = parts.iter().any(|&part| self.constants[part].is_specialized)
            || matches!(data.kind, ConstantKind::Specializable(_) | ConstantKind::Operation(..));
        let ids = parts.iter().map(|&part| self.immediate(part).unwrap_or(self.constants[part].id));
        let mut words: Words = ids.collect();
        let id = match data.kind {
            ConstantKind::Scalar(bits) => {
                let ops = [Core::ConstantFalse, Core::ConstantTrue, Core::Constant];
                self.scalar(data.ty, self.types[&data.ty], Some(bits), ops)
            }
            ConstantKind::Specializable(bits) => {
                let ops = [Core::SpecConstantFalse, Core::SpecConstantTrue, Core::SpecConstant];
                self.scalar(data.ty, self.types[&data.ty], Some(bits), ops)
            }
            ConstantKind::Undef => self.literal_id(data.ty, None),
            ConstantKind::String(ref text) => {
                self.strings.add_text(Core::String, &[self.next_id], text, &[]);
                self.new_id()
            }
            ConstantKind::Null | ConstantKind::Composite(_) | ConstantKind::Operation(..) => {
                let op = match data.kind {
                    ConstantKind::Operation(
                        Op::Intrinsic(Intrinsic::CompositeConstructReplicateEXT),
                        _,
                    ) => {
                        self.require(Capability::ReplicatedCompositesEXT);
                        is_specialized =
                            parts.iter().any(|&part| self.constants[part].is_specialized);
                        match is_specialized {
                            true => Core::SpecConstantCompositeReplicateEXT,
                            false => Core::ConstantCompositeReplicateEXT,
                        }
                    }
                    ConstantKind::Operation(Op::Intrinsic(Intrinsic::ConstantSizeOfEXT), _) => {
                        words[0] = self.types[&self.module.constants[parts[0]].ty].id;
                        self.require(Capability::DescriptorHeapEXT);
                        Core::ConstantSizeOfEXT
                    }
                    ConstantKind::Operation(op, _) => {
                        let opcode = crate::core_opcode(op).unwrap_or_else(|| {
                            self.error = Some(WriteError::NoEncoding(op));
                            Core::Nop
                        });
                        words.insert(0, opcode as u32);
                        Core::SpecConstantOp
                    }
                    ConstantKind::Null => Core::ConstantNull,
                    _ if is_specialized => Core::SpecConstantComposite,
                    _ => Core::ConstantComposite,
                };
                let ty = self.types[&data.ty];
                let id = self.new_id();
                self.require_arithmetic(ty.narrow);
                self.declarations.add_list(op, &[ty.id, id], &words);
                id
            }
        };
        annotations.into_iter().for_each(|annotations| self.annotate(&[id], annotations));
        ConstantInfo { id, is_specialized }
    }
}
