//! The qualifiers of a declaration once their values are known, and the decorations that they
//! become. `declare::qualifier` makes them from syntax.

use raddle_glsl_tables::layout::{Format, KEYWORDS, Meaning};
use raddle_ir::Annotations;
use raddle_ir::spirv::Decoration;
use smallvec::SmallVec;

use crate::context::Context;
use crate::syntax::Keyword::{self, *};
use crate::syntax::{At, COHERENCE, Keywords, MEMORY, Qualifiers, Result, SHARING, VARYING};

/// The qualifiers of a declaration, with the expressions in `layout(...)` evaluated.
pub(crate) struct Qualified {
    pub(crate) at: At,
    pub(crate) keywords: Keywords,
    pub(crate) layout: SmallVec<[LayoutEntry; 4]>,
    /// The image format in `layout(...)`, such as `rgba8`.
    pub(crate) format: Option<&'static Format>,
    /// The qualifiers as they were written.
    pub(crate) syntax: Qualifiers,
    /// Whether it says `constant_id = auto`, in which case that entry's value means nothing.
    pub(crate) has_auto_id: bool,
}

/// One entry of `layout(...)`. An entry that takes no value has the value 0.
#[derive(Clone, Copy)]
pub(crate) struct LayoutEntry {
    pub(crate) at: At,
    pub(crate) meaning: Meaning,
    pub(crate) value: u32,
}

/// Says which entries of `layout(...)` apply to some kind of declaration.
pub(crate) type LayoutFilter<'f> = &'f dyn Fn(Meaning) -> bool;

/// The filter for a declaration that can have no `layout(...)`.
pub(crate) const NO_LAYOUT: LayoutFilter = &|_| false;

impl Qualified {
    #[inline]
    pub(crate) fn new(at: At, keywords: Keywords) -> Self {
        Self {
            at,
            keywords,
            layout: SmallVec::new(),
            format: None,
            syntax: Qualifiers::default(),
            has_auto_id: false,
        }
    }

    /// The entry with this meaning. If there are several, the last one counts.
    #[inline]
    pub(crate) fn entry(&self, meaning: Meaning) -> Option<LayoutEntry> {
        self.layout.iter().rfind(|entry| entry.meaning == meaning).copied()
    }

    pub(crate) fn has(&self, meaning: Meaning) -> bool {
        self.entry(meaning).is_some()
    }

    /// The value of the entry that becomes this decoration.
    pub(crate) fn get(&self, decoration: Decoration) -> Option<u32> {
        self.entry(Meaning::Decoration(decoration)).map(|entry| entry.value)
    }

    /// The `constant_id` of the constant with this name. `auto` stands for the name's FNV-1a hash.
    pub(crate) fn constant_id(&self, name: &str) -> Option<u32> {
        let id = self.get(Decoration::SpecId)?;
        let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        Some(if self.has_auto_id { name.bytes().fold(0x811C_9DC5, step) & 0x7FFF_FFFF } else { id })
    }

    /// Checks that there are no qualifiers but the given ones. The error calls the declaration
    /// `what`. An image format is not checked here, since it is part of the type.
    pub(crate) fn allow(
        &self,
        cx: &mut Context,
        keywords: Keywords,
        layout: LayoutFilter,
        what: &str,
    ) -> Result<()> {
        if let Some(keyword) = self.keywords.without(keywords).first() {
            fail!(cx, self.at, "{what} cannot be `{}`", keyword.text());
        }
        if let Some(entry) = self.layout.iter().find(|entry| !layout(entry.meaning)) {
            fail!(cx, entry.at, "`{}` does not apply to {what}", cx.text_at(entry.at));
        }
        Ok(())
    }

    /// Turns those of these layout qualifiers that are present into decorations.
    pub(crate) fn copy_decorations(&self, kinds: &[Decoration], annotations: &mut Annotations) {
        for &kind in kinds {
            if let Some(value) = self.get(kind) {
                add_decoration(annotations, kind, &[value]);
            }
        }
    }
}

/// The keywords that become decorations, in the order of [`KEYWORDS`].
const DECORATING: [Keyword; 15] = [
    Flat,
    NoPerspective,
    Centroid,
    Sample,
    Patch,
    Invariant,
    PerPrimitive,
    PerVertex,
    PerView,
    PerTask,
    Coherent,
    Volatile,
    Restrict,
    Readonly,
    Writeonly,
];

/// Adds the decorations that these keywords stand for.
pub(crate) fn decorate(cx: &Context, annotations: &mut Annotations, mut keywords: Keywords) {
    if !keywords.has_any(VARYING.or(MEMORY)) {
        return;
    }
    // In Vulkan's memory model, each access says how coherent it is. The older model has no scopes,
    // and its `Coherent` promises as much as any of them.
    if cx.vulkan_memory_model {
        keywords = keywords.without(COHERENCE);
    } else if keywords.has_any(SHARING) {
        keywords = keywords.with(Coherent);
    }
    for (&keyword, &(_, kind)) in DECORATING.iter().zip(KEYWORDS) {
        if keywords.has(keyword) && annotations.get(kind).is_none() {
            add_decoration(annotations, kind, &[]);
        }
    }
}

pub(crate) fn add_decoration(annotations: &mut Annotations, kind: Decoration, operands: &[u32]) {
    annotations.decorations.push(raddle_ir::Decoration::new(kind, operands));
}

pub(crate) fn remove_decoration(annotations: &mut Annotations, kind: Decoration) {
    annotations.decorations.retain(|decoration| decoration.kind != kind);
}

#[cfg(test)]
mod tests {
    #[test]
    fn decorating_keywords_follow_the_shared_table() {
        let shared: Vec<_> = super::KEYWORDS.iter().map(|row| row.0).collect();
        assert_eq!(super::DECORATING.map(super::Keyword::text)[..], shared);
    }
}
