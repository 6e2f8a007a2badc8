//! Removes the varyings that nothing reads and whatever else a stage does not use.
//!
//! A global that goes leaves the entry point's interface but stays in the module's table. A resource
//! or vertex input keeps its number there, so that reflection can report it.

use raddle_ir::cfg::Cfg;
use raddle_ir::entity::{Entity, Table};
use raddle_ir::spirv::{Decoration, ExecutionModel, StorageClass};
use raddle_ir::{Annotations, Constant, ConstantKind, Global, Module, Op, Struct, TypeData};
use rustc_hash::FxHashSet;

use super::inputs::Input;
use super::liveness::{self, Usage};

use crate::lower::Lowerer;
use crate::lower::finish::Code;
use crate::message::Result;
use crate::stage::stage_name;

/// What the neighbours of a stage need to know of it.
#[derive(Clone)]
pub(crate) struct Ends {
    /// For each output of the previous stage, whether this one reads it. `None` without such a stage.
    pub(crate) reads: Option<Vec<bool>>,
    /// For each of its own outputs, the location that it has been assigned.
    pub(super) locations: Vec<Option<u32>>,
}

impl Lowerer<'_> {
    /// Removes what is unused, and numbers the outputs that stay.
    pub(super) fn trim(
        &mut self,
        code: &Code,
        previous: Option<&Self>,
        is_read: Option<&[bool]>,
        keeps_resources: bool,
    ) -> Result<Ends> {
        let unlinked = self.unlinked_inputs_in_use();
        let usage = self.remove_unused(code, is_read, keeps_resources)?;
        let mut reads = None;
        if let Some(previous) = previous {
            let reads = reads.insert(vec![false; previous.link.outputs.list.len()]);
            for (position, &input) in self.link.inputs.list.iter().enumerate() {
                let is_live = usage[input.declared.global] == Usage::Live;
                match input.source {
                    Some(source) => reads[source] = is_live,
                    None if is_live || unlinked.contains(&position) => {
                        return self.no_output(previous, &input);
                    }
                    None => {}
                }
                if !is_live {
                    make_private(&mut self.module, input.declared.global);
                }
            }
        }
        Ok(Ends { reads, locations: self.number_outputs()? })
    }

    /// The inputs without an output that some code other than `passthrough` names.
    fn unlinked_inputs_in_use(&self) -> FxHashSet<usize> {
        let inputs = || self.link.inputs.list.iter().enumerate().filter(|it| it.1.source.is_none());
        if !self.link.has_previous || inputs().next().is_none() {
            return Default::default();
        }
        let mut is_named = Table::filled(self.module.globals.len(), false);
        for (_, function) in
            self.module.functions.iter().filter(|it| Some(it.0) != self.link.outputs.copier)
        {
            let blocks = Cfg::new(function).order;
            for &arg in blocks
                .iter()
                .flat_map(|&it| &function.blocks[it].insts)
                .flat_map(|&it| function.args(it))
            {
                if let Op::Global(global) = function[arg].op {
                    is_named[global] = true;
                }
            }
        }
        inputs().filter(|it| is_named[it.1.declared.global]).map(|it| it.0).collect()
    }

    fn no_output<T>(&mut self, previous: &Self, input: &Input) -> Result<T> {
        let (name, stage) = (self.label_of(&input.declared).to_owned(), stage_name(previous.stage));
        self.error(
            input.declared.position.1,
            format!("the {stage} stage has no output for the input `{name}`"),
        );
        let outputs = &previous.link.outputs.list;
        Err(
            match previous
                .output_named(input.declared.name)
                .filter(|_| self.text(input.declared.name) == name)
            {
                Some(namesake) => self
                    .also(outputs[namesake].position.1, "this has its name, but another location"),
                None => self.suggest(&name, outputs.iter().map(|it| previous.label_of(it))),
            },
        )
    }

    /// Removes the code that feeds only outputs that are not read, and takes what is then unused
    /// out of the interface. Without `is_read`, every output stays.
    fn remove_unused(
        &mut self,
        code: &Code,
        is_read: Option<&[bool]>,
        keeps_resources: bool,
    ) -> Result<Table<Global, Usage>> {
        let class =
            |module: &Module, global: Global| match module.types.get(module.globals[global].ty) {
                TypeData::Pointer(class, _) => class,
                _ => StorageClass::Private,
            };
        let mut is_unread: Table<Global, bool> = self
            .module
            .globals
            .keys()
            .map(|it| class(&self.module, it) == StorageClass::Private)
            .collect();
        for (output, is_read) in self.link.outputs.list.iter().zip(is_read.into_iter().flatten()) {
            is_unread[output.global] = !is_read && !self.is_captured(output.global);
        }
        let usage = liveness::sweep(&mut self.module, code.main, &code.unstructured, &is_unread);
        for global in self.module.globals.keys() {
            let (is_live, annotations) =
                (usage[global] == Usage::Live, &self.module.globals[global].annotations);
            let stays = match class(&self.module, global) {
                // Naming one can change how the stage runs.
                StorageClass::Input if annotations.get(Decoration::BuiltIn).is_some() => {
                    usage[global] != Usage::Unnamed
                }
                StorageClass::Input => self.globals[global].is_declared,
                // The invocations of a control shader share their outputs.
                StorageClass::Output
                    if is_unread[global]
                        && !(is_live && self.stage == ExecutionModel::TessellationControl) =>
                {
                    make_private(&mut self.module, global);
                    false
                }
                StorageClass::Output => self.globals[global].is_declared,
                _ => {
                    self.globals[global].is_declared
                        && (is_live
                            || keeps_resources && annotations.get(Decoration::Binding).is_some())
                }
            };
            self.globals[global].is_declared = stays;
        }
        for input in &self.link.inputs.list {
            self.globals[input.declared.global].is_declared =
                usage[input.declared.global] == Usage::Live;
        }
        if self
            .link
            .outputs
            .list
            .iter()
            .any(|it| is_unread[it.global] && usage[it.global] == Usage::Live)
        {
            retype_pointers(&mut self.module);
        }
        let mut pushed = self.link.resources.iter().filter(|it| {
            it.place.class == StorageClass::PushConstant && usage[it.global] == Usage::Live
        });
        if let (Some(&first), Some(&second)) = (pushed.next(), pushed.next()) {
            self.error(
                second.position.1,
                format!(
                    "a stage can use only one push constant block, and the {} stage uses two",
                    stage_name(self.stage)
                ),
            );
            return Err(self.also(first.position.1, "the other is here"));
        }
        Ok(usage)
    }

    /// Whether an output goes to a transform feedback buffer.
    fn is_captured(&self, global: Global) -> bool {
        self.module.globals[global].annotations.get(Decoration::XfbBuffer).is_some()
    }
}

