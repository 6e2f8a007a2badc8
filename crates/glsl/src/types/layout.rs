//! Gives types the offsets and strides of a block's layout: std140, std430 or scalar. The rules
//! themselves are in `raddle_ir::layout`.
//!
//! A type in a block is a copy of the plain type that has those numbers, and a `uint` in place of
//! each `bool`. `emit::aggregate` converts values between the two.

use raddle_glsl_tables::layout::Meaning;
use raddle_ir::layout::{Extent, Packing, Strided};
use raddle_ir::spirv::Decoration;
use raddle_ir::{Member, Scalar, Struct, Type, TypeData};

use super::Types;
use crate::context::Context;
use crate::qualifier::{Qualified, add_decoration};
use crate::syntax::{At, Result};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub(crate) packing: Packing,
    pub(crate) row_major: bool,
}

impl Layout {
    /// This layout with the changes that the qualifiers ask for.
    pub(crate) fn changed_by(mut self, qualified: &Qualified) -> Self {
        for entry in &qualified.layout {
            match entry.meaning {
                Meaning::Packing(packing) => self.packing = packing,
                Meaning::RowMajor(row_major) => self.row_major = row_major,
                _ => {}
            }
        }
        self
    }
}

/// A type under a layout.
#[derive(Clone, Copy)]
pub(crate) struct Placed {
    pub(crate) ty: Type,
    pub(crate) extent: Extent,
    /// For a matrix or an array of them, the bytes from one column or row to the next.
    matrix_stride: Option<u32>,
}

impl Placed {
    /// Gives a member this type, and the decorations that place it at `offset`.
    pub(crate) fn apply(self, member: &mut Member, offset: u64, layout: Layout) {
        add_decoration(&mut member.annotations, Decoration::Offset, &[offset as u32]);
        self.apply_strides(member, layout);
    }

    /// The same, without an offset.
    pub(super) fn apply_strides(self, member: &mut Member, layout: Layout) {
        member.ty = self.ty;
        if let Some(stride) = self.matrix_stride {
            let order = if layout.row_major { Decoration::RowMajor } else { Decoration::ColMajor };
            add_decoration(&mut member.annotations, order, &[]);
            add_decoration(&mut member.annotations, Decoration::MatrixStride, &[stride]);
        }
    }
}

impl Types {
    pub(crate) fn lay_out(
        &mut self,
        cx: &mut Context,
        at: At,
        ty: Type,
        layout: Layout,
    ) -> Result<Placed> {
        let packing = layout.packing;
        let placed = match self.get(ty) {
            TypeData::Scalar(scalar) | TypeData::Vector(scalar, _)
                if !is_fraction_of_byte(scalar) =>
            {
                let scalar = if scalar == Scalar::Bool { Scalar::U32 } else { scalar };
                let extent = packing.vector(scalar, ty.rows());
                Placed { ty: ty.with_component(scalar), extent, matrix_stride: None }
            }
            TypeData::Matrix { scalar, columns, rows } => {
                let Strided { extent, stride } =
                    packing.matrix(scalar, columns, rows, layout.row_major);
                Placed { ty, extent, matrix_stride: Some(stride as u32) }
            }
            TypeData::Pointer(..) => Placed { ty, extent: packing.pointer(), matrix_stride: None },
            TypeData::Array { element, length, .. } => {
                let inner = self.lay_out(cx, at, element, layout)?;
                let count = length.map_or(1, |length| self.constants.default_length(length));
                let Strided { extent, stride } = packing.array(inner.extent, count.into());
                let data =
                    TypeData::Array { element: inner.ty, length, stride: Some(stride as u32) };
                Placed { ty: self.table.intern(data), extent, ..inner }
            }
            TypeData::Struct(handle) if self.structs[handle].descriptor.is_none() => {
                match self.laid_out.get(&(ty, layout)) {
                    Some(&placed) => placed,
                    None => {
                        let placed = self.lay_out_struct(cx, at, handle, layout)?;
                        self.laid_out.insert((ty, layout), placed);
                        placed
                    }
                }
            }
            _ => fail!(cx, at, "a block cannot hold `{}`", self.name_of(ty)),
        };
        check_extent(cx, at, placed.extent.size)?;
        Ok(placed)
    }

    fn lay_out_struct(
        &mut self,
        cx: &mut Context,
        at: At,
        handle: Struct,
        layout: Layout,
    ) -> Result<Placed> {
        let mut data = self.table.structs[handle].clone();
        let mut so_far = layout.packing.empty_struct();
        for member in &mut data.members {
            let placed = self.lay_out(cx, at, member.ty, layout)?;
            let offset = so_far.offset_of_next(placed.extent);
            placed.apply(member, offset, layout);
            so_far = so_far.followed_by(placed.extent, offset);
        }
        let extent = layout.packing.finish_struct(so_far);
        Ok(Placed { ty: self.add_struct(data), extent, matrix_stride: None })
    }
}

/// Whether a number of this type has no address, so that memory can hold it only packed.
pub(crate) fn is_fraction_of_byte(scalar: Scalar) -> bool {
    scalar.is_compact() && scalar.bits() < 8
}

/// Checks that an offset fits SPIR-V's 32 bits, with room to round it up to any type's alignment.
pub(crate) fn check_extent(cx: &mut Context, at: At, bytes: u64) -> Result<()> {
    if bytes > u64::from(u32::MAX - 64) {
        fail!(cx, at, "this reaches past 4 GiB, which SPIR-V's offsets cannot");
    }
    Ok(())
}
