//! What memory qualifiers mean for each access.
//!
//! In Vulkan's memory model an access says how coherent it is. In the older one only a declaration
//! can, so a qualifier on a reference or on a parameter moves to the member or image that it reaches.

use raddle_ir::spirv::{Decoration, MemoryAccess, Scope, StorageClass};
use raddle_ir::{Annotations, Global, Struct, Type, Value};
use smallvec::SmallVec;

use super::Lowerer;
use super::body::Need;
use super::place::{Place, Root};
use super::qualifier::SHARING;
use crate::ast::Keywords;
use crate::word::Keyword;

/// A set of the keywords in [`SHARING`], small enough for each value to have one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Sharing(u8);

impl Sharing {
    pub(super) const NONE: Self = Self(0);

    pub(super) fn of(keywords: Keywords) -> Self {
        let given = SHARING.iter().enumerate().filter(|&(_, keyword)| keywords.has(keyword));
        Self(given.fold(0, |bits, (index, _)| bits | 1 << index))
    }

    pub(super) fn keywords(self) -> Keywords {
        let given = SHARING.iter().enumerate().filter(|(index, _)| self.0 >> index & 1 != 0);
        given.fold(Keywords::default(), |all, (_, keyword)| all.or(Keywords::of(&[keyword])))
    }
}

impl std::ops::BitOrAssign for Sharing {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Lowerer<'_> {
    /// Appends SPIR-V's memory operands. `sharing` is the flag that publishes or fetches the data.
    pub(super) fn memory_operands(
        &mut self,
        place: &Place,
        sharing: MemoryAccess,
        operands: &mut SmallVec<[Value; 6]>,
    ) {
        use StorageClass::*;

        let is_shared =
            matches!(place.class, Uniform | StorageBuffer | Workgroup | PhysicalStorageBuffer);
        let (mut mask, mut scope) = (MemoryAccess::NONE, None);
        if self.module.vulkan_memory_model {
            scope = self.coherence(place.keywords).filter(|_| is_shared);
            mask.set(sharing, scope.is_some());
            let is_non_private =
                scope.is_some() || is_shared && place.keywords.has(Keyword::NonPrivate);
            mask.set(MemoryAccess::NON_PRIVATE_POINTER, is_non_private);
        }
        self.share_member(place);
        // The older model has a decoration for it, which only a resource can take.
        let is_said_here = match place.class {
            Function | Private | Workgroup | TaskPayloadWorkgroupEXT => true,
            class => self.module.vulkan_memory_model && class != UniformConstant,
        };
        mask.set(MemoryAccess::VOLATILE, is_said_here && place.keywords.has(Keyword::Volatile));
        mask.set(MemoryAccess::ALIGNED, place.class == PhysicalStorageBuffer);
        if !mask.is_empty() {
            operands.push(self.body.literal(Type::VOID, mask.bits()));
        }
        if place.class == PhysicalStorageBuffer {
            // Vulkan wants no less than the alignment of the widest scalar.
            let contents = self.contents(place.ty);
            let least = if contents.has_reference { 8 } else { contents.feedback_alignment() };
            let alignment = least.max(1 << place.address_bits.trailing_zeros());
            operands.push(self.body.literal(Type::VOID, alignment));
        }
        operands.extend(scope.map(|scope| self.body.literal(Type::U32, scope as u32)));
    }

    /// In Vulkan's memory model, the scope within which accesses with these qualifiers are seen.
    pub(super) fn coherence(&mut self, keywords: Keywords) -> Option<Scope> {
        use Keyword::*;
        let scopes = [
            (DeviceCoherent, Scope::Device),
            (QueueFamilyCoherent, Scope::QueueFamily),
            (WorkgroupCoherent, Scope::Workgroup),
            (SubgroupCoherent, Scope::Subgroup),
            (ShaderCallCoherent, Scope::ShaderCallKHR),
            (Shared, Scope::Workgroup),
            (Coherent, Scope::QueueFamily),
            (Volatile, Scope::QueueFamily),
        ];
        let scope = scopes.into_iter().find(|row| keywords.has(row.0))?.1;
        self.note_scope(scope);
        Some(scope)
    }

    /// In the older model, gives the member behind a reference the qualifiers of that reference.
    pub(super) fn share_member(&mut self, place: &Place) {
        let keywords = place.keywords.and(SHARING);
        if !keywords.is_empty()
            && place.class == StorageClass::PhysicalStorageBuffer
            && !self.module.vulkan_memory_model
            && let Some((block, index)) = self.block_member(place)
        {
            let mut annotations =
                std::mem::take(&mut self.module.types.structs[block].members[index].annotations);
            self.decorate(&mut annotations, keywords);
            self.module.types.structs[block].members[index].annotations = annotations;
        }
    }

    /// In the older model, gives an image the qualifiers that a parameter adds to it.
    pub(super) fn share_image(&mut self, image: &Place, parameter: Keywords) {
        let added = parameter.and(SHARING).without(image.keywords);
        match image.root {
            _ if added.is_empty() || self.module.vulkan_memory_model => {}
            Root::Global(global) => self.share_global(global, added),
            Root::Pointer(_) => self.body.need(Need::Sharing(self.innermost(image.ty), added)),
        }
    }

    /// As [`Self::share_image`], for a parameter that may stand for any image of this type.
    pub(super) fn share_images(&mut self, ty: Type, keywords: Keywords) {
        for global in self.module.globals.keys() {
            let pointee = self.module.types.pointee(self.module.globals[global].ty);
            if pointee.is_some_and(|it| self.innermost(it) == ty) {
                self.share_global(global, keywords);
            }
        }
    }

    fn share_global(&mut self, global: Global, keywords: Keywords) {
        let mut annotations = std::mem::take(&mut self.module.globals[global].annotations);
        self.decorate(&mut annotations, keywords);
        self.module.globals[global].annotations = annotations;
    }

    /// Takes back `NonReadable` or `NonWritable` from a place that the shader reads or writes after
    /// all. glslc lets many such accesses through, and a driver that believed it could drop them.
    #[cold]
    pub(super) fn retract(&mut self, place: &Place, promise: Decoration) {
        let remove =
            |annotations: &mut Annotations| annotations.decorations.retain(|it| it.kind != promise);
        if let Some((block, index)) = self.block_member(place) {
            remove(&mut self.module.types.structs[block].members[index].annotations);
        }
        if let Root::Global(global) = place.root {
            remove(&mut self.module.globals[global].annotations);
        }
    }

    /// Notes a read of `place`.
    #[inline]
    pub(super) fn note_read(&mut self, place: &Place) {
        if place.keywords.has(Keyword::Writeonly) {
            self.retract(place, Decoration::NonReadable);
        }
    }

    /// The block that a place lies in, and the number of its member there.
    fn block_member(&self, place: &Place) -> Option<(Struct, usize)> {
        let pointer = match place.root {
            Root::Global(global) => self.module.globals[global].ty,
            Root::Pointer(pointer) => self.body.function[pointer].ty,
        };
        let whole = self.module.types.pointee(pointer)?;
        let (block, path) = (self.as_struct(self.innermost(whole))?, self.path(place));
        let index = path.get(usize::from(self.as_array(whole).is_some()))?.integer()?;
        Some((block, index as usize))
    }
}