pub(super) fn block_of(module: &Module, global: Global) -> Option<Struct> {
    struct_of(module, global)
        .filter(|&it| module.types.structs[it].annotations.get(Decoration::Block).is_some())
}

/// The struct or block that a global is, or is an array of.
pub(super) fn struct_of(module: &Module, global: Global) -> Option<Struct> {
    let ty = module.types.innermost(module.types.pointee(module.globals[global].ty)?);
    if let TypeData::Struct(it) = module.types.get(ty) { Some(it) } else { None }
}

/// Makes an input or output an ordinary global.
fn make_private(module: &mut Module, global: Global) {
    let strip = |annotations: &mut Annotations| {
        annotations.decorations.retain(|it| it.kind == Decoration::RelaxedPrecision)
    };
    if let Some(block) = block_of(module, global) {
        let block = &mut module.types.structs[block];
        strip(&mut block.annotations);
        block.members.iter_mut().for_each(|member| strip(&mut member.annotations));
    }
    let data = &mut module.globals[global];
    strip(&mut data.annotations);
    if let Some(ty) = module.types.pointee(data.ty) {
        data.ty = module.types.pointer(StorageClass::Private, ty);
    }
}

/// Gives the pointers into outputs that have become private their new class.
fn retype_pointers(module: &mut Module) {
    for function in module.functions.values_mut() {
        for value in function.values() {
            match (function[value].op, module.types.get(function[value].ty)) {
                (Op::Global(global), _) => function[value].ty = module.globals[global].ty,
                (Op::Access, TypeData::Pointer(StorageClass::Output, part)) => {
                    if let TypeData::Pointer(class, _) =
                        module.types.get(function[function.args(value)[0]].ty)
                    {
                        function[value].ty = module.types.pointer(class, part);
                    }
                }
                _ => {}
            }
        }
    }
}

/// Takes its id from each specialization constant that the stage does not use.
pub(super) fn fix_unused_constants(module: &mut Module) {
    let table = module.constants.table();
    if !table.values().any(|it| matches!(it.kind, ConstantKind::Specializable(_))) {
        return;
    }
    let mut used: Vec<Constant> = module
        .entry_points
        .iter()
        .flat_map(|it| &it.modes)
        .flat_map(|it| it.operands.clone())
        .collect();
    for function in module.functions.values() {
        for block in function.blocks.values() {
            let args = block
                .insts
                .iter()
                .flat_map(|&it| function.args(it))
                .copied()
                .chain(block.terminator.uses());
            for value in args {
                match function[value].op {
                    Op::Constant(constant) => used.push(constant),
                    Op::Global(global) => used.extend(module.globals[global].initializer),
                    _ => {}
                }
            }
        }
    }
    for data in module.types.interned() {
        match *data {
            TypeData::Array { length, .. } => used.extend(length),
            TypeData::CooperativeMatrix { scope, rows, columns, usage, .. } => {
                used.extend([scope, rows, columns, usage])
            }
            TypeData::Raw { operands, .. } => used.push(operands),
            _ => {}
        }
    }
    let members =
        module.types.structs.values().flat_map(|it| &it.members).map(|it| &it.annotations);
    let decorations = module
        .globals
        .values()
        .map(|it| &it.annotations)
        .chain(members)
        .flat_map(|it| &it.decorations);
    used.extend(module.globals.values().flat_map(|it| it.annotations.raw_ids()));
    used.extend(module.raw_modes.iter().flat_map(|it| &it.operands));
    used.extend(
        decorations
            .filter(|it| it.takes_ids())
            .flat_map(|it| &it.operands)
            .map(|&it| Constant::new(it as usize)),
    );
    used.extend(
        module
            .constants
            .annotations
            .iter()
            .filter(|it| it.1.get(Decoration::BuiltIn).is_some())
            .map(|it| *it.0),
    );
    let mut is_used = Table::filled(table.len(), false);
    while let Some(constant) = used.pop() {
        if let (false, ConstantKind::Composite(parts) | ConstantKind::Operation(_, parts)) =
            (std::mem::replace(&mut is_used[constant], true), &table[constant].kind)
        {
            used.extend(parts);
        }
    }
    is_used.iter().filter(|it| !it.1).for_each(|(constant, _)| module.constants.fix(constant));
}
