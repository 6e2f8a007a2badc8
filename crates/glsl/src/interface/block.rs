//! The struct type of an interface block, and the storage class of a buffer.

use raddle_glsl_tables::availability::Extension;
use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{Annotations, Struct, StructData, Type};

use super::Globals;
use super::implicit::{Owner, Sizing};
use crate::syntax::{At, Keyword, Result};
use crate::types::{MemberInfo, Members};

/// Whether a block in this storage class lies in memory, so that its members have offsets.
pub(crate) fn has_layout(class: StorageClass) -> bool {
    use StorageClass::*;
    matches!(
        class,
        Uniform
            | StorageBuffer
            | PushConstant
            | ShaderRecordBufferKHR
            | PhysicalStorageBuffer
            | Workgroup
    )
}

impl Globals<'_, '_> {
    /// Gives the empty struct `ty` the members of a block. Returns the struct, and the storage
    /// class that the block's variable has in SPIR-V.
    pub(crate) fn define_block(
        &mut self,
        at: At,
        name: &str,
        ty: Type,
        class: StorageClass,
        members: Members,
    ) -> Result<(Struct, StorageClass)> {
        use StorageClass::*;
        if self
            .types
            .as_struct(ty)
            .is_some_and(|block| self.types.structs[block].referent.is_some())
        {
            fail!(self.cx, at, "the members of `{name}` are declared already");
        }
        let block = self.types.define_struct(self.cx, at, ty, members.infos)?;
        let spirv_class = if class == StorageBuffer { self.buffer_class(block) } else { class };
        let kind = if spirv_class == class { Decoration::Block } else { Decoration::BufferBlock };
        let annotations = Annotations::named(name).with(kind, &[]);
        let is_task_data =
            self.types.members(ty).iter().any(|it| it.keywords.has(Keyword::PerTask));
        self.types.table.structs[block] = StructData { members: members.parts, annotations };
        self.types.structs[block].summary.has_block = has_layout(class) || is_task_data;
        if self.types.structs[block].summary.has_unsized {
            self.track_unsized_members(block, class)?;
        }
        Ok((block, spirv_class))
    }

    /// The last member of a buffer may have its size at run time. Any other array without a size
    /// gets one from the indices that the shader uses.
    fn track_unsized_members(&mut self, block: Struct, class: StorageClass) -> Result<()> {
        use StorageClass::*;
        let is_buffer =
            matches!(class, StorageBuffer | PhysicalStorageBuffer | ShaderRecordBufferKHR);
        let count = self.types.structs[block].members.len();
        for index in 0..count {
            let MemberInfo { at, ty, .. } = self.types.structs[block].members[index];
            if !self.types.summary(ty).has_unsized {
                continue;
            }
            if self
                .types
                .as_array(ty)
                .is_some_and(|(element, _)| self.types.summary(element).has_unsized)
            {
                fail!(self.cx, at, "only the outermost size of an array can be left out");
            }
            let is_inner = has_layout(class) && index + 1 < count;
            if is_inner {
                let Some(sizes) = &mut self.interface.arrays.inner_sizes else {
                    fail!(
                        self.cx,
                        at,
                        "in a pipeline, only the size of a block's last member can be left out"
                    );
                };
                sizes.insert(at, 0);
            }
            if is_inner || !is_buffer {
                let implicit =
                    self.track_array(at, Owner::Member(block, index), ty, Sizing::Indices)?;
                self.types.structs[block].members[index].implicit = implicit;
            }
        }
        Ok(())
    }

    /// The storage class of a `buffer` block. Before SPIR-V 1.3 it is a special kind of uniform,
    /// unless the shader uses something that only the newer class has.
    pub(crate) fn buffer_class(&self, block: Struct) -> StorageClass {
        let info = &self.types.structs[block];
        let is_modern = self.cx.spirv_reaches(3)
            || self.cx.pragmas().storage_buffer_class
            || self.cx.vulkan_memory_model
            || info.referent.is_some()
            || self.cx.has(Extension::EXT_descriptor_heap)
            || info.summary.has_scalar(|scalar| scalar.bits() == 8);
        if is_modern { StorageClass::StorageBuffer } else { StorageClass::Uniform }
    }
}
