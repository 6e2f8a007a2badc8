//! The bindings of the resources that have none, and the bases that the caller adds.

use raddle_ir::spirv::{Decoration, Dim};
use raddle_ir::{Annotations, Global, Op, Type, TypeData};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowerer;
use super::qualifier::add_decoration;
use crate::Resource;
use crate::ast::Keywords;
use crate::word::Keyword;

/// The bindings that are in use.
pub(super) struct Bindings {
    taken: FxHashSet<[u32; 2]>,
    /// For each set and base, where to look next.
    next: FxHashMap<[u32; 2], u32>,
}

impl Bindings {
    /// Starts with these sets and bindings taken.
    pub(super) fn new(given: impl Iterator<Item = [u32; 2]>) -> Self {
        Self { taken: given.collect(), next: FxHashMap::default() }
    }

    /// Takes the lowest free binding of a set from `base` on.
    pub(super) fn take(&mut self, set: u32, base: u32) -> u32 {
        let next = self.next.entry([set, base]).or_insert(base);
        while !self.taken.insert([set, *next]) {
            *next = next.wrapping_add(1);
        }
        *next
    }
}

impl Lowerer<'_> {
    /// What the caller adds to the binding of a resource.
    pub(super) fn binding_base(&self, ty: Type, keywords: Keywords) -> u32 {
        let is_it = |kind: Resource| match self.module.types.get(self.innermost(ty)) {
            TypeData::Struct(_) if keywords.has(Keyword::Buffer) => kind == Resource::StorageBuffer,
            TypeData::Struct(_) => kind == Resource::UniformBuffer,
            TypeData::Image(image) if image.storage && image.dim != Dim::DimSubpassData => {
                kind == Resource::Image
            }
            TypeData::Image(_) => kind == Resource::Texture,
            data => data == TypeData::Sampler && kind == Resource::Sampler,
        };
        let bases = &self.options.binding_bases;
        bases
            .iter()
            .rfind(|it| it.1.is_none_or(|stage| stage == self.stage) && is_it(it.0))
            .map_or(0, |it| it.2)
    }

    /// Numbers the resources that lack a binding as glslc does: first those that name a set, each
    /// with the lowest free binding. One that is unused gets 0.
    pub(super) fn assign_bindings(&mut self) {
        let lacking =
            self.globals.iter().filter(|(_, info)| info.lacks == Some(Decoration::Binding));
        let mut lacking: Vec<Global> = lacking.map(|(global, _)| global).collect();
        if lacking.is_empty() {
            return;
        }
        lacking.sort_by_key(|&global| !self.globals[global].names_set);
        let leaves = self
            .module
            .functions
            .values()
            .flat_map(|function| function.values().map(|value| function[value].op));
        let used: FxHashSet<Op> = leaves.filter(|op| matches!(op, Op::Global(_))).collect();
        let number = |annotations: &Annotations, kind| annotations.get(kind).map(|words| words[0]);
        let slot = |it: &Annotations| {
            Some([number(it, Decoration::DescriptorSet)?, number(it, Decoration::Binding)?])
        };
        let mut bindings =
            Bindings::new(self.module.globals.values().filter_map(|data| slot(&data.annotations)));
        for global in lacking {
            let annotations = &mut self.module.globals[global].annotations;
            let (set, base) = (
                number(annotations, Decoration::DescriptorSet).unwrap_or(0),
                self.globals[global].binding_base,
            );
            let binding =
                if used.contains(&Op::Global(global)) { bindings.take(set, base) } else { 0 };
            add_decoration(annotations, Decoration::Binding, &[binding]);
        }
    }
}
