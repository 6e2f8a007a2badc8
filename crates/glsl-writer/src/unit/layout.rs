//! Finds the layout qualifiers that give a block the offsets and strides that it has.
//!
//! GLSL can place the members of a block itself. Everything inside them follows from the block's
//! packing and the member's matrix order, so those are tried in turn.

use raddle_ir::intrinsic::layout::Packing;
use raddle_ir::spirv::Decoration;
use raddle_ir::{Annotations, Constant, ConstantKind, Member, Struct, Type, TypeData};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Unit;

#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// Unknown if it depends on a computed specialization constant.
    size: Option<u64>,
    align: u64,
}

/// Each struct's extent under a packing and a matrix order, if it has that layout.
pub(super) type Extents = FxHashMap<(Struct, Packing, bool), Option<Extent>>;

pub(super) struct BlockLayout {
    pub packing: Packing,
    /// The layout qualifiers of each member.
    pub members: Vec<Vec<String>>,
}

fn word(annotations: &Annotations, kind: Decoration) -> Option<u64> {
    annotations.get(kind)?.first().map(|&word| word.into())
}

impl Unit<'_> {
    /// The first of `packings` that needs no explicit offset, or else the first that fits at all.
    pub(super) fn block_layout(
        &mut self,
        members: &[Member],
        packings: [Packing; 3],
    ) -> Option<BlockLayout> {
        let fitting =
            packings.into_iter().filter_map(|packing| self.place_members(members, packing));
        let has_offset =
            |qualifiers: &Vec<String>| qualifiers.iter().any(|it| it.starts_with("offset"));
        fitting.min_by_key(|it| (it.packing == Packing::Scalar, it.members.iter().any(has_offset)))
    }

    fn place_members(&mut self, members: &[Member], packing: Packing) -> Option<BlockLayout> {
        let (mut layout, mut end) = (BlockLayout { packing, members: Vec::new() }, Some(0));
        for member in members {
            let extent_in =
                |order| Some((self.extent(member.ty, &member.annotations, packing, order)?, order));
            let (extent, is_row_major) = [false, true].into_iter().find_map(extent_in)?;
            let offset = word(&member.annotations, Decoration::Offset).unwrap_or(0);
            if !offset.is_multiple_of(extent.align) {
                return None;
            }
            let is_natural =
                end.is_some_and(|end: u64| end.next_multiple_of(extent.align) == offset);
            let qualifiers = [
                (!is_natural).then(|| format!("offset = {offset}")),
                is_row_major.then(|| "row_major".into()),
            ];
            layout.members.push(qualifiers.into_iter().flatten().collect());
            end = extent.size.map(|size| offset + size);
        }
        Some(layout)
    }

    /// The bytes of the widest scalar in `ty`. Any address of one is a multiple of that.
    pub(super) fn least_alignment(&self, ty: Type) -> u32 {
        let (mut pending, mut seen, mut widest) = (vec![ty], FxHashSet::default(), 8);
        while let Some(ty) = pending.pop() {
            match self.module.types.get(ty) {
                TypeData::Array { element, .. } => pending.push(element),
                TypeData::Struct(handle) if seen.insert(handle) => {
                    pending
                        .extend(self.module.types.structs[handle].members.iter().map(|it| it.ty));
                }
                TypeData::Pointer(..) => widest = 64,
                _ => widest = ty.component().map_or(widest, |it| it.bits().max(widest)),
            }
        }
        widest / 8
    }

    fn default_length(&self, length: Constant) -> Option<u64> {
        match self.module.constants[length].kind {
            ConstantKind::Scalar(count) | ConstantKind::Specializable(count) => {
                Some(count.min(u32::MAX.into()))
            }
            _ => None,
        }
    }

    /// The extent of `ty` in a member with these annotations, if the rules give it its strides.
    fn extent(
        &mut self,
        ty: Type,
        member: &Annotations,
        packing: Packing,
        is_row_major: bool,
    ) -> Option<Extent> {
        let widened = |align: u64| if packing == Packing::Std140 { align.max(16) } else { align };
        let array = |element: Extent, count: Option<u64>, stride: Option<u64>| {
            let (align, stride) = (widened(element.align), stride?);
            let last = if packing == Packing::Scalar { element.size } else { Some(stride) };
            let size = count
                .zip(last)
                .map(|(count, last)| (count.saturating_sub(1) * stride + last).min(1 << 40));
            element
                .size
                .is_none_or(|it| it.next_multiple_of(align) == stride)
                .then_some(Extent { size, align })
        };
        let vector = |bits: u32, rows: u32| {
            let width = if packing == Packing::Scalar { 1 } else { rows.next_power_of_two() };
            Extent {
                size: Some((bits.div_ceil(8) * rows).into()),
                align: (bits.div_ceil(8) * width).into(),
            }
        };
        match self.module.types.get(ty) {
            TypeData::Scalar(scalar) | TypeData::Vector(scalar, _) => {
                Some(vector(scalar.bits(), ty.rows()))
            }
            TypeData::Pointer(..) => Some(vector(64, 1)),
            TypeData::Matrix { scalar, columns, rows } => {
                let (count, each) = if is_row_major { (rows, columns) } else { (columns, rows) };
                let extent = array(
                    vector(scalar.bits(), each),
                    Some(count.into()),
                    word(member, Decoration::MatrixStride),
                );
                extent.filter(|_| member.get(Decoration::RowMajor).is_some() == is_row_major)
            }
            TypeData::Array { element, length, stride } => {
                let count = length.and_then(|length| self.default_length(length));
                array(
                    self.extent(element, member, packing, is_row_major)?,
                    count,
                    stride.map(u64::from),
                )
            }
            TypeData::Struct(handle) => {
                if let Some(&known) = self.extents.get(&(handle, packing, is_row_major)) {
                    return known;
                }
                let empty = Extent { size: Some(0), align: widened(1) };
                let whole = self.module.types.structs[handle].members.iter().try_fold(
                    empty,
                    |whole, member| {
                        let part =
                            self.extent(member.ty, &member.annotations, packing, is_row_major)?;
                        let offset = word(&member.annotations, Decoration::Offset)?;
                        let is_natural =
                            whole.size.is_none_or(|end| end.next_multiple_of(part.align) == offset);
                        let (size, align) =
                            (part.size.map(|size| offset + size), whole.align.max(part.align));
                        is_natural.then_some(Extent { size, align })
                    },
                );
                let padded = whole.map(|Extent { size, align }| match packing {
                    Packing::Scalar => Extent { size, align },
                    _ => Extent { size: size.map(|size| size.next_multiple_of(align)), align },
                });
                self.extents.insert((handle, packing, is_row_major), padded);
                padded
            }
            _ => None,
        }
    }
}
