//! Reads names and decorations.
//! SPIR-V lists them before what they describe, and the IR keeps them on it. So each id gets a list of
//! the instructions that are about it, and those are read when it is defined.

use std::num::NonZeroU32;

use raddle_ir::entity::Entity;
use raddle_ir::spirv::{self, Op as Core};
use raddle_ir::{Annotations, Decoration, GlobalData, Member, RawDecoration, RawOperands};

use super::{Entry, Inst, Reader, Result};

/// The most words of decorations that groups may hand out. Each target gets a copy, so a small
/// module could otherwise take quadratic memory. The number is a choice.
const MAX_GROUPED: usize = 1 << 22;

/// The position of a note in [`Reader::notes`], from 1.
pub(super) type Link = NonZeroU32;

/// An instruction that names or decorates an id.
#[derive(Clone, Copy)]
pub(super) struct Note {
    position: u32,
    /// The operands that say what it is about.
    targets: u8,
    member: Option<u32>,
    /// The next on the same id. The last leads back to the first.
    next: Link,
}

impl<'a> Reader<'a> {
    /// Keeps `inst` until its target is defined.
    pub(super) fn note(&mut self, mut inst: Inst<'_>, is_member: bool) -> Result<()> {
        let id = inst.word()?;
        let member = is_member.then(|| inst.word()).transpose()?;
        let (position, targets) = (inst.position as u32, 1 + u8::from(is_member));
        self.link(&inst, id, Note { position, targets, member, next: Link::MIN })
    }

    fn link(&mut self, inst: &Inst<'_>, id: u32, note: Note) -> Result<()> {
        if id as usize >= self.ids.len() {
            self.make_room(inst, id)?;
        }
        let new = Link::MIN.saturating_add(self.notes.len() as u32);
        let first = match self.ids[id as usize].last_note.replace(new) {
            Some(last) => std::mem::replace(&mut self.notes[last.get() as usize - 1].next, new),
            None => new,
        };
        self.notes.push(Note { next: first, ..note });
        Ok(())
    }

    /// Whether `id` has a name or a decoration that has not been taken.
    #[inline]
    pub(super) fn is_annotated(&self, id: u32) -> bool {
        self.ids.get(id as usize).is_some_and(|id| id.last_note.is_some())
    }

    /// The next note of a list, which [`Self::notes_on`] starts.
    #[inline]
    fn next_note(&self, list: &mut Option<[Link; 2]>) -> Option<Note> {
        let [before, last] = (*list)?;
        let link = self.notes[before.get() as usize - 1].next;
        *list = (link != last).then_some([link, last]);
        Some(self.notes[link.get() as usize - 1])
    }

    fn notes_on(&self, id: u32) -> Option<[Link; 2]> {
        Some([self.ids.get(id as usize)?.last_note?; 2])
    }

    /// The instruction of `note`, without its target.
    fn noted(&self, note: Note) -> Result<Inst<'a>> {
        let inst = Inst::at(self.words, note.position as usize)?;
        Ok(Inst { rest: &inst.rest[note.targets.into()..], ..inst })
    }

    /// Takes the name and decorations of `id`, and gives `members` theirs.
    #[inline]
    pub(super) fn annotations(&mut self, id: u32, members: &mut [Member]) -> Result<Annotations> {
        let mut own = Annotations::default();
        if self.is_annotated(id) {
            self.take_notes(id, &mut own, members)?;
        }
        Ok(own)
    }

    fn take_notes(&mut self, id: u32, own: &mut Annotations, members: &mut [Member]) -> Result<()> {
        let mut list = self.notes_on(id);
        while let Some(note) = self.next_note(&mut list) {
            let target = match note.member.map(|index| members.get_mut(index as usize)) {
                None => &mut *own,
                Some(Some(member)) => &mut member.annotations,
                Some(None) => continue,
            };
            let mut inst = self.noted(note)?;
            match inst.op()? {
                Core::Name | Core::MemberName => target.name = Some(inst.string()?),
                op => self.decorate(target, op, inst)?,
            }
        }
        self.ids[id as usize].last_note = None;
        Ok(())
    }

    fn decorate(&mut self, target: &mut Annotations, op: Core, mut inst: Inst<'_>) -> Result<()> {
        let number = inst.word()?;
        let has_ids = matches!(op, Core::DecorateId | Core::MemberDecorateIdEXT);
        let Some(kind) = spirv::Decoration::from_u32(number) else {
            let operands = match op {
                _ if has_ids => RawOperands::Ids(self.constants(inst)?),
                Core::Decorate | Core::MemberDecorate => RawOperands::Words(inst.rest.into()),
                _ => RawOperands::Strings(inst.rest.into()),
            };
            target.raw_decorations.push(RawDecoration { number, operands });
            return Ok(());
        };
        let mut decoration = Decoration::new(kind, inst.rest);
        if has_ids != (decoration.takes_ids() || kind == spirv::Decoration::CounterBuffer) {
            return Err(inst.error(format!("the decoration {kind:?} is not supported")));
        }
        if decoration.takes_ids() {
            decoration.operands =
                self.constants(inst)?.iter().map(|it| it.index() as u32).collect();
        }
        target.decorations.push(decoration);
        Ok(())
    }

    /// Gives each target of `inst` the decorations of its group.
    pub(super) fn apply_group(&mut self, mut inst: Inst<'_>, is_member: bool) -> Result<()> {
        let mut list = self.notes_on(inst.word()?);
        let mut notes = Vec::from_iter(std::iter::from_fn(|| self.next_note(&mut list)));
        let mut size = 0;
        for &note in &notes {
            size += 1 + self.noted(note)?.rest.len();
        }
        self.grouped += size * (1 + inst.rest.len());
        if self.grouped > MAX_GROUPED {
            return Err(
                inst.error(format!("groups hand out over {MAX_GROUPED} words of decorations"))
            );
        }
        let is_name = |note: &Note| self.words[note.position as usize] as u16 == Core::Name as u16;
        notes.retain(|note| note.member.is_none() && !is_name(note));
        while !inst.rest.is_empty() {
            let id = inst.word()?;
            let member = is_member.then(|| inst.word()).transpose()?;
            for &note in &notes {
                self.link(&inst, id, Note { member, ..note })?;
            }
        }
        Ok(())
    }

    /// Turns the id in each `CounterBuffer` into its global, which may have been declared later.
    pub(super) fn link_counters(&mut self) {
        let has_counter = |data: &&mut GlobalData| {
            data.annotations.get(spirv::Decoration::CounterBuffer).is_some()
        };
        for data in self.module.globals.values_mut().filter(has_counter) {
            data.annotations.decorations.retain_mut(|decoration| {
                let (spirv::Decoration::CounterBuffer, [id]) =
                    (decoration.kind, &mut *decoration.operands)
                else {
                    return decoration.kind != spirv::Decoration::CounterBuffer;
                };
                let entry = self.ids.get(*id as usize).map(|id| id.entry);
                let Some(Entry::Global(counter)) = entry else { return false };
                *id = counter.index() as u32;
                true
            });
        }
    }
}
