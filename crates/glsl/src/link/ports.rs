//! The variables that a stage shows to the rest of its pipeline, and the ways to find them.

use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{Annotations, Global, Member, Struct, Type};
use rustc_hash::FxHashMap;

use super::LinkedStage;
use super::transfer::Transferred;
use crate::interface::{Globals, Interface, Variable, per_vertex_sizing};
use crate::linkage::VisibleOutput;
use crate::qualifier::{Qualified, decorate};
use crate::syntax::{At, Keyword, Keywords, Reported, Result, Symbol};
use crate::types::Types;
use crate::value::{Place, Precision, Root};

/// A place in the order of a stage's declarations: the rank of a declaration, and a token in it.
pub(super) type Position = (u32, At);

/// An input, output or resource. Built-in variables are not among them.
#[derive(Clone, Copy)]
pub(super) struct Port {
    /// The name that code uses for it, if it has one.
    pub(super) name: Symbol,
    /// The name of the block, if it is one.
    pub(super) block: Symbol,
    pub(super) global: Global,
    pub(super) place: Place,
    pub(super) at: At,
    /// The rank of its declaration in the stage's plan.
    pub(super) rank: u32,
    /// Whether it is declared in the shared section of a module.
    pub(super) is_shared: bool,
}

impl Port {
    pub(super) fn is_block(&self) -> bool {
        self.block != Symbol::NONE
    }

    /// The name by which other stages and messages know it.
    pub(super) fn label(&self) -> Symbol {
        if self.is_block() { self.block } else { self.name }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Input {
    pub(super) port: Port,
    /// The index of its output in the previous stage.
    pub(super) source: Option<usize>,
    /// Whether the source only names it, and the linker has declared it.
    pub(super) is_implicit: bool,
}

#[derive(Clone, Default)]
pub(super) struct Ports {
    pub(super) inputs: Vec<Input>,
    pub(super) outputs: Vec<Port>,
    pub(super) resources: Vec<Port>,
    pub(super) output_index: OutputIndex,
    pub(super) has_previous: bool,
    /// For each output of the previous stage, the index of the input that is linked to it.
    pub(super) readers: Vec<Option<usize>>,
    /// What the names of the previous stage's outputs stand for here, once they have been used.
    pub(super) imported_names: FxHashMap<Symbol, Place>,
    pub(super) transferred: Transferred,
    /// The outputs that each function declares in its body, by the function's rank and their names.
    pub(super) local_outputs: FxHashMap<(u32, Symbol), VisibleOutput>,
    /// The first `passthrough`, where the outputs that it makes count as declared.
    pub(super) passthrough: Option<Position>,
}

/// Leads to the indices of a stage's outputs.
#[derive(Clone, Default)]
pub(super) struct OutputIndex {
    /// What the next stage can name: a variable, an instance, or else the member with this index.
    pub(super) by_name: FxHashMap<Symbol, (usize, Option<usize>)>,
    by_block: FxHashMap<Symbol, usize>,
    /// By their first location and component, as far as those are given.
    by_slot: FxHashMap<Slot, u32>,
}

impl Ports {
    pub(super) fn new(previous: Option<&Self>) -> Self {
        let readers = vec![None; previous.map_or(0, |previous| previous.outputs.len())];
        Self { has_previous: previous.is_some(), readers, ..Self::default() }
    }

    pub(super) fn add_output(&mut self, types: &Types, interface: &Interface, output: Port) {
        let index = self.outputs.len();
        let OutputIndex { by_name, by_block, by_slot } = &mut self.output_index;
        self.outputs.push(output);
        by_name.insert(output.name, (index, None));
        by_block.insert(output.block, index);
        if let Some(&slot) = slots_of(types, interface, output.global).first() {
            by_slot.insert(slot, index as u32);
        }
        if output.name == Symbol::NONE {
            for (member, info) in types.members(output.place.ty).iter().enumerate() {
                by_name.insert(info.name, (index, Some(member)));
            }
        }
    }

    pub(super) fn output_named(&self, name: Symbol) -> Option<usize> {
        self.output_index.by_name.get(&name).map(|&(index, _)| index)
    }
}

impl LinkedStage<'_> {
    pub(super) fn slots(&self, global: Global) -> Vec<Slot> {
        slots_of(&self.stage.types, &self.stage.interface, global)
    }

    /// The output of this stage for an input of the next. A location counts before a name.
    pub(super) fn output_for(
        &self,
        name: Symbol,
        block: Symbol,
        slot: Option<Slot>,
    ) -> Option<usize> {
        let index = &self.ports.output_index;
        if let Some(&output) = slot.and_then(|slot| index.by_slot.get(&slot)) {
            return Some(output as usize);
        }
        if block != Symbol::NONE {
            return index.by_block.get(&block).copied();
        }
        // Two variables that both have locations are linked by those alone.
        let output = self.ports.output_named(name)?;
        (slot.is_none() || self.slots(self.ports.outputs[output].global).is_empty())
            .then_some(output)
    }
}

/// A location and a component.
pub(super) type Slot = [u32; 2];

pub(super) fn given_slot(annotations: &Annotations) -> Option<Slot> {
    let component = annotations.word(Decoration::Component).unwrap_or(0);
    Some([annotations.word(Decoration::Location)?, component])
}

/// The slot of a varying, or of each member of a block. This is empty if it has no location yet.
pub(super) fn slots_of(types: &Types, interface: &Interface, global: Global) -> Vec<Slot> {
    let block = interface.varying_type(types, global).and_then(|ty| types.as_struct(ty));
    let members = block.map_or(&[][..], |block| &types.table.structs[block].members);
    member_slots(types, &interface.globals[global].annotations, members)
}

/// The same for a block with these annotations and members.
pub(super) fn member_slots(types: &Types, whole: &Annotations, members: &[Member]) -> Vec<Slot> {
    let mut next = given_slot(whole);
    if members.is_empty() {
        return next.as_slice().to_vec();
    }
    let mut slots = Vec::new();
    for member in members {
        let Some(slot @ [location, _]) = given_slot(&member.annotations).or(next) else { break };
        slots.push(slot);
        next = Some([location.saturating_add(types.summary(member.ty).locations), 0]);
    }
    slots
}

/// Adds an input or output that the source does not declare. `ty` is its type for one vertex.
pub(super) fn add_varying(
    globals: &mut Globals,
    at: At,
    name: &str,
    mut keywords: Keywords,
    mut ty: Type,
    precision: Precision,
) -> Result<(Global, Place)> {
    let class = if keywords.has(Keyword::In) { StorageClass::Input } else { StorageClass::Output };
    let mut annotations = globals.types.annotations(name, precision, ty);
    if as_block(globals.types, ty).is_none() {
        keywords = globals.check_varying(at, class, keywords, ty)?;
    }
    decorate(globals.cx, &mut annotations, keywords);
    if per_vertex_sizing(globals.cx, class, keywords).is_some() {
        ty = globals.types.array_of(ty, None);
    }
    let qualified = &Qualified::new(at, keywords);
    let place =
        globals.declare(&Variable { at, name, ty, class, precision, qualified }, annotations)?;
    let Root::Global(global) = place.root else { return Err(Reported) };
    Ok((global, place))
}

/// The interface block that `ty` is, or is an array of.
pub(super) fn as_block(types: &Types, ty: Type) -> Option<Struct> {
    let handle = types.as_struct(types.innermost(ty))?;
    types.table.structs[handle].annotations.get(Decoration::Block).map(|_| handle)
}
