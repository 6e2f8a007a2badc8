//! Finds the layout qualifiers that give a block the offsets and strides that it has.
//!
//! GLSL can give an offset to each member of a block. Everything inside a member follows from the
//! block's packing and the member's matrix order, so we try each of those against the rules of
//! [`raddle_ir::layout`]. If none fits, the members that need it are [padded](super::padding).

use std::rc::Rc;

use raddle_ir::layout::{Extent, Packing};
use raddle_ir::order::sort;
use raddle_ir::spirv::{Decoration, StorageClass as Class};
use raddle_ir::{Annotations, Constant, Member, Struct, Type, TypeData};
use rustc_hash::{FxHashMap, FxHashSet};

use super::padding::{Padded, Padding};
use crate::unit::{Known, Shape, Unit};

/// The room that a type takes once it is declared in GLSL.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub extent: Extent,
    /// Whether the size depends on a [disputed](Length::is_disputed) length.
    pub is_disputed: bool,
}

/// The number of elements that a GLSL compiler makes room for in an array.
#[derive(Clone, Copy)]
pub(crate) struct Length {
    pub count: u64,
    /// Whether compilers disagree on it. For a length such as `N * 2`, where `N` is a specialization
    /// constant, the specification asks for the default value, but glslang takes 1. So does `count`.
    pub is_disputed: bool,
}

/// Each struct's room under a packing and a matrix order, if it has that layout.
pub(crate) type Rooms = FxHashMap<(Struct, Packing, bool), Option<Room>>;

/// How a block is declared so that it gets its layout.
pub(crate) struct BlockLayout {
    pub packing: Packing,
    pub members: Vec<Placement>,
    /// Whether a member starts in the room that this packing gives to another.
    overlaps: bool,
}

/// How one member of a block is declared.
pub(crate) struct Placement {
    /// Its offset, unless the packing puts it there anyway.
    pub offset: Option<u64>,
    pub is_row_major: bool,
    pub padded: Option<Padded>,
}

