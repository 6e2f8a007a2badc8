//! Finds out whether a dialect can give a type the offsets and strides that it has in a buffer.
//! All three can leave a gap after any member of a struct, and none can choose a stride. So a struct
//! fits if its members do not overlap, and it is made as long as the stride of its arrays.

use std::rc::Rc;

use raddle_ir::layout::{Extent, Packing, scalar_size};
use raddle_ir::spirv::Decoration;
use raddle_ir::{Annotations, Member, Struct, Type, TypeData};
use rustc_hash::FxHashMap;

use crate::Language;
use crate::unit::Unit;

/// The longest gap that HLSL fills, with a member for each word. The limit is a choice.
const MAX_GAP: u64 = 64;

/// A member of a struct that fits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Placed {
    pub size: u64,
    /// The bytes of padding that must precede the first member.
    pub before: u64,
    /// The bytes of padding that must follow it.
    pub after: u64,
    /// The bytes from its start to the next member or the end.
    pub room: u64,
    /// Whether it is a vector that MSL must align like its components.
    pub is_packed: bool,
}

pub(super) struct Layout {
    pub members: Vec<Placed>,
    extent: Extent,
}

#[derive(Default)]
pub(super) struct Layouts {
    structs: FxHashMap<Struct, Option<Rc<Layout>>>,
    /// The stride of the first array of each struct.
    strides: Option<FxHashMap<Struct, u64>>,
    bytes: FxHashMap<Struct, u64>,
    suit_uniforms: FxHashMap<Struct, bool>,
}

fn offset_of(member: &Member) -> Option<u64> {
    member.annotations.word(Decoration::Offset).map(u64::from)
}

