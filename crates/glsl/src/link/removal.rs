//! Removes the varyings that nothing reads, and whatever else a stage does not use.
//!
//! A global that goes leaves the entry point's interface, but stays in the module's table. A
//! resource or a vertex input keeps its number there, so that reflection can report it.

use raddle_ir::cfg::Cfg;
use raddle_ir::entity::Table;
use raddle_ir::spirv::{Decoration, ExecutionModel, StorageClass};
use raddle_ir::{Annotations, Global, Module, Op, TypeData};
use raddle_opt::Usage;

use super::LinkedStage;
use super::ports::{Input, Port, as_block};
use crate::context::Context;
use crate::finish::{Code, swap_tables};
use crate::stage::Stage;
use crate::syntax::{Reported, Result, stage_name};

/// What the neighbours of a stage need to know of it.
#[derive(Clone)]
pub(crate) struct Boundary {
    /// For each output of the previous stage, whether this one reads it. `None` without such a
    /// stage.
    pub(crate) reads: Option<Vec<bool>>,
    /// For each of its own outputs, the location that the linker has given it.
    pub(super) locations: Vec<Option<u32>>,
}

impl LinkedStage<'_> {
    /// Removes what is unused, and numbers the outputs that stay. Without `is_read`, all of them
    /// stay.
    pub(super) fn trim(
        &mut self,
        code: &mut Code,
        previous: Option<&Self>,
        is_read: Option<&[bool]>,
        keeps_resources: bool,
    ) -> Result<Boundary> {
        // An input without an output is an error even in code that is about to be removed.
        let has_unlinked =
            previous.is_some() && self.ports.inputs.iter().any(|input| input.source.is_none());
        let is_named = has_unlinked.then(|| self.named_globals(code));

        let is_unread = self.unread_globals(is_read);
        let usage = self.remove_dead_code(code, &is_unread);
        self.shrink_interface(code, &is_unread, &usage, keeps_resources);
        self.check_push_constants(&usage)?;

        let Some(previous) = previous else {
            return Ok(Boundary { reads: None, locations: self.number_outputs()? });
        };
        let mut reads = vec![false; previous.ports.outputs.len()];
        for Input { port, source, .. } in &self.ports.inputs {
            let is_live = usage[port.global] == Usage::Live;
            match *source {
                Some(source) => reads[source] = is_live,
                None if is_live
                    || is_named.as_ref().is_some_and(|is_named| is_named[port.global]) =>
                {
                    return Err(no_output(&mut self.stage.cx, previous, port));
                }
                None => {}
            }
            if !is_live {
                make_private(&mut self.stage, port.global);
            }
        }
        Ok(Boundary { reads: Some(reads), locations: self.number_outputs()? })
    }

    /// Which globals some reachable code other than `passthrough` names.
    fn named_globals(&self, code: &Code) -> Table<Global, bool> {
        let mut is_named = Table::filled(self.stage.interface.globals.len(), false);
        for (func, function) in code.functions.iter() {
            if Some(func) == self.stage.scopes.functions.passthrough {
                continue;
            }
            for &block in &Cfg::new(function).order {
                for &inst in &function.blocks[block].insts {
                    for &arg in function.args(inst) {
                        if let Op::Global(global) = function[arg].op {
                            is_named[global] = true;
                        }
                    }
                }
            }
        }
        is_named
    }

    /// Which globals nothing outside the stage reads.
    fn unread_globals(&self, is_read: Option<&[bool]>) -> Table<Global, bool> {
        let Stage { types, interface, .. } = &self.stage;
        let is_private = |global| interface.class_of(types, global) == StorageClass::Private;
        let mut is_unread: Table<Global, bool> = interface.globals.keys().map(is_private).collect();
        for (output, &is_read) in self.ports.outputs.iter().zip(is_read.unwrap_or_default()) {
            let is_captured = interface.decoration(output.global, Decoration::XfbBuffer).is_some();
            is_unread[output.global] = !is_read && !is_captured;
        }
        is_unread
    }

    fn remove_dead_code(
        &mut self,
        code: &mut Code,
        is_unread: &Table<Global, bool>,
    ) -> Table<Global, Usage> {
        let mut module = Module::default();
        swap_tables(&mut self.stage, code, &mut module);
        let stage =
            raddle_opt::Stage { main: code.main, unstructured: &code.unstructured, is_unread };
        let usage = raddle_opt::remove_dead_code_of_stage(&mut module, &stage);
        swap_tables(&mut self.stage, code, &mut module);
        usage
    }

    /// Takes what is now unused out of the entry point's interface.
    fn shrink_interface(
        &mut self,
        code: &mut Code,
        is_unread: &Table<Global, bool>,
        usage: &Table<Global, Usage>,
        keeps_resources: bool,
    ) {
        let stage = &mut self.stage;
        let mut has_new_pointers = false;
        for global in stage.interface.globals.keys() {
            let is_live = usage[global] == Usage::Live;
            let is_declared = stage.interface.infos[global].is_declared;
            let has = |kind| stage.interface.decoration(global, kind).is_some();
            // The invocations of a control shader can read each other's outputs.
            let is_read_here = is_live && stage.cx.stage == ExecutionModel::TessellationControl;
            let stays = match stage.interface.class_of(&stage.types, global) {
                // Just naming a built-in such as `gl_SampleID` can change how the stage runs.
                StorageClass::Input if has(Decoration::BuiltIn) => usage[global] != Usage::Unnamed,
                StorageClass::Output if is_unread[global] && !is_read_here => {
                    make_private(stage, global);
                    has_new_pointers |= is_live;
                    false
                }
                StorageClass::Input | StorageClass::Output => is_declared,
                // The shader binding table decides who is at the other end, so the linker cannot
                // tell whether these are read.
                StorageClass::RayPayloadKHR
                | StorageClass::IncomingRayPayloadKHR
                | StorageClass::HitAttributeKHR
                | StorageClass::HitObjectAttributeEXT
                | StorageClass::CallableDataKHR
                | StorageClass::IncomingCallableDataKHR => is_declared,
                _ => is_declared && (is_live || keeps_resources && has(Decoration::Binding)),
            };
            stage.interface.infos[global].is_declared = stays;
        }
        for input in &self.ports.inputs {
            stage.interface.infos[input.port.global].is_declared =
                usage[input.port.global] == Usage::Live;
        }
        if has_new_pointers {
            retype_pointers(stage, code);
        }
    }

    fn check_push_constants(&mut self, usage: &Table<Global, Usage>) -> Result<()> {
        let is_used = |port: &&Port| {
            port.place.class == StorageClass::PushConstant && usage[port.global] == Usage::Live
        };
        let mut used = self.ports.resources.iter().filter(is_used);
        let (Some(first), Some(second)) = (used.next(), used.next()) else { return Ok(()) };
        let cx = &mut self.stage.cx;
        let stage = stage_name(cx.stage);
        error!(
            cx,
            second.at,
            "a stage can use only one push constant block, and the {stage} stage uses two"
        );
        Err(cx.also(first.at, "the other is here"))
    }
}

