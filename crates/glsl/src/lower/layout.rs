//! Where the members of a block lie in memory, by the rules std140, std430 and scalar.
//!
//! A type in a block is a twin of the plain type, with offsets and strides, and with a `uint` for
//! each `bool`. [`aggregate`](super::aggregate) converts values between the two.

use raddle_glsl_tables::layout::{Meaning, Packing};
use raddle_ir::spirv::Decoration;
use raddle_ir::{Annotations, Member, Scalar, StructData, Type, TypeData};

use super::Lowerer;
use super::qualifier::{Qualified, add_decoration};
use crate::ast::At;
use crate::message::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Layout {
    pub(super) packing: Packing,
    pub(super) row_major: bool,
}

impl Layout {
    /// This layout, but for what the qualifiers say.
    pub(super) fn changed_by(self, qualified: &Qualified) -> Self {
        qualified.layout.iter().fold(self, |layout, entry| match entry.meaning {
            Meaning::Packing(packing) => Self { packing, ..layout },
            Meaning::RowMajor(row_major) => Self { row_major, ..layout },
            _ => layout,
        })
    }
}

/// A type under a layout.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    pub(super) ty: Type,
    pub(super) size: u64,
    pub(super) alignment: u32,
    /// For a matrix or an array of them, the bytes from one column or row to the next.
    matrix_stride: Option<u32>,
}

impl Placed {
    /// Adds the decorations of a member of this type.
    pub(super) fn decorate(self, annotations: &mut Annotations, offset: u64, layout: Layout) {
        add_decoration(annotations, Decoration::Offset, &[offset as u32]);
        if let Some(stride) = self.matrix_stride {
            let order = if layout.row_major { Decoration::RowMajor } else { Decoration::ColMajor };
            add_decoration(annotations, order, &[]);
            add_decoration(annotations, Decoration::MatrixStride, &[stride]);
        }
    }

    /// The alignment, stride and size of `count` of these in a row.
    fn repeated(self, count: u32, packing: Packing) -> (u32, u64, u64) {
        let alignment =
            if packing == Packing::Std140 { self.alignment.max(16) } else { self.alignment };
        let stride = self.size.next_multiple_of(alignment.into());
        let padding = if packing == Packing::Scalar { stride - self.size } else { 0 };
        (alignment, stride, stride * u64::from(count) - padding)
    }
}

impl Lowerer<'_> {
    pub(super) fn lay_out(&mut self, at: At, ty: Type, layout: Layout) -> Result<Placed> {
        let packing = layout.packing;
        let vector = |scalar, rows: u32| {
            let scalar = if scalar == Scalar::Bool { Scalar::U32 } else { scalar };
            let bytes = scalar.bits() / 8;
            let alignment =
                bytes * if packing == Packing::Scalar { 1 } else { rows.next_power_of_two() };
            Placed {
                ty: Type::vector(scalar, rows),
                size: (bytes * rows).into(),
                alignment,
                matrix_stride: None,
            }
        };
        let placed = match self.module.types.get(ty) {
            TypeData::Scalar(scalar) => vector(scalar, 1),
            TypeData::Vector(scalar, rows) => vector(scalar, rows),
            TypeData::Matrix { scalar, columns, rows } => {
                let (count, length) =
                    if layout.row_major { (rows, columns) } else { (columns, rows) };
                let (alignment, stride, size) = vector(scalar, length).repeated(count, packing);
                Placed { ty, size, alignment, matrix_stride: Some(stride as u32) }
            }
            TypeData::Pointer(..) => Placed { ty, ..vector(Scalar::U64, 1) },
            TypeData::Array { element, length, .. } => {
                let inner = self.lay_out(at, element, layout)?;
                let count = length.map_or(1, |length| self.default_length(length));
                let (alignment, stride, size) = inner.repeated(count, packing);
                let data =
                    TypeData::Array { element: inner.ty, length, stride: Some(stride as u32) };
                Placed { ty: self.module.types.intern(data), size, alignment, ..inner }
            }
            TypeData::Struct(handle) => match self.laid_out_structs.get(&(ty, layout)) {
                Some(&placed) => placed,
                None => {
                    let placed =
                        self.lay_out_struct(at, self.module.types.structs[handle].clone(), layout)?;
                    self.laid_out_structs.insert((ty, layout), placed);
                    placed
                }
            },
            _ => fail!(self, at, "a block cannot hold `{}`", self.name_of(ty)),
        };
        self.check_extent(at, placed.size).and(Ok(placed))
    }

    fn lay_out_struct(&mut self, at: At, mut data: StructData, layout: Layout) -> Result<Placed> {
        let (mut size, mut alignment) =
            (0u64, if layout.packing == Packing::Std140 { 16 } else { 1 });
        for Member { ty, annotations } in &mut data.members {
            let placed = self.lay_out(at, *ty, layout)?;
            let offset = size.next_multiple_of(placed.alignment.into());
            placed.decorate(annotations, offset, layout);
            (*ty, size, alignment) =
                (placed.ty, offset + placed.size, placed.alignment.max(alignment));
        }
        if layout.packing != Packing::Scalar {
            size = size.next_multiple_of(alignment.into());
        }
        Ok(Placed { ty: self.add_struct(data), size, alignment, matrix_stride: None })
    }

    pub(super) fn check_extent(&mut self, at: At, bytes: u64) -> Result<()> {
        if bytes > u64::from(u32::MAX - 64) {
            fail!(self, at, "this reaches past 4 GiB, which SPIR-V's offsets cannot");
        }
        Ok(())
    }
}