impl Unit<'_> {
    /// The bytes of the scalars of a `ty` together.
    pub(crate) fn least_bytes(&mut self, ty: Type) -> u64 {
        match self.module.types.get(ty) {
            TypeData::Array { element, length, .. } => {
                let count = length.and_then(|length| self.default_length(length)).unwrap_or(1);
                self.least_bytes(element).saturating_mul(count)
            }
            TypeData::Struct(handle) => {
                if let Some(&known) = self.state.layouts.bytes.get(&handle) {
                    return known;
                }
                let members = self.module.types.structs[handle].members.iter();
                let bytes = members.map(|it| self.least_bytes(it.ty)).fold(0, u64::saturating_add);
                *self.state.layouts.bytes.entry(handle).or_insert(bytes)
            }
            _ => ty
                .component()
                .map_or(0, |scalar| scalar_size(scalar) * ty.rows() * ty.columns())
                .into(),
        }
    }

    /// The extent of a member of a block that has so much room, if it fits.
    pub(crate) fn extent_in_block(
        &mut self,
        member: &Member,
        room: Option<u64>,
        is_uniform: bool,
    ) -> Option<Extent> {
        let (mut extent, _) = self.member_extent(member, room)?;
        let is_aggregate = member.ty.component().is_none();
        if self.options.language == Language::Wgsl && is_uniform && is_aggregate {
            extent.alignment = 16;
            self.suits_uniforms(member.ty).then_some(())?;
        }
        // HLSL's `packoffset` takes whole words, and nothing shares a register with an aggregate.
        if self.options.language.is_hlsl() {
            extent.alignment = extent.alignment.max(4);
            // DXC also checks it as if each component took one.
            let words = if member.ty.component().is_some_and(|it| it.bits() == 16) {
                member.ty.rows()
            } else {
                1
            };
            (offset_of(member)? % 16 + 4 * u64::from(words) <= 16).then_some(())?;
        }
        if extent.alignment == 16 && is_uniform && (is_aggregate || member.ty.columns() > 1) {
            extent.size = extent.size.next_multiple_of(16);
        }
        Some(extent)
    }

    /// The extent of a member, and whether it is packed.
    fn member_extent(&mut self, member: &Member, room: Option<u64>) -> Option<(Extent, bool)> {
        let offset = offset_of(member)?;
        let mut extent = self.extent(member.ty, &member.annotations)?;
        let TypeData::Vector(scalar, rows) = self.module.types.get(member.ty) else {
            return Some((extent, false));
        };
        let is_tight =
            !offset.is_multiple_of(extent.alignment) || room.is_some_and(|room| room < extent.size);
        if self.options.language == Language::Msl && is_tight && scalar.bits() < 64 {
            return Some((Packing::Scalar.vector(scalar, rows), true));
        }
        // HLSL moves a vector that would straddle two registers.
        if self.options.language.is_hlsl() && offset % 16 + extent.size > 16 {
            extent.alignment = 16;
        }
        Some((extent, false))
    }

    fn extent(&mut self, ty: Type, member: &Annotations) -> Option<Extent> {
        let language = self.options.language;
        let (element, count, stride) = match self.module.types.get(ty) {
            TypeData::Scalar(scalar) | TypeData::Vector(scalar, _) => {
                let packing = if language.is_hlsl() { Packing::Scalar } else { Packing::Std430 };
                let Extent { size, alignment } = packing.vector(scalar, ty.rows());
                return Some(Extent {
                    size: if language == Language::Msl { alignment } else { size },
                    alignment,
                });
            }
            TypeData::Matrix { scalar, columns, rows } => {
                // DXC rejects some accesses to such a matrix that is not square.
                let may_turn = language.is_hlsl() && columns == rows;
                (may_turn || member.get(Decoration::RowMajor).is_none()).then_some(())?;
                (!language.is_hlsl() || scalar.bits() == 32).then_some(())?;
                (Type::vector(scalar, rows), columns.into(), member.word(Decoration::MatrixStride)?)
            }
            TypeData::Array { element, length, stride } => (
                element,
                length.map_or(Some(1), |length| self.default_length(length))?.max(1),
                stride?,
            ),
            TypeData::Struct(handle) => return Some(self.struct_layout(handle)?.extent),
            _ => return None,
        };
        let Extent { size, alignment } = self.extent(element, member)?;
        let alignment = if language.is_hlsl() { 16 } else { alignment };
        let stride =
            Some(u64::from(stride)).filter(|&stride| stride == size.next_multiple_of(alignment))?;
        let last = if language.is_hlsl() { size } else { stride };
        Some(Extent { size: (count - 1) * stride + last, alignment })
    }

    /// How a struct is declared so that it gets its offsets, unless it has none or cannot get them.
    pub(super) fn struct_layout(&mut self, handle: Struct) -> Option<Rc<Layout>> {
        if let Some(known) = self.state.layouts.structs.get(&handle) {
            return known.clone();
        }
        let layout = self.place(handle).map(Rc::new);
        self.state.layouts.structs.insert(handle, layout.clone());
        layout
    }

    fn place(&mut self, handle: Struct) -> Option<Layout> {
        let language = self.options.language;
        let members = &self.module.types.structs[handle].members;
        let stride = self.stride_of(handle);
        let mut placed: Vec<Placed> = Vec::new();
        let (mut end, mut alignment) = (0u64, if language.is_hlsl() { 16 } else { 1 });
        // The padding that takes the end so far to `next`.
        let gap = |end: u64, alignment: u64, next: u64| {
            let gap = next.checked_sub(end).filter(|_| next.is_multiple_of(alignment))?;
            let gap = if end.next_multiple_of(alignment) == next { 0 } else { gap };
            (!language.is_hlsl() || gap.is_multiple_of(4) && gap <= MAX_GAP).then_some(gap)
        };
        for (index, member) in members.iter().enumerate() {
            let offset = offset_of(member)?;
            let next = members.get(index + 1).map_or(stride, offset_of);
            let room = next.map(|next| next.saturating_sub(offset));
            let (extent, is_packed) = self.member_extent(member, room)?;
            let mut before = gap(end, extent.alignment, offset)?;
            match placed.last_mut() {
                Some(last) => last.after = std::mem::take(&mut before),
                None if before > 0 && language == Language::Wgsl => return None,
                None => {}
            }
            placed.push(Placed {
                size: extent.size,
                before,
                after: 0,
                room: room.unwrap_or(extent.size),
                is_packed,
            });
            (end, alignment) = (offset + extent.size, alignment.max(extent.alignment));
        }
        let last = placed.last_mut()?;
        last.after = stride.and_then(|stride| gap(end, alignment, stride)).unwrap_or(0);
        end += last.after;
        let size = if language.is_hlsl() { end } else { end.next_multiple_of(alignment) };
        Some(Layout { members: placed, extent: Extent { size, alignment } })
    }

    fn stride_of(&mut self, handle: Struct) -> Option<u64> {
        let types = &self.module.types;
        let strides = self.state.layouts.strides.get_or_insert_with(|| {
            let of_struct = |data: &TypeData| {
                let TypeData::Array { element, stride, .. } = *data else { return None };
                let TypeData::Struct(handle) = types.get(element) else { return None };
                Some((handle, u64::from(stride?)))
            };
            types.interned().iter().rev().filter_map(of_struct).collect()
        });
        strides.get(&handle).copied()
    }

    /// Whether the arrays and structs in `ty` keep to the 16 bytes that WGSL asks of uniforms.
    fn suits_uniforms(&mut self, ty: Type) -> bool {
        let handle = match self.module.types.get(ty) {
            TypeData::Array { element, stride, .. } => {
                return stride.is_some_and(|stride| stride.is_multiple_of(16))
                    && self.suits_uniforms(element);
            }
            TypeData::Struct(handle) => handle,
            _ => return true,
        };
        if let Some(&known) = self.state.layouts.suit_uniforms.get(&handle) {
            return known;
        }
        let members = &self.module.types.structs[handle].members;
        let suits = self.struct_layout(handle).is_some_and(|layout| {
            members.iter().zip(&layout.members).enumerate().all(|(index, (member, placed))| {
                let has_room =
                    index + 1 == members.len() || placed.room >= placed.size.next_multiple_of(16);
                let is_aligned = offset_of(member).is_some_and(|offset| offset.is_multiple_of(16));
                member.ty.component().is_some()
                    || is_aligned && has_room && self.suits_uniforms(member.ty)
            })
        });
        self.state.layouts.suit_uniforms.insert(handle, suits);
        suits
    }
}
