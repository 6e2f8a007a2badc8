//! Makes places, steps into their parts, and emits the access chains that point to them.

use raddle_ir::spirv::{Capability, Decoration, Dim, StorageClass};
use raddle_ir::{
    Alu, Annotations, Constant, Flags, Global, Intrinsic, Op, Scalar, Type, TypeData, Value, heap,
};

use super::Emitter;
use super::builder::{Need, Operands};
use crate::interface::HeapView;
use crate::qualifier::add_decoration;
use crate::syntax::{At, Keyword, Keywords, Result};
use crate::value::{Form, Path, Place, Precision, Root, Rvalue};

impl Emitter<'_, '_> {
    /// A new variable of the current function.
    pub(crate) fn local(
        &mut self,
        ty: Type,
        name: Option<&str>,
        keywords: Keywords,
        precision: Precision,
    ) -> Place {
        let function = &mut self.builder.function;
        let pointer = function.add_local(ty);
        if self.types.is_relaxed(precision, ty) {
            function[pointer].flags = Flags::RELAXED;
        }
        let mut annotations = name.map(Annotations::named).unwrap_or_default();
        self.types.mark_aliasing(&mut annotations, ty, keywords);
        if annotations.name.is_some() || !annotations.decorations.is_empty() {
            function.value_annotations.insert(pointer, annotations);
        }
        self.builder.note_line(pointer);
        Place::new(Root::Pointer(pointer), ty, StorageClass::Function, keywords, precision)
    }

    pub(crate) fn temporary(&mut self, ty: Type, precision: Precision) -> Place {
        self.local(ty, None, Keywords::NONE, precision)
    }

    /// A place that holds `value`, so that it can be indexed at run time.
    pub(crate) fn spill(&mut self, at: At, value: Rvalue) -> Result<Place> {
        if let Form::Constant(constant) | Form::Specialized(constant) = value.form {
            let root = Root::Global(self.lookup_table(at, constant, value.ty));
            return Ok(Place::new(
                root,
                value.ty,
                StorageClass::Private,
                Keywords::NONE,
                value.precision,
            ));
        }
        let keywords = value.sharing.keywords().with_if(Keyword::NonUniform, value.is_non_uniform);
        let place = self.local(value.ty, None, keywords, value.precision);
        self.store(at, &place, value)?;
        Ok(place)
    }

    /// The global that holds a constant. Unlike a local, it is not filled again on each call.
    fn lookup_table(&mut self, at: At, constant: Constant, ty: Type) -> Global {
        if let Some(&global) = self.interface.lookup_tables.get(&constant) {
            return global;
        }
        let mut annotations = Annotations::named("table");
        if self.cx.spirv_reaches(4) {
            add_decoration(&mut annotations, Decoration::NonWritable, &[]);
        }
        let global =
            self.interface.add_global(self.types, at, StorageClass::Private, ty, annotations);
        self.interface.globals[global].initializer = Some(constant);
        self.interface.lookup_tables.insert(constant, global);
        global
    }

    /// `place` with its size, if it is an array that has been given one since the place was made.
    #[inline]
    pub(crate) fn with_known_size(&mut self, place: Place) -> Place {
        self.interface.arrays.with_known_size(self.types, place)
    }

    /// The part of `place` at `index`, whose type in GLSL is `ty`.
    pub(crate) fn part(&mut self, place: Place, index: Rvalue, ty: Type) -> Place {
        let known = index.integer().map(|index| index as u64);
        let mut part = Place {
            path: self.builder.paths.extend(place.path, index),
            ty,
            stored: self.types.table.part(place.stored, known).unwrap_or(ty),
            keywords: place.keywords.with_if(Keyword::NonUniform, index.is_non_uniform),
            swizzle: None,
            implicit: None,
            ..place
        };
        // An offset can only lower the alignment. An unknown index may give any multiple of a
        // stride.
        if place.class == StorageClass::PhysicalStorageBuffer {
            part.address_bits |= match (self.types.get(place.stored), known) {
                (TypeData::Struct(block), Some(index)) => {
                    let member = &self.types.table.structs[block].members[index as usize];
                    member.annotations.word(Decoration::Offset).unwrap_or(0)
                }
                (TypeData::Array { stride: Some(stride), .. }, _) => {
                    stride.wrapping_mul(known.unwrap_or(1) as u32)
                }
                _ => part.stored.component().map_or(0, |scalar| scalar.bits() / 8),
            };
        }
        part
    }

    /// An element of an array, a column of a matrix, or a component of a vector.
    pub(crate) fn element(&mut self, place: Place, index: Rvalue) -> Place {
        let ty = self.types.table.part(place.ty, None).unwrap_or(place.ty);
        self.part(place, index, ty)
    }

    /// The member of a struct or block with this index.
    pub(crate) fn member(&mut self, mut place: Place, index: usize) -> Place {
        if place.class == heap::CLASS
            && let TypeData::Buffer(class) = self.types.get(place.stored)
        {
            place = self.described_block(&place, class);
        }
        let Some(&member) = self.types.members(place.ty).get(index) else { return place };
        let part = self.part(place, Rvalue::scalar(Scalar::I32, index as u64), member.ty);
        Place {
            keywords: part.keywords.or(member.keywords),
            precision: member.precision,
            implicit: member.implicit,
            ..part
        }
    }

