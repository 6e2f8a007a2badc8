//! Finds the layout qualifiers that give a block the offsets and strides that it has.
//!
//! GLSL can place the members of a block itself. Everything inside them follows from the block's
//! packing and the member's matrix order, so those are tried in turn.

use raddle_ir::intrinsic::layout::Packing;
use raddle_ir::spirv::Decoration;
use raddle_ir::{Annotations, Constant, ConstantKind, Member, Struct, Type, TypeData};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Known, Unit};

#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub size: u64,
    pub align: u64,
    /// Whether the size depends on a length that is computed from specialization constants.
    /// Compilers disagree on such a size, and this is the one that glslang takes.
    pub is_computed: bool,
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
            end = (!extent.is_computed).then_some(offset + extent.size);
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

    /// The number of elements that glslang lays out for `length`, and whether that is computed.
    pub(super) fn laid_out_length(&mut self, length: Option<Constant>) -> (u64, bool) {
        let Some(length) = length else { return (1, false) };
        let is_specialized = self.spelled(length).is_ok_and(|it| it.known != Known::Compiling);
        match self.module.constants[length].kind {
            _ if is_specialized && !self.owns_id(length) => (1, true),
            ConstantKind::Scalar(count) | ConstantKind::Specializable(count) => {
                (count.min(u32::MAX.into()), false)
            }
            // No member can be counted on to follow this.
            _ => (u32::MAX.into(), true),
        }
    }

    /// The extent of `ty` in a member with these annotations, if the rules give it its strides.
    pub(super) fn extent(
        &mut self,
        ty: Type,
        member: &Annotations,
        packing: Packing,
        is_row_major: bool,
    ) -> Option<Extent> {
        match self.module.types.get(ty) {
            TypeData::Scalar(scalar) | TypeData::Vector(scalar, _) => {
                Some(Extent::of_vector(scalar.bits(), ty.rows(), packing))
            }
            TypeData::Pointer(..) => Some(Extent::of_vector(64, 1, packing)),
            TypeData::Matrix { scalar, columns, rows } => {
                let (count, each) = if is_row_major { (rows, columns) } else { (columns, rows) };
                let stride = word(member, Decoration::MatrixStride)?;
                let vector = Extent::of_vector(scalar.bits(), each, packing);
                let extent = vector.repeated((count.into(), false), stride, packing);
                extent.filter(|_| member.get(Decoration::RowMajor).is_some() == is_row_major)
            }
            TypeData::Array { element, length, stride } => {
                let element = self.extent(element, member, packing, is_row_major)?;
                element.repeated(self.laid_out_length(length), stride?.into(), packing)
            }
            TypeData::Struct(handle) => {
                if let Some(&known) = self.extents.get(&(handle, packing, is_row_major)) {
                    return known;
                }
                let extent = self.struct_extent(handle, packing, is_row_major);
                self.extents.insert((handle, packing, is_row_major), extent);
                extent
            }
            _ => None,
        }
    }

    fn struct_extent(
        &mut self,
        handle: Struct,
        packing: Packing,
        is_row_major: bool,
    ) -> Option<Extent> {
        let members = &self.module.types.structs[handle].members;
        let mut whole = Extent { size: 0, align: widened(1, packing), is_computed: false };
        for member in members {
            let part = self.extent(member.ty, &member.annotations, packing, is_row_major)?;
            let offset = word(&member.annotations, Decoration::Offset)?;
            if whole.size.next_multiple_of(part.align) != offset {
                return None;
            }
            whole = whole.followed_by(part, offset);
        }
        if packing != Packing::Scalar {
            whole.size = whole.size.next_multiple_of(whole.align);
        }
        // A struct without members is given one, which would take up room.
        (!members.is_empty()).then_some(whole)
    }
}

impl Extent {
    pub(super) fn of_vector(bits: u32, rows: u32, packing: Packing) -> Self {
        let width = if packing == Packing::Scalar { 1 } else { rows.next_power_of_two() };
        let bytes = u64::from(bits.div_ceil(8));
        Self { size: bytes * u64::from(rows), align: bytes * u64::from(width), is_computed: false }
    }

    /// The extent of an array of these, if the rules give it that stride.
    pub(super) fn repeated(
        self,
        (count, is_computed): (u64, bool),
        stride: u64,
        packing: Packing,
    ) -> Option<Self> {
        let align = widened(self.align, packing);
        let last = if packing == Packing::Scalar { self.size } else { stride };
        let size = (count.saturating_sub(1) * stride).saturating_add(last).min(1 << 40);
        let whole = Self { size, align, is_computed: self.is_computed || is_computed };
        (self.size.next_multiple_of(align) == stride).then_some(whole)
    }

    /// The extent of a struct that has one more member, at `offset`.
    pub(super) fn followed_by(self, part: Self, offset: u64) -> Self {
        let (align, is_computed) =
            (self.align.max(part.align), self.is_computed || part.is_computed);
        Self { size: offset + part.size, align, is_computed }
    }
}

/// The alignment of an array or a struct whose parts need `align`.
fn widened(align: u64, packing: Packing) -> u64 {
    if packing == Packing::Std140 { align.max(16) } else { align }
}
