//! Lowers the stages of a pipeline, and links them.
//!
//! Each stage has a [`Lowerer`] of its own, and so its own types and constants.
//!
//! | Step | Order | Where |
//! |---|---|---|
//! | Declarations, then the bodies that `main` reaches | first stage to last | `stage` |
//! | Meanwhile, inputs find their outputs in the stage before | | `inputs`, `transfer` |
//! | Outputs in functions, and `passthrough` | | `outputs` |
//! | Bindings, and the locations that are given | all stages at once | `resources`, `numbering` |
//! | For each variant, the bodies that its constants change | last stage to first | `base` |
//! | Removal of what nothing reads, and the other locations | | `removal`, `liveness`, `numbering` |

pub(crate) mod base;
mod inputs;
mod liveness;
mod numbering;
mod outputs;
mod removal;
mod resources;
mod stage;
mod transfer;

use raddle_ir::entity::Table;
use raddle_ir::spirv::ExecutionModel::{GLCompute, MeshEXT, TaskEXT};
use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{Func, Global, Scalar};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowerer;
use super::place::{Place, Root};
use super::value::{Form as ValueForm, Rvalue};
use super::variable::Variable;
use crate::ast::{At, Tree};
use crate::message::{Report, Reported, Result};
use crate::module::plan::{Entry, Plan};
use crate::preprocess::{Form, Unit};
use crate::symbol::Symbol;
use crate::{Constant, Options, Shader, Value};

/// What all variants are lowered from.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) unit: &'a Unit<'a>,
    pub(crate) tree: &'a Tree,
    pub(crate) options: &'a Options,
    pub(crate) plans: &'a [Plan],
}

/// The values that the caller gives to constants.
pub(crate) type Values = FxHashMap<Symbol, Value>;

/// What only lowering all the code can tell.
#[derive(Default)]
pub(crate) struct Facts {
    pub(crate) constants: Vec<Constant>,
    /// The token and type of each declaration of each of those.
    pub(crate) declarations: FxHashMap<Symbol, Vec<(At, Scalar)>>,
    /// For each stage, its first `passthrough`.
    passthroughs: Vec<Option<Position>>,
}

/// A place in the order of a stage's declarations: the rank of an entry, and a token in that.
type Position = (u32, At);

/// A variable or block that the pipeline sees.
#[derive(Clone, Copy)]
struct Declared {
    /// The name that code uses for it, if it has one.
    name: Symbol,
    /// The name of the block, if it is one.
    block: Symbol,
    global: Global,
    place: Place,
    position: Position,
    is_shared: bool,
}

/// What a stage knows as part of a pipeline. For a shader by itself it stays empty.
#[derive(Clone, Default)]
pub(super) struct Link<'a> {
    form: Form,
    /// The declaration that is being lowered, unless the shader is lowered by itself.
    entry: Option<&'a Entry>,
    values: Option<&'a Values>,
    /// Whether the variable constants are yet to get their values.
    is_open: bool,
    /// Whether they turn out to change more than bodies.
    pub(super) is_rigid: bool,
    variable_constants: Vec<stage::Deferred<'a>>,
    /// The stage whose outputs this one reads, while this one is being lowered.
    previous: Option<Box<Lowerer<'a>>>,
    has_previous: bool,
    /// The bodies that have not been lowered yet.
    deferred: Table<Func, Option<stage::Deferred<'a>>>,
    /// The first function that was declared after the body being lowered.
    pub(super) first_hidden: Option<Func>,
    /// Whether an error has named something that other stages have.
    pub(super) met_other_stage: bool,
    /// The constants with an id, with the token of each.
    constants: Vec<(Symbol, At, Constant)>,
    /// The values that constants were fixed to, by their ids.
    pub(super) fixed: FxHashMap<u32, (At, Rvalue)>,
    resources: Vec<Declared>,
    inputs: inputs::Inputs,
    outputs: outputs::Outputs,
    transferred: transfer::Transferred,
}

impl Link<'_> {
    #[inline]
    pub(super) fn is_module(&self) -> bool {
        self.form == Form::Module
    }

    /// Whether it is a stage of a module, or one of several files that are linked.
    pub(super) fn is_pipeline(&self) -> bool {
        matches!(self.form, Form::Files | Form::Module)
    }

    fn position(&self, at: At) -> Position {
        (self.entry.map_or(0, |entry| entry.rank), at)
    }
}

