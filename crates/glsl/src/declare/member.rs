//! Places the members of an interface block: at offsets in memory, or at locations and in transform
//! feedback buffers.

use raddle_glsl_tables::layout::Meaning;
use raddle_ir::layout::Extent;
use raddle_ir::order::sorted_indices;
use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{Annotations, Member, Type};

use super::Declarations;
use crate::context::Context;
use crate::interface::{follows_specialized_size, has_layout, implied_invariance, places_varying};
use crate::qualifier::{Qualified, add_decoration, decorate, remove_decoration};
use crate::syntax::{
    At, Declaration, GENERAL, Keyword, Keywords, List, MEMORY, PRECISIONS, Result, STORAGE, VARYING,
};
use crate::types::{Layout, MemberInfo, Members, check_extent};

/// A block whose members are being declared, and where those so far lie.
pub(super) struct OpenBlock<'q> {
    name: &'q str,
    qualified: &'q Qualified,
    class: StorageClass,
    /// Set if it lies in memory.
    layout: Option<Layout>,
    /// The byte after the last member, in memory or in a transform feedback buffer.
    offset: Option<u64>,
    /// The first byte, the end and the token of each member in memory.
    extents: Vec<[u32; 3]>,
    /// The last member of an input or output, if its size is a specialization constant.
    specialized: Option<At>,
}

impl<'q> OpenBlock<'q> {
    /// A block with none of its `count` declarations placed yet.
    pub(super) fn new(
        name: &'q str,
        qualified: &'q Qualified,
        class: StorageClass,
        layout: Option<Layout>,
        count: usize,
    ) -> Self {
        let offset = qualified.entry(Meaning::FeedbackOffset).map(|entry| entry.value.into());
        let extents = Vec::with_capacity(layout.map_or(0, |_| count));
        Self { name, qualified, class, layout, offset, extents, specialized: None }
    }

    /// The bytes that its members span in memory.
    pub(super) fn size(&self) -> u32 {
        self.extents.iter().fold(0, |size, &[_, end, _]| size.max(end))
    }

    pub(super) fn is_varying(&self) -> bool {
        matches!(self.class, StorageClass::Input | StorageClass::Output) && self.layout.is_none()
    }

    pub(super) fn is_builtin(&self) -> bool {
        self.is_varying() && self.name.starts_with("gl_")
    }
}

impl Declarations<'_, '_> {
    #[inline(never)]
    pub(super) fn block_members(
        &mut self,
        block: &mut OpenBlock,
        declarations: List<Declaration>,
        members: &mut Members,
    ) -> Result<()> {
        let OpenBlock { class, layout, qualified: outer, .. } = *block;
        let is_varying = block.is_varying();
        let applies = |meaning| match meaning {
            Meaning::Decoration(Decoration::Index) => false,
            _ if is_varying => places_varying(meaning, class),
            Meaning::Decoration(Decoration::Offset) | Meaning::Align | Meaning::RowMajor(_) => {
                layout.is_some()
            }
            _ => false,
        };
        // A member may repeat the storage qualifier of its block, but have no other.
        let allowed = allowed_keywords(class).without(STORAGE.without(outer.keywords));
        for declaration in self.cx.tree.declarations.iter(declarations) {
            let mut qualified = self.qualified(declaration)?;
            qualified.allow(self.cx, allowed, &applies, "a member of this block")?;
            qualified.keywords =
                qualified.keywords.or(outer.keywords.without(STORAGE.or(PRECISIONS)));
            self.add_members(declaration, &qualified, outer.keywords, &mut members.infos)?;
            for member in &mut members.infos[members.parts.len()..] {
                members.parts.push(self.block_member(block, &qualified, member)?);
            }
        }
        check_overlap(self.cx, &block.extents)
    }

    /// Places one member, and returns it as the IR sees it.
    fn block_member(
        &mut self,
        block: &mut OpenBlock,
        qualified: &Qualified,
        member: &mut MemberInfo,
    ) -> Result<Member> {
        if member.keywords.has(Keyword::PerView) {
            member.ty = self.globals().with_views(member.at, member.ty, 0)?;
        }
        if block.is_builtin() {
            member.builtin = Some(self.globals().builtin_member(member, block.name)?);
        }
        if let Some(sizes) = &self.interface.arrays.inner_sizes
            && let Some(&size) = sizes.get(&member.at)
        {
            let length = self.types.constants.length(size);
            member.ty = self.types.with_length(member.ty, length);
        }
        if self.types.is_opaque(member.ty) {
            fail!(self.cx, member.at, "a block cannot hold `{}`", self.types.name_of(member.ty));
        }
        let mut part = self.types.member_part(self.cx, member);
        if let Some(layout) = block.layout {
            self.memory_member(
                block,
                qualified,
                member.at,
                layout.changed_by(qualified),
                &mut part,
            )?;
        } else if block.is_varying() {
            self.varying_member(block, qualified, member, &mut part.annotations)?;
        }
        decorate(self.cx, &mut part.annotations, member.keywords);
        self.spirv_literal_decorations(qualified, &mut part.annotations)?;
        Ok(part)
    }

