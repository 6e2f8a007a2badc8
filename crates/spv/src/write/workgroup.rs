//! Makes every use of the workgroup's size go through the constant that is decorated as the
//! built-in.
//!
//! This is for spirv-cross, which declares neither the built-in's specializable parts nor a second
//! composite of them. It follows only the built-in and what is extracted from that, because that is
//! what glslang writes.

use raddle_ir::query::workgroup_size_constant;
use raddle_ir::spirv::{ExecutionMode, Op as Core};
use raddle_ir::{Constant, ConstantKind};

use super::{ConstantInfo, Writer};

impl Writer<'_> {
    /// Declares the built-in before anything else can name its parts. Ids that give the size instead
    /// come first too, because a cooperative matrix of a whole workgroup depends on them.
    pub(super) fn declare_workgroup_size(&mut self) {
        let constants = &self.module.constants;
        let entries = &self.module.entry_points;
        let modes = entries.iter().flat_map(|entry| &entry.modes);
        let mut by_ids = modes.filter(|mode| mode.kind == ExecutionMode::LocalSizeId).peekable();
        if by_ids.peek().is_some() {
            return by_ids
                .flat_map(|mode| &mode.operands)
                .for_each(|&axis| _ = self.constant_id(axis));
        }
        let Some(size) = workgroup_size_constant(constants) else { return };
        self.constant_id(size);
        self.workgroup_size = Some(size);
        for (constant, data) in constants.table().iter() {
            if *data == constants[size] && !constants.annotations.contains_key(&constant) {
                self.constants[constant] = self.constants[size];
            } else if self.workgroup_axis(constant).is_some() {
                self.constants[constant] = ConstantInfo::default();
            }
        }
    }

    /// If `constant` is a specializable part of the built-in, that and the part's number.
    pub(super) fn workgroup_axis(&self, constant: Constant) -> Option<(Constant, u32)> {
        let constants = &self.module.constants;
        let size = self.workgroup_size?;
        let (ConstantKind::Composite(parts), ConstantKind::Specializable(_)) =
            (&constants[size].kind, &constants[constant].kind)
        else {
            return None;
        };
        Some((size, parts.iter().position(|&part| part == constant)? as u32))
    }

    /// Writes what stands for such a part.
    pub(super) fn extract_workgroup_axis(&mut self, constant: Constant) -> Option<ConstantInfo> {
        let (size, axis) = self.workgroup_axis(constant)?;
        let ty = self.type_id(self.module.constants[constant].ty);
        let id = self.new_id();
        let operands = [ty, id, Core::CompositeExtract as u32, self.constants[size].id, axis];
        self.declarations.add(Core::SpecConstantOp, operands);
        Some(ConstantInfo { id, is_specialized: true })
    }
}
