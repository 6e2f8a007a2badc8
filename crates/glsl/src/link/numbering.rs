//! The locations of a pipeline. Each link is numbered at its output, and the input follows.

use raddle_ir::order::sorted_indices;
use raddle_ir::spirv::{Decoration, ExecutionModel, StorageClass};
use raddle_ir::{Annotations, Global};

use super::LinkedStage;
use super::ports::{Input, Port, as_block, slots_of};
use crate::finish::location::Locations;
use crate::qualifier::{add_decoration, remove_decoration};
use crate::stage::Stage;
use crate::syntax::Result;

/// Does what comes before removal. A location that is given on one end of a link holds for both,
/// none may overlap, and the inputs of a first stage get theirs.
pub(super) fn share_locations(stages: &mut [LinkedStage]) -> Result<()> {
    for index in 1..stages.len() {
        let [previous, next] = &mut stages[index - 1..=index] else { continue };
        for input in &next.ports.inputs {
            let Some(source) = input.source else { continue };
            let output = previous.ports.outputs[source].global;
            copy_locations(&next.stage, input.port.global, &mut previous.stage, output);
            copy_locations(&previous.stage, output, &mut next.stage, input.port.global);
        }
    }
    for LinkedStage { stage, ports, .. } in stages {
        let globals = &mut stage.globals();
        let mut locations = Locations::reserve(globals)?;
        for input in &ports.inputs {
            if !ports.has_previous && globals.interface.infos[input.port.global].lacks.is_some() {
                locations.assign(globals, input.port.global, 0)?;
            }
        }
    }
    Ok(())
}

/// Gives one end of a link the locations of the other, unless it has its own.
fn copy_locations(from: &Stage, source: Global, to: &mut Stage, target: Global) {
    let has_locations =
        |stage: &Stage, global| !slots_of(&stage.types, &stage.interface, global).is_empty();
    if has_locations(to, target) || !has_locations(from, source) {
        return;
    }
    let copy = |from: &Annotations, to: &mut Annotations| {
        remove_decoration(to, Decoration::Component);
        for decoration in &from.decorations {
            if matches!(decoration.kind, Decoration::Location | Decoration::Component) {
                add_decoration(to, decoration.kind, &decoration.operands);
            }
        }
    };
    copy(
        &from.interface.globals[source].annotations,
        &mut to.interface.globals[target].annotations,
    );
    let block = |stage: &Stage, global| {
        as_block(&stage.types, stage.interface.type_of(&stage.types, global))
    };
    if let (Some(source), Some(target)) = (block(from, source), block(to, target)) {
        let targets = &mut to.types.table.structs[target].members;
        for (source, target) in from.types.table.structs[source].members.iter().zip(targets) {
            copy(&source.annotations, &mut target.annotations);
        }
    }
    to.interface.infos[target].lacks = None;
}

impl LinkedStage<'_> {
    /// Numbers the outputs that are left and lack a location, in the order of their declarations.
    /// Returns the location that each was given.
    pub(super) fn number_outputs(&mut self) -> Result<Vec<Option<u32>>> {
        let outputs = &self.ports.outputs;
        let globals = &mut self.stage.globals();
        let mut locations = Locations::reserve(globals)?;
        // An array that may grow goes last. But the host counts on the order of colour outputs.
        let key = |index: usize| {
            let Port { global, rank, at, .. } = outputs[index];
            let ty = globals.interface.varying_type(globals.types, global);
            let may_grow = ty.is_some_and(|ty| globals.types.summary(ty).has_specialized_size);
            [u32::from(may_grow && globals.cx.stage != ExecutionModel::Fragment), rank, at]
        };
        let mut given = vec![None; outputs.len()];
        for index in sorted_indices(outputs.len(), key) {
            let global = outputs[index].global;
            let is_left = globals.interface.class_of(globals.types, global) == StorageClass::Output;
            if is_left && globals.interface.infos[global].lacks.is_some() {
                given[index] = Some(locations.assign(globals, global, 0)?);
            }
        }
        Ok(given)
    }

    /// Gives the inputs that are left the `locations` of their outputs.
    pub(super) fn locate_inputs(&mut self, locations: &[Option<u32>]) {
        let interface = &mut self.stage.interface;
        for &Input { port: Port { global, .. }, source, .. } in &self.ports.inputs {
            if let Some(location) = source.and_then(|source| locations[source])
                && interface.infos[global].is_declared
            {
                add_decoration(
                    &mut interface.globals[global].annotations,
                    Decoration::Location,
                    &[location],
                );
            }
        }
    }
}
