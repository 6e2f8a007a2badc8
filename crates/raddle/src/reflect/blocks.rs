//! Reflects types, and the layout of blocks in memory. The offsets and strides come from the
//! shader's decorations, and no packing rule is applied here.

use std::collections::BTreeMap;

use raddle_ir::layout::scalar_size;
use raddle_ir::spirv::Decoration;
use raddle_ir::{self as ir, StructData, TypeData};

use super::{Block, Dimension, ITEM_BYTES, Member, Reader, Result, Type};

/// The types of a module that buffer references point to. They may form cycles, so each is listed
/// once and referred to by its position.
pub(super) struct References {
    first: usize,
    targets: Vec<ir::Type>,
    positions: BTreeMap<ir::Type, usize>,
}

impl References {
    /// An empty list whose positions start at `first`, after those of earlier modules.
    pub(super) fn after(first: usize) -> Self {
        Self { first, targets: Vec::new(), positions: BTreeMap::new() }
    }

    fn position(&mut self, target: ir::Type) -> usize {
        *self.positions.entry(target).or_insert_with(|| {
            self.targets.push(target);
            self.first + self.targets.len() - 1
        })
    }
}

impl<'a> Reader<'a> {
    pub(super) fn as_struct(&self, ty: ir::Type) -> Option<&'a StructData> {
        let TypeData::Struct(handle) = self.module.types.get(ty) else { return None };
        Some(&self.module.types.structs[handle])
    }

    /// The dimensions of `ty`, outermost first, and the type of its elements.
    pub(super) fn dimensions(&self, mut ty: ir::Type) -> Result<(Vec<Dimension>, ir::Type)> {
        let mut dimensions = Vec::new();
        while let TypeData::Array { element, length, stride } = self.module.types.get(ty) {
            self.spend(ITEM_BYTES)?;
            let (length, constants) =
                length.map(|length| self.size(length, 0)).transpose()?.unzip();
            dimensions.push(Dimension { length, stride, constants: constants.unwrap_or_default() });
            ty = element;
        }
        Ok((dimensions, ty))
    }

    pub(super) fn ty(&self, ty: ir::Type) -> Result<Type> {
        let name = |ty| {
            self.as_struct(ty).map_or(Ok(String::new()), |data| self.name(&data.annotations, 0))
        };
        Ok(match (ty.component(), self.module.types.get(ty)) {
            (Some(scalar), _) => Type::Numeric { scalar, rows: ty.rows(), columns: ty.columns() },
            (_, TypeData::Struct(_)) => Type::Struct(name(ty)?),
            (_, TypeData::Pointer(_, target)) if self.as_struct(target).is_some() => {
                Type::Reference(name(target)?)
            }
            (_, TypeData::Pointer(_, target)) => {
                let (array, element) = self.dimensions(target)?;
                let lengths = array.iter().map(|dimension| {
                    dimension.length.map_or("[]".into(), |count| format!("[{count}]"))
                });
                Type::Reference(format!("{}{}*", self.ty(element)?, lengths.collect::<String>()))
            }
            _ => Type::Opaque,
        })
    }

    pub(super) fn block(&mut self, data: &StructData) -> Result<Block> {
        let name = self.name(&data.annotations, 0)?;
        let members = self.members(data, 1)?;
        Ok(Block { name, size: end(&members), members })
    }

    /// Reflects the targets of all references met so far. That may find more references, which are
    /// followed too. A target that is not a struct becomes the one member of an unnamed block.
    pub(super) fn referenced_blocks(&mut self) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        while let Some(&target) = self.references.targets.get(blocks.len()) {
            let value = ir::Member { ty: target, annotations: ir::Annotations::named("value") };
            let wrapper = StructData { members: vec![value], ..StructData::default() };
            blocks.push(self.block(self.as_struct(target).unwrap_or(&wrapper))?);
        }
        Ok(blocks)
    }

    fn members(&mut self, data: &StructData, depth: usize) -> Result<Vec<Member>> {
        data.members.iter().map(|member| self.member(member, depth)).collect()
    }

    fn member(&mut self, member: &ir::Member, depth: usize) -> Result<Member> {
        let annotations = &member.annotations;
        let types = &self.module.types;
        let name = self.name(annotations, depth)?;
        let (array, element) = self.dimensions(member.ty)?;
        let members =
            self.as_struct(element).map(|data| self.members(data, depth + 1)).transpose()?;
        let members = members.unwrap_or_default();
        let is_matrix = element.columns() > 1;
        let matrix_stride = annotations.word(Decoration::MatrixStride).filter(|_| is_matrix);
        let row_major = is_matrix && annotations.get(Decoration::RowMajor).is_some();
        let times = |count: u32, bytes: u32| u64::from(count) * u64::from(bytes);
        let size = match (array.first(), matrix_stride, element.component()) {
            (Some(outer), ..) => times(outer.length.unwrap_or(0), outer.stride.unwrap_or(0)),
            (_, Some(stride), _) if row_major => times(element.rows(), stride),
            (_, Some(stride), _) => times(element.columns(), stride),
            (.., Some(scalar)) => times(element.rows() * element.columns(), scalar_size(scalar)),
            // A buffer reference is a 64-bit address.
            _ if types.pointee(element).is_some() => 8,
            _ => end(&members),
        };
        let reference = types.pointee(element).map(|target| self.references.position(target));
        let ty = self.ty(element)?;
        let offset = annotations.word(Decoration::Offset).unwrap_or(0);
        Ok(Member { name, ty, array, offset, size, matrix_stride, row_major, members, reference })
    }
}

/// The offset just past the member that ends last.
fn end(members: &[Member]) -> u64 {
    members.iter().map(|member| member.size.saturating_add(member.offset.into())).max().unwrap_or(0)
}
