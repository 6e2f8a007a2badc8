//! Places: variables and their parts, before anything reads or writes them.
//!
//! Indexing only lengthens a place's path. One access chain is emitted when the place is used.

use raddle_ir::spirv::{Capability, Decoration, Dim, ExecutionModel, MemoryAccess, StorageClass};
use raddle_ir::{Annotations, Flags, Global, Op, Scalar, Type, TypeData, Value};
use smallvec::SmallVec;

use super::Lowerer;
use super::body::Need;
use super::implicit::ImplicitId;
use super::memory::Sharing;
use super::qualifier::{SHARING, add_decoration};
use super::value::{Form, Precision, Rvalue};
use crate::ast::{At, Keywords};
use crate::message::{Reported, Result};
use crate::word::Keyword;

/// What an expression stands for.
#[derive(Clone, Copy)]
pub(super) enum Term {
    Place(Place),
    Value(Rvalue),
}

impl Term {
    pub(super) fn ty(&self) -> Type {
        match self {
            Self::Place(place) => place.ty,
            Self::Value(value) => value.ty,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) root: Root,
    /// The last step of the path from the root, counted from 1; or 0.
    pub(super) last_step: u32,
    /// The type as GLSL sees it, after any swizzle.
    pub(super) ty: Type,
    /// The type in memory, before any swizzle.
    pub(super) stored: Type,
    pub(super) class: StorageClass,
    /// The qualifiers of the variable and of the members on the path.
    pub(super) keywords: Keywords,
    pub(super) precision: Precision,
    pub(super) swizzle: Option<Swizzle>,
    /// Behind a buffer reference, a number whose lowest set bit is the alignment of the address.
    pub(super) address_bits: u32,
    /// For an array whose size is still open, where that is kept.
    pub(super) implicit: Option<ImplicitId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Root {
    Global(Global),
    /// A local, a parameter or a buffer reference.
    Pointer(Value),
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) index: Rvalue,
    pub(super) previous: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Swizzle {
    pub(super) components: [u8; 4],
    pub(super) len: u8,
}

impl Swizzle {
    pub(super) fn components(&self) -> &[u8] {
        &self.components[..self.len.into()]
    }
}

impl Place {
    pub(super) fn new(
        root: Root,
        ty: Type,
        class: StorageClass,
        keywords: Keywords,
        precision: Precision,
    ) -> Self {
        let (swizzle, implicit) = (None, None);
        Self {
            root,
            last_step: 0,
            ty,
            stored: ty,
            class,
            keywords,
            precision,
            swizzle,
            address_bits: 0,
            implicit,
        }
    }
}

impl Lowerer<'_> {
    /// A new variable of the present function.
    pub(super) fn local(
        &mut self,
        ty: Type,
        name: Option<&str>,
        keywords: Keywords,
        precision: Precision,
    ) -> Place {
        let pointer = self.body.function.add_local(ty);
        let mut annotations = name.map(Annotations::named).unwrap_or_default();
        if precision.relaxes(ty) && precision.relaxes(self.innermost(ty)) {
            self.body.function[pointer].flags = Flags::RELAXED;
        }
        self.mark_aliasing(&mut annotations, ty, keywords);
        if annotations.name.is_some() || !annotations.decorations.is_empty() {
            self.body.function.value_annotations.insert(pointer, annotations);
        }
        Place::new(Root::Pointer(pointer), ty, StorageClass::Function, keywords, precision)
    }

    pub(super) fn temporary(&mut self, ty: Type, precision: Precision) -> Place {
        self.local(ty, None, Keywords::default(), precision)
    }

    /// Says whether the buffer references in a variable may alias others, as SPIR-V demands.
    #[inline]
    pub(super) fn mark_aliasing(
        &self,
        annotations: &mut Annotations,
        ty: Type,
        keywords: Keywords,
    ) {
        if self.holds_references(ty) {
            let is_restricted = keywords.has(Keyword::Restrict);
            let kind = if is_restricted {
                Decoration::RestrictPointer
            } else {
                Decoration::AliasedPointer
            };
            add_decoration(annotations, kind, &[]);
        }
    }

    /// The part of `place` at `index`, whose type in GLSL is `ty`.
    pub(super) fn step(&mut self, place: Place, index: Rvalue, ty: Type) -> Place {
        self.steps.push(Step { index, previous: place.last_step });
        let known = index.integer().map(|index| index as u64);
        let stored = self.module.types.part(place.stored, known).unwrap_or(ty);
        let mut part = Place {
            last_step: self.steps.len() as u32,
            ty,
            stored,
            swizzle: None,
            implicit: None,
            ..place
        };
        if index.is_non_uniform {
            part.keywords = part.keywords.or(Keywords::of(&[Keyword::NonUniform]));
        }
        if place.class == StorageClass::PhysicalStorageBuffer {
            part.address_bits |= match (self.module.types.get(place.stored), known) {
                (TypeData::Struct(handle), Some(index)) => {
                    let member = &self.module.types.structs[handle].members[index as usize];
                    member.annotations.get(Decoration::Offset).map_or(0, |offset| offset[0])
                }
                (TypeData::Array { stride: Some(stride), .. }, _) => {
                    stride.wrapping_mul(known.unwrap_or(1) as u32)
                }
                _ => stored.component().map_or(0, |scalar| scalar.bits() / 8),
            };
        }
        part
    }

    /// The member of a struct or block with this number.
    pub(super) fn member(&mut self, place: Place, index: usize) -> Place {
        let Some(handle) = self.as_struct(place.ty) else { return place };
        let member = self.structs[handle].members[index];
        let part = self.step(place, Rvalue::scalar(Scalar::I32, index as u64), member.ty);
        let keywords = part.keywords.or(member.keywords);
        Place { keywords, precision: member.precision, implicit: member.implicit, ..part }
    }

    /// The indices that lead from the root to a place.
    pub(super) fn path(&self, place: &Place) -> Vec<Rvalue> {
        let step = |number: u32| Some(self.steps[number.checked_sub(1)? as usize]);
        let steps = std::iter::successors(step(place.last_step), |it| step(it.previous));
        let mut indices: Vec<_> = steps.map(|it| it.index).collect();
        indices.reverse();
        indices
    }

    /// The block that a buffer reference points to. It has these qualifiers besides those of the reference.
    pub(super) fn dereference(&mut self, reference: Rvalue, keywords: Keywords) -> Option<Place> {
        let (block, handle) =
            (self.module.types.pointee(reference.ty)?, self.as_reference(reference.ty)?);
        let (root, class) =
            (Root::Pointer(self.operand(reference)), StorageClass::PhysicalStorageBuffer);
        let place = Place::new(
            root,
            block,
            class,
            keywords.or(reference.sharing.keywords()),
            Precision::High,
        );
        Some(Place { address_bits: self.structs[handle].referent?.0, ..place })
    }

    /// The pointer to a place, leaving out any swizzle.
    pub(super) fn pointer(&mut self, place: &Place) -> Value {
        let root = match place.root {
            Root::Pointer(pointer) => pointer,
            Root::Global(global) => {
                self.body.function.leaf(Op::Global(global), self.module.globals[global].ty)
            }
        };
        if place.last_step == 0 {
            return root;
        }
        let (mut operands, mut next) = (SmallVec::<[Value; 8]>::new(), place.last_step);
        while next != 0 {
            let step = self.steps[next as usize - 1];
            operands.push(self.operand(step.index));
            next = step.previous;
        }
        operands.push(root);
        operands.reverse();
        let ty = self.module.types.pointer(place.class, place.stored);
        let pointer = self.body.inst(Op::Access, ty, &operands);
        if place.keywords.has(Keyword::NonUniform) {
            self.body.function[pointer].flags = Flags::NON_UNIFORM;
        }
        if place.class == StorageClass::UniformConstant
            && self.body.function.literal(operands[1]).is_none()
        {
            self.note_dynamic_indexing(place.stored);
        }
        pointer
    }

    /// Asks for what picking a descriptor of this type at run time takes.
    fn note_dynamic_indexing(&mut self, ty: Type) {
        let capability = match self.module.types.get(ty) {
            TypeData::SampledImage(image) => return self.note_dynamic_indexing(image),
            TypeData::Image(image) => match (image.dim, image.storage) {
                (Dim::DimSubpassData, _) => Capability::InputAttachmentArrayDynamicIndexing,
                (Dim::DimBuffer, true) => Capability::StorageTexelBufferArrayDynamicIndexing,
                (Dim::DimBuffer, false) => Capability::UniformTexelBufferArrayDynamicIndexing,
                _ => return,
            },
            _ => return,
        };
        self.body.need(Need::Capability(capability));
    }

    /// The pointer to a place, as an operand.
    pub(super) fn address(&mut self, place: &Place) -> Rvalue {
        let pointer = self.pointer(place);
        let address = Rvalue::runtime(pointer, self.body.function[pointer].ty);
        Rvalue { is_non_uniform: place.keywords.has(Keyword::NonUniform), ..address }
    }

    /// The value of an operand, which must not be `writeonly`.
    #[inline]
    pub(super) fn read(&mut self, at: At, term: Term) -> Result<Rvalue> {
        if let Term::Place(place) = &term
            && place.keywords.has(Keyword::Writeonly)
            && place.class != StorageClass::UniformConstant
        {
            fail!(self, at, "this is `writeonly`, and cannot be read");
        }
        self.read_anyway(at, term)
    }

    /// As [`Self::read`], where glslc takes `writeonly` memory and shaders rely on that.
    #[inline]
    pub(super) fn read_anyway(&mut self, at: At, term: Term) -> Result<Rvalue> {
        match term {
            Term::Value(value) => Ok(value),
            Term::Place(place) => self.load(at, &place),
        }
    }

    pub(super) fn load(&mut self, at: At, place: &Place) -> Result<Rvalue> {
        if place.class != StorageClass::UniformConstant {
            self.note_read(place);
        }
        if place.class == StorageClass::Output && self.stage == ExecutionModel::MeshEXT {
            fail!(self, at, "a mesh shader cannot read its outputs");
        }
        if place.ty.component().is_none() {
            self.check_whole(at, place)?;
            if self.is_copied_in_parts(place) {
                return self.load_in_parts(at, place);
            }
        }
        let pointer = self.pointer(place);
        let value = self.access(Op::Load, place.stored, place, [pointer]);
        let mut loaded = Rvalue::runtime(value, place.stored);
        (loaded.precision, loaded.is_non_uniform) =
            (place.precision, place.keywords.has(Keyword::NonUniform));
        loaded.is_from_constants =
            place.keywords.has(Keyword::Const) && place.class == StorageClass::Private;
        if !place.keywords.and(SHARING).is_empty() && place.ty.component().is_none() {
            loaded.sharing = Sharing::of(place.keywords);
        }
        self.body.function[value].flags = loaded.flags();
        if let Some(swizzle) = place.swizzle {
            loaded = self.shuffle(loaded, swizzle.components());
        }
        Ok(self.change_layout(loaded, place.ty))
    }

    /// Checks that all of an aggregate can be read or written at once.
    fn check_whole(&mut self, at: At, place: &Place) -> Result<()> {
        let contents = self.contents(place.ty);
        if contents.has_block {
            fail!(self, at, "a block is not a value; name one of its members");
        }
        if contents.has_unsized {
            fail!(self, at, "an array without a size can only be indexed");
        }
        Ok(())
    }

    /// The place that `term` is, if it may be written.
    pub(super) fn writable(&mut self, at: At, term: Term) -> Result<Place> {
        const READ_ONLY: Keywords =
            Keywords::of(&[Keyword::Const, Keyword::In, Keyword::Uniform, Keyword::Readonly]);
        let place = match term {
            Term::Place(place) => place,
            Term::Value(value) if value.is_constant() => {
                fail!(self, at, "a constant cannot be changed")
            }
            Term::Value(_) => fail!(self, at, "this is not a variable, and cannot be changed"),
        };
        match place.keywords.and(READ_ONLY).iter().next() {
            // glslc lets this through, and shaders rely on it.
            Some(_) if place.class == StorageClass::PhysicalStorageBuffer => {
                self.retract(&place, Decoration::NonWritable)
            }
            Some(keyword) => {
                fail!(self, at, "this is declared `{}`, and cannot be changed", keyword.text())
            }
            None => {}
        }
        if place.ty.component().is_none() && self.is_opaque(place.ty) {
            fail!(self, at, "a `{}` cannot be assigned", self.name_of(place.ty));
        }
        let components = place.swizzle.as_ref().map_or(&[][..], Swizzle::components);
        if (1..components.len()).any(|index| components[..index].contains(&components[index])) {
            fail!(self, at, "a swizzle that is assigned to cannot repeat a component");
        }
        if place.class == StorageClass::Output {
            self.note_output_write(at, &place)?;
        }
        Ok(place)
    }

    /// Stores a value that has the place's type.
    pub(super) fn store(&mut self, at: At, place: &Place, value: Rvalue) -> Result<()> {
        if let Some(swizzle) = place.swizzle {
            return self.store_swizzled(at, place, swizzle, value);
        }
        if place.ty.component().is_none() {
            self.check_whole(at, place)?;
            if self.is_copied_in_parts(place) {
                return self.store_in_parts(at, place, value);
            }
        }
        let value = self.change_layout(value, place.stored);
        let operands = [self.pointer(place), self.operand(value)];
        if place.keywords.has(Keyword::Precise) {
            self.body.need(Need::Precise(operands[1]));
        }
        self.access(Op::Store, Type::VOID, place, operands);
        Ok(())
    }

    /// Emits a load or store, with any memory operands that `place` needs.
    #[inline]
    fn access<const N: usize>(
        &mut self,
        op: Op,
        ty: Type,
        place: &Place,
        operands: [Value; N],
    ) -> Value {
        if place.class != StorageClass::PhysicalStorageBuffer
            && !self.module.vulkan_memory_model
            && !place.keywords.has(Keyword::Volatile)
        {
            return self.body.inst(op, ty, &operands);
        }
        let sharing = if op == Op::Load {
            MemoryAccess::MAKE_POINTER_VISIBLE
        } else {
            MemoryAccess::MAKE_POINTER_AVAILABLE
        };
        let mut operands = SmallVec::from_slice(&operands);
        self.memory_operands(place, sharing, &mut operands);
        self.body.inst(op, ty, &operands)
    }

    fn store_swizzled(
        &mut self,
        at: At,
        place: &Place,
        swizzle: Swizzle,
        value: Rvalue,
    ) -> Result<()> {
        let (scalar, rows) = (place.ty.component().ok_or(Reported)?, place.stored.rows());
        let whole = Place { ty: Type::vector(scalar, rows), swizzle: None, ..*place };
        if matches!(place.class, StorageClass::Function | StorageClass::Private) {
            let mut args: SmallVec<[_; 6]> = [self.load(at, &whole)?, value].into_iter().collect();
            args.extend((0..rows).map(|row| {
                let position = swizzle.components().iter().position(|&it| u32::from(it) == row);
                Rvalue::immediate(position.map_or(row, |position| rows + position as u32))
            }));
            let merged = self.emit(Op::Shuffle, whole.ty, &args);
            return self.store(at, &whole, merged);
        }
        // Other invocations may be writing the other components.
        for (position, &component) in (0..).zip(swizzle.components()) {
            let part = self.step(whole, Rvalue::u32(component.into()), Type::scalar(scalar));
            let value = self.extract(value, position);
            self.store(at, &part, value)?;
        }
        Ok(())
    }

    /// A place that holds `value`, so that it can be indexed at run time.
    pub(super) fn spill(&mut self, at: At, value: Rvalue) -> Result<Place> {
        let (Form::Constant(constant) | Form::Specialized(constant)) = value.form else {
            let mut keywords = value.sharing.keywords();
            if value.is_non_uniform {
                keywords = keywords.or(Keywords::of(&[Keyword::NonUniform]));
            }
            let place = self.local(value.ty, None, keywords, value.precision);
            return self.store(at, &place, value).and(Ok(place));
        };
        let global = match self.tables.get(&constant) {
            Some(&global) => global,
            None => {
                let mut annotations = Annotations::named("table");
                if self.spirv_reaches(4) {
                    add_decoration(&mut annotations, Decoration::NonWritable, &[]);
                }
                let global = self.add_global(at, StorageClass::Private, value.ty, annotations);
                self.module.globals[global].initializer = Some(constant);
                *self.tables.entry(constant).or_insert(global)
            }
        };
        Ok(Place::new(
            Root::Global(global),
            value.ty,
            StorageClass::Private,
            Keywords::default(),
            value.precision,
        ))
    }
}
