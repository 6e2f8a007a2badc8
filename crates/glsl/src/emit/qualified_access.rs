//! What memory qualifiers such as `coherent` mean for each access.
//!
//! In Vulkan's memory model an access says how coherent it is. In the older model only a
//! declaration can. So there a qualifier on a buffer reference or on a parameter is moved to the
//! member or image that the access reaches.

use raddle_ir::spirv::{Capability, Decoration, MemoryAccess, Scope, StorageClass};
use raddle_ir::{Op, Struct, Type, Value};

use super::Emitter;
use super::builder::{Need, Operands};
use crate::qualifier::{decorate, remove_decoration};
use crate::syntax::{Keyword, Keywords, SHARING};
use crate::value::{Place, Root};

impl Emitter<'_, '_> {
    /// Emits a load or store whose `operands` are followed by SPIR-V's memory operands.
    #[inline(never)]
    pub(super) fn qualified_access(
        &mut self,
        op: Op,
        ty: Type,
        place: &Place,
        operands: &[Value],
    ) -> Value {
        let direction = if op == Op::Load {
            MemoryAccess::MAKE_POINTER_VISIBLE
        } else {
            MemoryAccess::MAKE_POINTER_AVAILABLE
        };
        let mut operands = Operands::from_slice(operands);
        self.add_memory_operands(place, direction, &mut operands);
        self.builder.inst(op, ty, &operands)
    }

    /// Appends SPIR-V's memory operands. `direction` is the flag that publishes or fetches the
    /// data.
    pub(crate) fn add_memory_operands(
        &mut self,
        place: &Place,
        direction: MemoryAccess,
        operands: &mut Operands,
    ) {
        use StorageClass::*;
        let mut mask = MemoryAccess::NONE;
        let mut scope = None;
        if self.cx.vulkan_memory_model {
            let is_shared =
                matches!(place.class, Uniform | StorageBuffer | Workgroup | PhysicalStorageBuffer);
            scope = self.coherence(place.keywords).filter(|_| is_shared);
            let is_non_private =
                scope.is_some() || is_shared && place.keywords.has(Keyword::NonPrivate);
            mask.set(direction, scope.is_some());
            mask.set(MemoryAccess::NON_PRIVATE_POINTER, is_non_private);
        }
        self.share_member(place);
        // The older model has a decoration for `volatile`, but only a resource can take it.
        let says_volatile = match place.class {
            Function | Private | Workgroup | TaskPayloadWorkgroupEXT => true,
            _ => self.cx.vulkan_memory_model && !place.is_among_descriptors(),
        };
        mask.set(MemoryAccess::VOLATILE, says_volatile && place.keywords.has(Keyword::Volatile));
        mask.set(
            MemoryAccess::NONTEMPORAL,
            place.keywords.has(Keyword::Nontemporal) && !place.is_among_descriptors(),
        );
        mask.set(MemoryAccess::ALIGNED, place.class == PhysicalStorageBuffer);

        if !mask.is_empty() {
            operands.push(self.builder.literal(Type::VOID, mask.bits()));
        }
        if place.class == PhysicalStorageBuffer {
            // Vulkan wants no less than the alignment of the widest scalar.
            let summary = self.types.summary(place.ty);
            let least = if summary.has_reference { 8 } else { summary.widest_scalar() };
            let alignment = least.max(1 << place.address_bits.trailing_zeros());
            operands.push(self.builder.literal(Type::VOID, alignment));
        }
        if let Some(scope) = scope {
            operands.push(self.builder.literal(Type::U32, scope as u32));
        }
    }

    /// In Vulkan's memory model, the scope within which accesses with these qualifiers are seen.
    pub(crate) fn coherence(&mut self, keywords: Keywords) -> Option<Scope> {
        use Keyword::*;
        const SCOPES: &[(Keyword, Scope)] = &[
            (DeviceCoherent, Scope::Device),
            (QueueFamilyCoherent, Scope::QueueFamily),
            (WorkgroupCoherent, Scope::Workgroup),
            (SubgroupCoherent, Scope::Subgroup),
            (ShaderCallCoherent, Scope::ShaderCallKHR),
            (Shared, Scope::Workgroup),
            (Coherent, Scope::QueueFamily),
            (Volatile, Scope::QueueFamily),
        ];
        let &(_, scope) = SCOPES.iter().find(|&&(keyword, _)| keywords.has(keyword))?;
        self.note_scope(scope);
        Some(scope)
    }

    /// Asks for the capability that a scope needs, if it needs one.
    pub(crate) fn note_scope(&mut self, scope: Scope) {
        if scope == Scope::Device && self.cx.vulkan_memory_model {
            self.builder.need(Need::Capability(Capability::VulkanMemoryModelDeviceScope));
        }
    }

    /// In the older model, gives the member behind a reference the qualifiers of that reference.
    pub(crate) fn share_member(&mut self, place: &Place) {
        if place.keywords.has_any(SHARING)
            && place.class == StorageClass::PhysicalStorageBuffer
            && !self.cx.vulkan_memory_model
            && let Some((block, index)) = self.block_member(place)
        {
            let member = &mut self.types.table.structs[block].members[index];
            decorate(self.cx, &mut member.annotations, place.keywords.and(SHARING));
        }
    }

    /// In the older model, gives an image the qualifiers that a parameter adds to it.
    pub(crate) fn share_image(&mut self, image: &Place, parameter: Keywords) {
        let added = parameter.and(SHARING).without(image.keywords);
        match image.root {
            _ if added.is_empty() || self.cx.vulkan_memory_model => {}
            Root::Global(global) => {
                decorate(self.cx, &mut self.interface.globals[global].annotations, added)
            }
            // A parameter may be any image of its type, and a heap has no variable to decorate.
            Root::Pointer(_) | Root::Heap(_) => {
                self.builder.need(Need::Sharing(self.types.innermost(image.ty), added))
            }
        }
    }

    /// Records that `place` is read, whatever its qualifiers say.
    #[inline]
    pub(crate) fn note_read(&mut self, place: &Place) {
        if place.keywords.has(Keyword::Writeonly) {
            self.retract(place, Decoration::NonReadable);
        }
    }

    /// Takes `NonReadable` or `NonWritable` from a place that the shader reads or writes after all.
    /// glslc accepts many such accesses, and a driver that believed the promise could drop them.
    #[cold]
    pub(super) fn retract(&mut self, place: &Place, promise: Decoration) {
        if let Some((block, index)) = self.block_member(place) {
            remove_decoration(
                &mut self.types.table.structs[block].members[index].annotations,
                promise,
            );
        }
        if let Root::Global(global) = place.root {
            remove_decoration(&mut self.interface.globals[global].annotations, promise);
        }
    }

    /// The block that a place lies in, and the index of its member there.
    fn block_member(&self, place: &Place) -> Option<(Struct, usize)> {
        let pointer = match place.root {
            Root::Global(global) => self.interface.globals[global].ty,
            Root::Pointer(pointer) => self.builder.function[pointer].ty,
            Root::Heap(_) => return None,
        };
        let whole = self.types.table.pointee(pointer)?;
        let block = self.types.as_struct(self.types.innermost(whole))?;
        // In an array of blocks, the first index picks the block.
        let position = usize::from(self.types.is_array(whole));
        let index = self.builder.paths.indices(place.path).get(position)?.integer()?;
        Some((block, index as usize))
    }
}
