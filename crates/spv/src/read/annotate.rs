//! Reads names and decorations.
//! SPIR-V lists them before what they describe, and the IR keeps them on it. So they wait in a map
//! until their target is defined.

use raddle_ir::entity::Entity;
use raddle_ir::spirv::{self, Op as Core};
use raddle_ir::{Annotations, Constant, Decoration, RawDecoration, RawOperands};

use super::{Entry, Inst, Reader, Result};

/// The most words of decorations that groups may hand out. Each target gets a copy, so a small
/// module could otherwise take quadratic memory. The number is a choice.
const MAX_GROUPED: usize = 1 << 22;

impl Reader<'_> {
    /// The annotations of an id or of its member, for adding to.
    pub(super) fn annotate(
        &mut self,
        inst: &Inst<'_>,
        key: (u32, Option<u32>),
    ) -> Result<&mut Annotations> {
        if self.entry(key.0) == Entry::Free {
            self.define(inst, key.0, Entry::Annotated)?;
        }
        Ok(self.annotations.entry(key).or_default())
    }

    pub(super) fn decorate(&mut self, mut inst: Inst<'_>, is_member: bool) -> Result<()> {
        let key = (inst.word()?, is_member.then(|| inst.word()).transpose()?);
        let number = inst.word()?;
        let Some(kind) = spirv::Decoration::from_u32(number) else {
            let operands = match inst.op()? {
                // They become constants once their target is defined.
                Core::DecorateId | Core::MemberDecorateIdEXT => RawOperands::Ids(
                    inst.rest.iter().map(|&id| Constant::new(id as usize)).collect(),
                ),
                Core::Decorate | Core::MemberDecorate => RawOperands::Words(inst.rest.into()),
                _ => RawOperands::Strings(inst.rest.into()),
            };
            self.annotate(&inst, key)?.raw_decorations.push(RawDecoration { number, operands });
            return Ok(());
        };
        let decoration = Decoration { kind, operands: inst.rest.into() };
        let takes_ids = decoration.takes_ids() || kind == spirv::Decoration::CounterBuffer;
        if takes_ids != matches!(inst.op()?, Core::DecorateId | Core::MemberDecorateIdEXT) {
            return Err(inst.error(format!("the decoration {kind:?} is not supported")));
        }
        self.annotate(&inst, key)?.decorations.push(decoration);
        Ok(())
    }

    /// The name and decorations of what `inst` defines.
    #[inline]
    pub(super) fn annotations(
        &mut self,
        inst: &Inst<'_>,
        id: u32,
        member: Option<u32>,
    ) -> Result<Option<Annotations>> {
        let Some(mut annotations) = self.annotations.remove(&(id, member)) else { return Ok(None) };
        for decoration in
            annotations.decorations.iter_mut().filter(|decoration| decoration.takes_ids())
        {
            for operand in &mut decoration.operands {
                *operand = self.constant(&mut Inst { rest: &[*operand], ..*inst })?.index() as u32;
            }
        }
        for decoration in &mut annotations.raw_decorations {
            let RawOperands::Ids(ids) = &mut decoration.operands else { continue };
            for id in ids {
                *id = self.constant(&mut Inst { rest: &[id.index() as u32], ..*inst })?;
            }
        }
        Ok(Some(annotations))
    }

    /// Gives each target of `inst` the decorations of its group.
    pub(super) fn apply_group(&mut self, mut inst: Inst<'_>, is_member: bool) -> Result<()> {
        let group = self.annotations.get(&(inst.word()?, None)).cloned().unwrap_or_default();
        let raw = group.raw_decorations.iter().map(|decoration| match &decoration.operands {
            RawOperands::Words(words) | RawOperands::Strings(words) => words.len(),
            RawOperands::Ids(ids) => ids.len(),
        });
        let size: usize = group
            .decorations
            .iter()
            .map(|decoration| decoration.operands.len())
            .chain(raw)
            .map(|words| words + 1)
            .sum();
        self.grouped += size * (1 + inst.rest.len());
        if self.grouped > MAX_GROUPED {
            return Err(
                inst.error(format!("groups hand out over {MAX_GROUPED} words of decorations"))
            );
        }
        while !inst.rest.is_empty() {
            let key = (inst.word()?, is_member.then(|| inst.word()).transpose()?);
            let target = self.annotate(&inst, key)?;
            target.decorations.extend_from_slice(&group.decorations);
            target.raw_decorations.extend_from_slice(&group.raw_decorations);
        }
        Ok(())
    }

    /// Turns the id in each `CounterBuffer` into its global, which may have been declared later.
    pub(super) fn link_counters(&mut self) {
        for data in self.module.globals.values_mut() {
            data.annotations.decorations.retain_mut(|decoration| {
                let (spirv::Decoration::CounterBuffer, [id]) =
                    (decoration.kind, &mut *decoration.operands)
                else {
                    return decoration.kind != spirv::Decoration::CounterBuffer;
                };
                let Some(Entry::Global(counter)) = self.ids.get(*id as usize) else { return false };
                *id = counter.index() as u32;
                true
            });
        }
    }
}