impl Unit<'_> {
    /// Whether a block is an input or an output, and not the memory that a task hands on.
    pub(crate) fn is_varying(&mut self, ty: Type, class: Class) -> bool {
        matches!(class, Class::Input | Class::Output) && !self.nests(ty, Decoration::PerTaskNV)
    }

    /// The layout of the block for `ty` in `class`, which has none if it is a varying.
    pub(crate) fn block_layout(&mut self, ty: Type, class: Class) -> Option<Rc<BlockLayout>> {
        if self.is_varying(ty, class) {
            return None;
        }
        let is_uniform = class == Class::Uniform && !self.module.types.is_storage_buffer(class, ty)
            || class == Class::PushConstant && self.is_opengl();
        if let Some(known) = self.layouts.get(&(ty, is_uniform)) {
            return known.clone();
        }
        let members = self.block_members(ty);
        let packings = match is_uniform {
            true => [Packing::Std140, Packing::Std430, Packing::Scalar],
            false => [Packing::Std430, Packing::Std140, Packing::Scalar],
        };
        // GLSL forbids an overlap, `scalar` needs an extension, and explicit offsets are clutter.
        let cost = |layout: &BlockLayout| {
            let has_offsets = layout.members.iter().any(|member| member.offset.is_some());
            (layout.overlaps, layout.packing == Packing::Scalar, has_offsets)
        };
        let padding = Padding { is_uniform, fixes_lengths: false };
        let count = if self.is_vulkan() { 3 } else { 2 - usize::from(is_uniform) };
        let layout = (packings.into_iter().take(count))
            .filter_map(|packing| self.place_members(&members, packing, None))
            .min_by_key(cost)
            .or_else(|| self.place_members(&members, Packing::Scalar, Some(padding)))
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

    /// Declares the members under `packing`, if it fits them. With `padding`, they may be padded.
    fn place_members(
        &mut self,
        members: &[Member],
        packing: Packing,
        padding: Option<Padding>,
    ) -> Option<BlockLayout> {
        let mut placements = Vec::new();
        let mut spans = Vec::new();
        // The members so far, unless compilers disagree on where they end.
        let mut before = Some(packing.empty_struct());
        for member in members {
            // Find the matrix order that gives the member its strides, or else pad it.
            let in_order = |is_row_major| {
                let room = self.room(member.ty, &member.annotations, packing, is_row_major)?;
                Some((room, is_row_major, None))
            };
            let (Room { extent, is_disputed }, is_row_major, padded) =
                [false, true].into_iter().find_map(in_order).or_else(|| {
                    let padded = self.padded(member.ty, &member.annotations, padding?)?;
                    Some((padded.room, false, Some(padded)))
                })?;

            // Give it an explicit offset unless it would be there anyway.
            let offset = u64::from(member.annotations.word(Decoration::Offset).unwrap_or(0));
            if !offset.is_multiple_of(extent.alignment) {
                return None;
            }
            let is_natural = before.is_some_and(|before| before.offset_of_next(extent) == offset);
            if extent.size > 0 {
                before = (!is_disputed).then(|| packing.empty_struct().followed_by(extent, offset));
                spans.push((offset, offset + extent.size, padded.is_some()));
            }
            let offset = (!is_natural).then_some(offset);
            placements.push(Placement { offset, is_row_major, padded });
        }

        // Where the module's own members overlap, no packing can help, and we write them as they are.
        // But padding that we have added must not reach the next member.
        sort(&mut spans);
        let mut overlaps = false;
        for &[(_, end, is_padded), (next, ..)] in spans.array_windows() {
            if end > next && is_padded {
                return None;
            }
            overlaps |= end > next;
        }
        Some(BlockLayout { packing, members: placements, overlaps })
    }

    /// The bytes of the widest scalar in `ty`. Any address of one is a multiple of that.
    pub(crate) fn least_alignment(&self, ty: Type) -> u32 {
        let types = &self.module.types;
        let mut pending = vec![ty];
        let mut seen = FxHashSet::default();
        let mut widest = 8;
        while let Some(ty) = pending.pop() {
            match types.get(ty) {
                TypeData::Array { element, .. } => pending.push(element),
                TypeData::Struct(handle) if seen.insert(handle) => {
                    pending.extend(types.structs[handle].members.iter().map(|member| member.ty));
                }
                TypeData::Pointer(..) => widest = 64,
                _ => widest = ty.component().map_or(widest, |scalar| scalar.bits().max(widest)),
            }
        }
        widest / 8
    }

    /// The elements that get room in an array of this length. A run-time array counts as one.
    pub(crate) fn laid_out_length(&mut self, length: Option<Constant>) -> Length {
        let Some(length) = length else { return Length { count: 1, is_disputed: false } };
        let is_specialized = self.is_vulkan()
            && self.spelled(length).is_ok_and(|spelled| spelled.known != Known::Compiling);
        match self.default_length(length) {
            _ if is_specialized && !self.owns_id(length) => Length { count: 1, is_disputed: true },
            Some(count) => Length { count, is_disputed: false },
            // With a length that we cannot compute, no member can be counted on to follow.
            None => Length { count: u32::MAX.into(), is_disputed: true },
        }
    }

    /// The length of an array if the host specializes nothing.
    pub(crate) fn default_length(&self, length: Constant) -> Option<u64> {
        let count = self.defaults.integer(&self.module.constants, length)?;
        Some(u64::try_from(count).ok()?.min(u32::MAX.into()))
    }

    /// The room of `ty` in a member with these annotations, if `packing` gives it its strides.
    pub(crate) fn room(
        &mut self,
        ty: Type,
        member: &Annotations,
        packing: Packing,
        is_row_major: bool,
    ) -> Option<Room> {
        match self.module.types.get(ty) {
            TypeData::Scalar(scalar) | TypeData::Vector(scalar, _) => {
                Some(packing.vector(scalar, ty.rows()).into())
            }
            TypeData::Pointer(..) => Some(packing.pointer().into()),
            TypeData::Matrix { scalar, columns, rows } => {
                let matrix = packing.matrix(scalar, columns, rows, is_row_major);
                let fits = matrix.stride == member.word(Decoration::MatrixStride)?.into()
                    && member.get(Decoration::RowMajor).is_some() == is_row_major;
                fits.then(|| matrix.extent.into())
            }
            TypeData::Array { element, length, stride } => {
                let element = self.room(element, member, packing, is_row_major)?;
                element.repeated(self.laid_out_length(length), stride?.into(), packing)
            }
            TypeData::Struct(handle) => {
                if let Some(&known) = self.rooms.get(&(handle, packing, is_row_major)) {
                    return known;
                }
                let room = self.struct_room(handle, packing, is_row_major);
                self.rooms.insert((handle, packing, is_row_major), room);
                room
            }
            _ => None,
        }
    }

    fn struct_room(
        &mut self,
        handle: Struct,
        packing: Packing,
        is_row_major: bool,
    ) -> Option<Room> {
        let members = &self.module.types.structs[handle].members;
        let mut whole = Room::from(packing.empty_struct());
        for member in members {
            let part = self.room(member.ty, &member.annotations, packing, is_row_major)?;
            let offset = member.annotations.word(Decoration::Offset)?.into();
            if whole.extent.offset_of_next(part.extent) != offset {
                return None;
            }
            whole = whole.followed_by(part, offset);
        }
        whole.extent = packing.finish_struct(whole.extent);
        // A struct without members is given one in GLSL, which would take up room.
        (!members.is_empty()).then_some(whole)
    }
}

impl From<Extent> for Room {
    fn from(extent: Extent) -> Self {
        Self { extent, is_disputed: false }
    }
}

impl Room {
    /// The room of an array of these, if `packing` gives it that stride.
    pub(crate) fn repeated(self, length: Length, stride: u64, packing: Packing) -> Option<Self> {
        let array = packing.array(self.extent, length.count);
        let is_disputed = self.is_disputed || length.is_disputed;
        (array.stride == stride).then_some(Self { extent: array.extent, is_disputed })
    }

    /// The room of a struct that has one more member, at `offset`.
    pub(crate) fn followed_by(self, member: Self, offset: u64) -> Self {
        Self {
            extent: self.extent.followed_by(member.extent, offset),
            is_disputed: self.is_disputed || member.is_disputed,
        }
    }
}
