//! Finds the layout qualifiers that give a block the offsets and strides that it has.
//!
//! GLSL can place the members of a block itself. Everything inside them follows from the block's
//! packing and the member's matrix order, so those are tried in turn. If none fits, the members that
//! need it are [padded](super::padding).

use std::rc::Rc;

use raddle_glsl_tables::layout::Packing;
use raddle_ir::spirv::{Decoration, StorageClass as Class};
use raddle_ir::{Annotations, Constant, ConstantKind, Member, Struct, Type, TypeData};
use rustc_hash::{FxHashMap, FxHashSet};

use super::padding::{Padded, Shape};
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
    pub members: Vec<Placement>,
}

/// How one member of a block is declared.
pub(super) struct Placement {
    /// Its offset, unless it has that anyway.
    pub offset: Option<u64>,
    pub is_row_major: bool,
    pub padded: Option<Padded>,
}

pub(super) fn word(annotations: &Annotations, kind: Decoration) -> Option<u64> {
    annotations.get(kind)?.first().map(|&word| word.into())
}

impl Unit<'_> {
    /// The layout of the block for `ty` in `class`, which has none if it is an input or an output.
    pub(super) fn block_layout(&mut self, ty: Type, class: Class) -> Option<Rc<BlockLayout>> {
        if matches!(class, Class::Input | Class::Output) {
            return None;
        }
        let is_uniform = class == Class::Uniform && !self.is_buffer(class, ty);
        if let Some(known) = self.layouts.get(&(ty, is_uniform)) {
            return known.clone();
        }
        let members = self.block_members(ty);
        let packings = match is_uniform {
            true => [Packing::Std140, Packing::Std430, Packing::Scalar],
            false => [Packing::Std430, Packing::Std140, Packing::Scalar],
        };
        // The best is the first that needs no explicit offset, or else the first that fits at all.
        let fitting =
            packings.into_iter().filter_map(|packing| self.place_members(&members, packing, None));
        let has_offsets = |it: &BlockLayout| it.members.iter().any(|it| it.offset.is_some());
        let best = fitting.min_by_key(|it| (it.packing == Packing::Scalar, has_offsets(it)));
        let layout = best
            .or_else(|| self.place_members(&members, Packing::Scalar, Some(is_uniform)))
            .map(Rc::new);
        self.layouts.insert((ty, is_uniform), layout.clone());
        layout
    }

    /// How a member of the block for `ty` is padded, if it is.
    pub(crate) fn member_shape(
        &mut self,
        ty: Type,
        class: Class,
        index: usize,
    ) -> Option<Rc<Shape>> {
        self.block_layout(ty, class)?.members[index].padded.as_ref()?.shape.clone()
    }

    /// With `pads`, which says whether this is a uniform buffer, the members may be padded.
    fn place_members(
        &mut self,
        members: &[Member],
        packing: Packing,
        pads: Option<bool>,
    ) -> Option<BlockLayout> {
        let (mut placements, mut spans, mut end) = (Vec::new(), Vec::new(), Some(0));
        for member in members {
            let extent_in = |order| {
                Some((self.extent(member.ty, &member.annotations, packing, order)?, order, None))
            };
            let (extent, is_row_major, padded) =
                [false, true].into_iter().find_map(extent_in).or_else(|| {
                    let padded = self.padded(member.ty, &member.annotations, pads?)?;
                    Some((padded.extent, false, Some(padded)))
                })?;
            let offset = word(&member.annotations, Decoration::Offset).unwrap_or(0);
            if !offset.is_multiple_of(extent.align) {
                return None;
            }
            let is_natural =
                end.is_some_and(|end: u64| end.next_multiple_of(extent.align) == offset);
            if extent.size > 0 {
                end = (!extent.is_computed).then_some(offset + extent.size);
                spans.push((offset, if padded.is_some() { offset + extent.size } else { offset }));
            }
            placements.push(Placement {
                offset: (!is_natural).then_some(offset),
                is_row_major,
                padded,
            });
        }
        // The padding of an array's last element must not reach the next member.
        spans.sort_unstable();
        let are_apart = spans.windows(2).all(|pair| pair[0].1 <= pair[1].0);
        are_apart.then_some(BlockLayout { packing, members: placements })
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
        let mut whole = Extent { align: widened(1, packing), ..Extent::EMPTY };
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
    pub(super) const EMPTY: Self = Self { size: 0, align: 1, is_computed: false };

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