    /// The block that a descriptor in a heap leads to.
    #[cold]
    fn described_block(&mut self, descriptor: &Place, class: StorageClass) -> Place {
        let ty = self.types.table.pointer(class, descriptor.ty);
        let address = self.address(descriptor);
        let pointer = self.intrinsic(Intrinsic::BufferPointerEXT, ty, &[address]);
        // The heap cannot be written, but a storage buffer can.
        let keywords = descriptor.keywords.without(Keywords::of(&[Keyword::Uniform]));
        let keywords = keywords.with_if(Keyword::Uniform, class == StorageClass::Uniform);
        Place::new(
            Root::Pointer(self.builder.operand(pointer)),
            descriptor.ty,
            class,
            keywords,
            Precision::High,
        )
    }

    /// The pointer to a view of a descriptor heap.
    #[cold]
    fn heap_view(&mut self, view: u32) -> Value {
        let HeapView { at, heap, offset, stored } = self.interface.heaps.views[view as usize];
        let mut pointer = self.builder.leaf(Op::Global(heap), self.interface.globals[heap].ty);
        if let Some(Ok(offset)) = offset.map(|offset| self.read_anyway(at, &offset)) {
            let byte = self.types.table.pointer(heap::CLASS, Type::scalar(Scalar::U8));
            let operands = [pointer, self.builder.operand(offset)];
            pointer = self.builder.inst(Op::Access, byte, &operands);
        }
        let ty = self.types.table.pointer(heap::CLASS, stored);
        self.builder.inst(Op::Alu(Alu::Bitcast), ty, &[pointer])
    }

    /// The block that a buffer reference points to, unless its members have not been declared. It
    /// has these qualifiers besides those of the reference.
    pub(crate) fn dereference(&mut self, reference: Rvalue, keywords: Keywords) -> Option<Place> {
        let ty = self.types.table.pointee(reference.ty)?;
        let block = self.types.as_struct(ty)?;
        let root = Root::Pointer(self.builder.operand(reference));
        let keywords = keywords.or(reference.sharing.keywords());
        let place =
            Place::new(root, ty, StorageClass::PhysicalStorageBuffer, keywords, Precision::High);
        Some(Place { address_bits: self.types.structs[block].referent?.alignment, ..place })
    }

    /// The pointer to a place, leaving out any swizzle.
    #[inline]
    pub(crate) fn pointer(&mut self, place: &Place) -> Value {
        let root = match place.root {
            Root::Pointer(pointer) => pointer,
            Root::Heap(view) => self.heap_view(view),
            Root::Global(global) => {
                self.builder.leaf(Op::Global(global), self.interface.globals[global].ty)
            }
        };
        if place.path == Path::EMPTY { root } else { self.access_chain(root, place) }
    }

    fn access_chain(&mut self, root: Value, place: &Place) -> Value {
        let mut operands = Operands::new();
        let mut path = place.path;
        while let Some(step) = self.builder.paths.last_step(path) {
            operands.push(self.builder.operand(step.index));
            path = step.parent;
        }
        operands.push(root);
        operands.reverse();
        let ty = self.types.table.pointer(place.class, place.stored);
        let pointer = self.builder.inst(Op::Access, ty, &operands);
        if place.keywords.has(Keyword::NonUniform) {
            self.builder.function[pointer].flags = Flags::NON_UNIFORM;
        }
        if place.class == StorageClass::UniformConstant
            && self.builder.function.literal(operands[1]).is_none()
            && let Some(capability) = self.dynamic_indexing(place.stored)
        {
            self.builder.need(Need::Capability(capability));
        }
        pointer
    }

    /// The capability that picking a descriptor of this type at run time takes, if it takes one.
    fn dynamic_indexing(&self, ty: Type) -> Option<Capability> {
        match self.types.get(ty) {
            TypeData::SampledImage(image) => self.dynamic_indexing(image),
            TypeData::Tensor { .. } => Some(Capability::StorageTensorArrayDynamicIndexingARM),
            TypeData::Image(image) => match (image.dim, image.storage) {
                (Dim::DimSubpassData, _) => Some(Capability::InputAttachmentArrayDynamicIndexing),
                (Dim::DimBuffer, true) => Some(Capability::StorageTexelBufferArrayDynamicIndexing),
                (Dim::DimBuffer, false) => Some(Capability::UniformTexelBufferArrayDynamicIndexing),
                _ => None,
            },
            _ => None,
        }
    }

    /// The pointer to a place, as an operand of [`Self::op`].
    pub(crate) fn address(&mut self, place: &Place) -> Rvalue {
        let pointer = self.pointer(place);
        let address = Rvalue::runtime(pointer, self.builder.function[pointer].ty);
        Rvalue { is_non_uniform: place.keywords.has(Keyword::NonUniform), ..address }
    }
}