    fn memory_member(
        &mut self,
        block: &mut OpenBlock,
        qualified: &Qualified,
        at: At,
        layout: Layout,
        part: &mut Member,
    ) -> Result<()> {
        let placed = self.types.lay_out(self.cx, at, part.ty, layout)?;
        let Extent { size, alignment } = placed.extent;
        let given = qualified.get(Decoration::Offset).map(u64::from);
        if given.is_some_and(|offset| !offset.is_multiple_of(alignment)) {
            let name = self.types.name_of(part.ty);
            fail!(self.cx, at, "the offset of a `{name}` must be a multiple of {alignment}");
        }
        let align = qualified.entry(Meaning::Align).or(block.qualified.entry(Meaning::Align));
        let least_alignment = align.map_or(1, |entry| entry.value);
        check_alignment(self.cx, at, least_alignment)?;

        let start = given.or(block.offset).unwrap_or(0);
        let start = start.next_multiple_of(alignment.max(least_alignment.into()));
        let end = start + size;
        check_extent(self.cx, at, end)?;
        placed.apply(part, start, layout);
        block.offset = Some(end);
        block.extents.push([start as u32, end as u32, at]);
        Ok(())
    }

    fn varying_member(
        &mut self,
        block: &mut OpenBlock,
        qualified: &Qualified,
        member: &mut MemberInfo,
        annotations: &mut Annotations,
    ) -> Result<()> {
        let MemberInfo { at, ty, keywords, .. } = *member;
        let is_raw_builtin = member.builtin.is_none() && self.names_builtin(qualified)?;
        let mut globals = self.globals();
        if let Some(row) = member.builtin {
            globals.decorate_builtin_member(row, annotations);
            member.keywords = keywords.or(implied_invariance(globals.cx, block.class));
        } else if is_raw_builtin {
            member.keywords = keywords.or(globals.implied_by_builtin(block.class, ty));
        } else {
            member.keywords = globals.check_varying(at, block.class, keywords, ty)?;
            globals.place_varying(qualified, ty, annotations)?;
        }

        // A member is captured for transform feedback if it or its block has an `xfb_offset`.
        let buffer = block
            .qualified
            .get(Decoration::XfbBuffer)
            .unwrap_or(globals.interface.defaults.feedback_buffer);
        if globals.feedback_buffer_or(qualified, buffer)? != buffer {
            fail!(self.cx, at, "a member goes to the same buffer as its block");
        }
        let summary = globals.types.summary(ty);
        let next = block
            .offset
            .map(|offset| offset.next_multiple_of(summary.widest_scalar().into()) as u32);
        let given = qualified.entry(Meaning::FeedbackOffset).map(|entry| entry.value);
        if let (None, Some(_), Some(array)) = (given, next, block.specialized) {
            return Err(follows_specialized_size(self.cx, at, array, "an `xfb_offset`"));
        }
        block.specialized = summary.has_specialized_size.then_some(at);
        if let Some(offset) = given.or(next) {
            let end = globals.capture(at, buffer, offset, ty, annotations)?;
            block.offset = block.offset.and(Some(end.into()));
        }
        Ok(())
    }

    /// Gives a location either to the block or, if some member has one, to every member.
    #[inline(never)]
    pub(super) fn locate_members(
        &mut self,
        qualified: &Qualified,
        members: &mut Members,
        annotations: &mut Annotations,
    ) -> Result<()> {
        self.globals().place_varying(qualified, Type::VOID, annotations)?;
        let location = |part: &Member| part.annotations.word(Decoration::Location);
        if members.parts.iter().all(|part| location(part).is_none()) {
            return Ok(());
        }
        remove_decoration(annotations, Decoration::Location);
        let mut next = qualified.get(Decoration::Location);
        let mut specialized = None;
        for (info, part) in members.infos.iter().zip(&mut members.parts) {
            let own = match (location(part), next, specialized) {
                (Some(given), ..) => given,
                (None, None, _) => fail!(
                    self.cx,
                    info.at,
                    "either the block or each of its members needs a location"
                ),
                (None, _, Some(array)) => {
                    return Err(follows_specialized_size(self.cx, info.at, array, "a location"));
                }
                (None, Some(next), None) => {
                    add_decoration(&mut part.annotations, Decoration::Location, &[next]);
                    next
                }
            };
            let views =
                self.types.as_array(info.ty).filter(|_| info.keywords.has(Keyword::PerView));
            let summary = self.types.summary(views.map_or(info.ty, |(element, _)| element));
            specialized = summary.has_specialized_size.then_some(info.at);
            next = next.and(Some(own.saturating_add(summary.locations)));
        }
        Ok(())
    }
}

pub(super) fn allowed_keywords(class: StorageClass) -> Keywords {
    let own = match class {
        StorageClass::Input | StorageClass::Output => VARYING,
        _ if has_layout(class) => MEMORY,
        _ => Keywords::NONE,
    };
    own.or(GENERAL).or(STORAGE)
}

pub(super) fn check_alignment(cx: &mut Context, at: At, alignment: u32) -> Result<()> {
    if !alignment.is_power_of_two() {
        fail!(cx, at, "an alignment must be a power of 2");
    }
    Ok(())
}

/// Checks that no two members share a byte. Explicit offsets may put them in any order.
fn check_overlap(cx: &mut Context, extents: &[[u32; 3]]) -> Result<()> {
    if extents.is_sorted_by(|[_, end, _], [start, ..]| end <= start) {
        return Ok(());
    }
    for &[first, second] in sorted_indices(extents.len(), |index| extents[index]).array_windows() {
        let [_, end, at] = extents[first];
        let [start, _, other] = extents[second];
        if end > start {
            fail!(cx, at.max(other), "this member overlaps another");
        }
    }
    Ok(())
}
