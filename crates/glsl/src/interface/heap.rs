//! The descriptor heaps, and the views of them that a shader declares.

use raddle_ir::spirv::{BuiltIn, Decoration};
use raddle_ir::{Annotations, Global, Type, heap};

use super::Globals;
use crate::syntax::At;
use crate::value::{Root, Term};

#[derive(Clone, Default)]
pub(crate) struct Heaps {
    /// The heap of resources and that of samplers, once they have a view.
    globals: [Option<Global>; 2],
    pub(crate) views: Vec<HeapView>,
}

/// A variable or block that lies over a heap. It has no variable of its own in SPIR-V.
#[derive(Clone, Copy)]
pub(crate) struct HeapView {
    pub(crate) at: At,
    pub(crate) heap: Global,
    /// The bytes before it. A place is read at each use.
    pub(crate) offset: Option<Term>,
    pub(crate) stored: Type,
}

impl Globals<'_, '_> {
    pub(crate) fn add_heap_view(
        &mut self,
        at: At,
        holds_samplers: bool,
        offset: Option<Term>,
        stored: Type,
    ) -> Root {
        let which = usize::from(holds_samplers);
        let heap = self.interface.heaps.globals[which].unwrap_or_else(|| {
            let (name, builtin) = [
                ("resource_heap", BuiltIn::ResourceHeapEXT),
                ("sampler_heap", BuiltIn::SamplerHeapEXT),
            ][which];
            let annotations = Annotations::named(name).with(Decoration::BuiltIn, &[builtin as u32]);
            let bytes = heap::bytes(&mut self.types.table);
            self.interface.add_global(self.types, at, heap::CLASS, bytes, annotations)
        });
        let heaps = &mut self.interface.heaps;
        heaps.globals[which] = Some(heap);
        heaps.views.push(HeapView { at, heap, offset, stored });
        Root::Heap(heaps.views.len() as u32 - 1)
    }
}