/// Lowers all the code, for its messages and facts.
pub(crate) fn check(source: Source, values: Option<&Values>, report: &mut Report) -> Facts {
    let (mut checked, mut facts) = (FxHashSet::default(), Facts::default());
    let mut stages = lower_stages(source, values, |this, index| {
        this.declarations(&source.plans[index].entries);
        let is_declared = !this.report.has_errors();
        this.all_bodies(&mut checked, index + 1 == source.plans.len());
        is_declared
    });
    let mut owners = FxHashMap::default();
    for stage in &mut stages {
        for (name, at, constant) in std::mem::take(&mut stage.link.constants) {
            // Separate files have separate ids, as in Vulkan.
            let &mut (owner, first) = owners.entry(constant.id).or_insert((name, at));
            if owner != name && stage.link.is_module() {
                stage.error(at, format!("the `constant_id` {} is taken", constant.id));
                stage.also(first, "this has it");
            }
            let declarations = facts.declarations.entry(name).or_default();
            declarations.push((at, constant.ty));
            facts.constants.extend((declarations.len() == 1).then_some(constant));
        }
        facts.passthroughs.push(stage.link.outputs.passthrough);
    }
    stages.into_iter().for_each(|stage| report.absorb(stage.report));
    facts
}

/// A plain shader with values for its constants.
pub(crate) fn specialize_plain(
    source: Source,
    values: &Values,
    report: &mut Report,
) -> Option<Shader> {
    let mut stage = lower_stages(source, Some(values), |this, index| {
        this.decides = true;
        this.declarations(&source.plans[index].entries);
        this.reached_bodies(&Table::new());
        true
    })
    .pop()?;
    let shader = if stage.report.has_errors() { Err(Reported) } else { stage.finish() };
    report.absorb(stage.report);
    shader.ok()
}

/// Has `lower` fill each stage in turn, for as long as it says that the stage's outputs are complete.
fn lower_stages<'a>(
    source: Source<'a>,
    values: Option<&'a Values>,
    mut lower: impl FnMut(&mut Lowerer<'a>, usize) -> bool,
) -> Vec<Lowerer<'a>> {
    let Source { unit, tree, options, plans } = source;
    let mut stages = Vec::<Lowerer>::with_capacity(plans.len());
    for (index, plan) in plans.iter().enumerate() {
        let mut this = Lowerer::new(unit, tree, options, plan.stage, &plan.sections);
        let reads = |before: &mut Lowerer| {
            before.stage != TaskEXT && !matches!(plan.stage, GLCompute | TaskEXT | MeshEXT)
        };
        this.link.previous = stages.pop_if(reads).map(Box::new);
        (this.link.form, this.link.values, this.link.has_previous) =
            (unit.form, values, this.link.previous.is_some());
        if unit.form != Form::Module {
            let section = unit.sections.iter().position(|it| it.tokens == plan.sections[0].tokens);
            this.top = section.map(|it| tree.sections[it]).unwrap_or_default();
        }
        let can_go_on =
            this.begin().is_ok() && lower(&mut this, index) && this.complete_interface().is_ok();
        stages.extend(this.link.previous.take().map(|it| *it));
        stages.push(this);
        // Without its outputs, the next stage would only report them missing.
        if !can_go_on {
            break;
        }
    }
    stages
}

impl Lowerer<'_> {
    fn complete_interface(&mut self) -> Result<()> {
        self.pass_through()?;
        self.close_implicit();
        self.check_links()
    }

    /// Notes a variable or block that has just been declared with a storage qualifier.
    #[inline]
    pub(super) fn note_interface(
        &mut self,
        at: At,
        name: Symbol,
        block: Symbol,
        place: Place,
    ) -> Result<()> {
        use StorageClass::*;
        let (Form::Files | Form::Module, Root::Global(global)) = (self.link.form, place.root)
        else {
            return Ok(());
        };
        let is_shared = self.link.entry.is_some_and(|entry| entry.is_shared);
        let declared =
            Declared { name, block, global, place, position: self.link.position(at), is_shared };
        match place.class {
            _ if self.module.globals[global].annotations.get(Decoration::BuiltIn).is_some() => {}
            Input => self.add_input(declared)?,
            Output => self.add_output(declared),
            Uniform | UniformConstant | StorageBuffer | PushConstant => {
                self.link.resources.push(declared)
            }
            _ => {}
        }
        Ok(())
    }

    /// The value that a constant with an id has as an ordinary constant, if the caller gave a table.
    pub(super) fn given_value(
        &mut self,
        variable: Variable,
        default: Rvalue,
        id: u32,
    ) -> Option<Rvalue> {
        let Variable { at, name, .. } = variable;
        let (Some(_), Some(ty), ValueForm::Bits(bits)) =
            (self.link.entry, default.ty.as_scalar(), default.form)
        else {
            return None;
        };
        let symbol = self.unit.tokens[at as usize].symbol;
        if !self.decides {
            self.link.constants.push((
                symbol,
                at,
                Constant { name: name.into(), id, ty, default: Value::from_bits(bits, ty) },
            ));
        }
        let bits =
            self.link.values?.get(&symbol).and_then(|value| value.to_bits(ty)).unwrap_or(bits);
        let value = Rvalue { form: ValueForm::Bits(bits), ..default };
        self.link.fixed.insert(id, (at, value));
        Some(value)
    }

    /// What messages call a variable or block.
    fn label_of(&self, declared: &Declared) -> &str {
        self.text(if declared.block == Symbol::NONE { declared.name } else { declared.block })
    }
}
