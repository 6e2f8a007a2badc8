//! Lowers the stages of a pipeline, and links them.
//!
//! Each stage has a [`Lowerer`] of its own, and so its own types and constants.
//!
//! | Step | Order | Where |
//! |---|---|---|
//! | Declarations, then the bodies that `main` reaches | first stage to last | `stage` |
//! | Meanwhile, inputs find their outputs in the stage before | | `inputs`, `transfer` |
//! | Outputs in functions, and `passthrough` | | `outputs` |
//! | Bindings | all stages at once | `resources` |
//! | Removal of what nothing reads | last stage to first | `removal`, `liveness` |
//! | Locations | first stage to last | `removal` |

mod inputs;
mod liveness;
mod outputs;
mod removal;
mod resources;
mod stage;
mod transfer;

use raddle_ir::entity::Table;
use raddle_ir::spirv::ExecutionModel::{GLCompute, MeshEXT, TaskEXT};
use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{Func, Global};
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
    pub(crate) names: FxHashSet<Symbol>,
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
#[derive(Default)]
pub(super) struct Link<'a> {
    form: Form,
    /// The declaration that is being lowered, unless the shader is lowered by itself.
    entry: Option<&'a Entry>,
    values: Option<&'a Values>,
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

    fn position(&self, at: At) -> Position {
        (self.entry.map_or(0, |entry| entry.rank), at)
    }
}

/// Lowers all the code, for its messages and facts.
pub(crate) fn check(source: Source, values: Option<&Values>, report: &mut Report) -> Facts {
    let (mut stages, mut facts) = (lower_stages(source, values, None), Facts::default());
    let mut owners = FxHashMap::default();
    for stage in &mut stages {
        for (name, at, constant) in std::mem::take(&mut stage.link.constants) {
            // Separate files have separate ids, as in Vulkan.
            let &mut (owner, first) = owners.entry(constant.id).or_insert((name, at));
            if owner != name && stage.link.is_module() {
                stage.error(at, format!("the `constant_id` {} is taken", constant.id));
                stage.also(first, "this has it");
            }
            facts.constants.extend(facts.names.insert(name).then_some(constant));
        }
        facts.passthroughs.push(stage.link.outputs.passthrough);
    }
    stages.into_iter().for_each(|stage| report.absorb(stage.report));
    facts
}

/// The stages of one variant.
pub(crate) fn lower(
    source: Source,
    facts: &Facts,
    values: Option<&Values>,
    keeps_resources: bool,
    report: &mut Report,
) -> Option<Vec<Shader>> {
    let mut stages = lower_stages(source, values, Some(facts));
    let shaders = match &mut stages[..] {
        stages if stages.iter().any(|stage| stage.report.has_errors()) => Err(Reported),
        [only] if source.unit.form == Form::Plain => only.finish().map(|it| vec![it]),
        stages => resources::bind(stages).and_then(|()| removal::link(stages, keeps_resources)),
    };
    stages.into_iter().for_each(|stage| report.absorb(stage.report));
    shaders.ok()
}

/// Lowers each stage up to its assembly. Without `facts`, it lowers all the code.
fn lower_stages<'a>(
    source: Source<'a>,
    values: Option<&'a Values>,
    facts: Option<&Facts>,
) -> Vec<Lowerer<'a>> {
    let Source { unit, tree, options, plans } = source;
    let (mut stages, mut checked) =
        (Vec::<Lowerer>::with_capacity(plans.len()), FxHashSet::default());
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
        this.link.outputs.passthrough = facts.and_then(|facts| facts.passthroughs[index]);
        let can_go_on = this.begin().is_ok() && {
            this.decides = facts.is_some();
            this.declarations(&plan.entries);
            let is_declared = !this.report.has_errors();
            match facts {
                Some(_) => this.reached_bodies(),
                None => this.all_bodies(&mut checked, index + 1 == plans.len()),
            }
            is_declared && this.complete_interface().is_ok()
        };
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
        self.close_implicit(|_| true);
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
    ) -> Result<Option<Rvalue>> {
        let Variable { at, name, .. } = variable;
        let (Some(_), Some(ty), ValueForm::Bits(bits)) =
            (self.link.entry, default.ty.as_scalar(), default.form)
        else {
            return Ok(None);
        };
        let symbol = self.unit.tokens[at as usize].symbol;
        if !self.decides {
            self.link.constants.push((
                symbol,
                at,
                Constant { name: name.into(), id, ty, default: Value::from_bits(bits, ty) },
            ));
        }
        let Some(values) = self.link.values else { return Ok(None) };
        let Some(bits) = values.get(&symbol).map_or(Some(bits), |value| value.to_bits(ty)) else {
            fail!(
                self,
                at,
                "`{name}` has the type `{}`, and cannot be {}",
                self.name_of(default.ty),
                values[&symbol]
            );
        };
        let value = Rvalue { form: ValueForm::Bits(bits), ..default };
        self.link.fixed.insert(id, (at, value));
        Ok(Some(value))
    }

    /// What messages call a variable or block.
    fn label_of(&self, declared: &Declared) -> &str {
        self.text(if declared.block == Symbol::NONE { declared.name } else { declared.block })
    }
}
