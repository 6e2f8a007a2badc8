//! The locations of a pipeline. Each link is numbered at its output, and the input follows.

use raddle_ir::spirv::{Decoration, ExecutionModel};
use raddle_ir::{Annotations, Global};

use super::removal::block_of;
use crate::lower::Lowerer;
use crate::lower::qualifier::add_decoration;
use crate::message::Result;

/// Does what comes before removal: a location that is given on one end of a link holds for both,
/// none may overlap, and the inputs of a first stage get theirs.
pub(super) fn share_locations(stages: &mut [Lowerer]) -> Result<()> {
    for index in 1..stages.len() {
        let Ok([previous, this]) = stages.get_disjoint_mut([index - 1, index]) else { continue };
        for input in this.link.inputs.list.clone() {
            let Some(output) = input.source.map(|it| previous.link.outputs.list[it].global) else {
                continue;
            };
            previous.copy_locations(output, this, input.declared.global);
            this.copy_locations(input.declared.global, previous, output);
        }
    }
    for stage in stages {
        let mut spaces = stage.reserve_locations()?;
        for input in stage.link.inputs.list.clone() {
            if !stage.link.has_previous && stage.globals[input.declared.global].lacks.is_some() {
                stage.assign_location(input.declared.global, &mut spaces, 0)?;
            }
        }
    }
    Ok(())
}

impl Lowerer<'_> {
    /// Gives one end of a link the locations of the other, unless it has its own.
    fn copy_locations(&mut self, global: Global, other: &Self, theirs: Global) {
        if !self.placement(global).is_empty() || other.placement(theirs).is_empty() {
            return;
        }
        let copy = |to: &mut Annotations, from: &Annotations| {
            let places = from
                .decorations
                .iter()
                .filter(|it| matches!(it.kind, Decoration::Location | Decoration::Component));
            to.decorations.retain(|it| it.kind != Decoration::Component);
            to.decorations.extend(places.cloned());
        };
        copy(
            &mut self.module.globals[global].annotations,
            &other.module.globals[theirs].annotations,
        );
        if let (Some(ours), Some(theirs)) =
            (block_of(&self.module, global), block_of(&other.module, theirs))
        {
            let members = self.module.types.structs[ours].members.iter_mut();
            members
                .zip(&other.module.types.structs[theirs].members)
                .for_each(|(to, from)| copy(&mut to.annotations, &from.annotations));
        }
        self.globals[global].lacks = None;
    }

    /// Numbers the outputs that are left and lack a location, in the order of their declarations.
    pub(super) fn number_outputs(&mut self) -> Result<Vec<Option<u32>>> {
        let (mut spaces, count) = (self.reserve_locations()?, self.link.outputs.list.len());
        let (mut order, mut locations): (Vec<_>, _) = ((0..count).collect(), vec![None; count]);
        // What may grow goes last, unless the host counts on the order.
        let is_last = |global| {
            self.stage != ExecutionModel::Fragment
                && self.space_of(global).is_some_and(|(_, ty)| self.contents(ty).is_specialized)
        };
        let outputs = &self.link.outputs.list;
        order.sort_by_key(|&index| (is_last(outputs[index].global), outputs[index].position));
        for index in order {
            let global = self.link.outputs.list[index].global;
            if self.globals[global].lacks.is_some() && self.space_of(global).is_some() {
                locations[index] = Some(self.assign_location(global, &mut spaces, 0)?);
            }
        }
        Ok(locations)
    }

    /// Gives the inputs that are left the `locations` of their outputs.
    pub(super) fn locate_inputs(&mut self, locations: &[Option<u32>]) {
        for input in &self.link.inputs.list {
            let global = input.declared.global;
            if let Some(location) = input
                .source
                .and_then(|it| locations[it])
                .filter(|_| self.globals[global].is_declared)
            {
                add_decoration(
                    &mut self.module.globals[global].annotations,
                    Decoration::Location,
                    &[location],
                );
            }
        }
    }
}