#[cold]
fn no_output(cx: &mut Context, previous: &LinkedStage, input: &Port) -> Reported {
    let name = cx.text(input.label());
    let stage = stage_name(previous.stage.cx.stage);
    error!(cx, input.at, "the {stage} stage has no output for the input `{name}`");
    let outputs = &previous.ports.outputs;
    if let Some(namesake) = previous.ports.output_named(input.name)
        && input.name == input.label()
    {
        return cx.also(outputs[namesake].at, "this has its name, but another location");
    }
    let names: Vec<_> = outputs.iter().map(|output| cx.text(output.label())).collect();
    cx.report.suggest(name, &names)
}

/// Makes an input or output an ordinary global.
fn make_private(Stage { types, interface, .. }: &mut Stage, global: Global) {
    let strip = |annotations: &mut Annotations| {
        annotations.decorations.retain(|decoration| decoration.kind == Decoration::RelaxedPrecision)
    };
    let ty = interface.type_of(types, global);
    if let Some(block) = as_block(types, ty) {
        let block = &mut types.table.structs[block];
        strip(&mut block.annotations);
        for member in &mut block.members {
            strip(&mut member.annotations);
        }
    }
    strip(&mut interface.globals[global].annotations);
    interface.globals[global].ty = types.table.pointer(StorageClass::Private, ty);
}

/// Gives the pointers into outputs that have become private their new storage class.
fn retype_pointers(Stage { types, interface, .. }: &mut Stage, code: &mut Code) {
    for function in code.functions.values_mut() {
        for value in function.values() {
            match (function[value].op, types.get(function[value].ty)) {
                (Op::Global(global), _) => function[value].ty = interface.globals[global].ty,
                (Op::Access, TypeData::Pointer(StorageClass::Output, part)) => {
                    if let TypeData::Pointer(class, _) =
                        types.get(function[function.args(value)[0]].ty)
                    {
                        function[value].ty = types.table.pointer(class, part);
                    }
                }
                _ => {}
            }
        }
    }
}
