//! Lowers the stages of a pipeline, and links them.
//!
//! Each stage is a [`Stage`] of its own, with its own types and constants. The linker keeps what it
//! learns beside that, in a [`LinkedStage`]. The steps are these:
//!
//! 1. From the first stage to the last, `schedule` lowers the declarations and then the bodies.
//!    Meanwhile `linker` hears of each input and output, and `import` connects each input to an
//!    output of the stage before. Then `passthrough` adds its copies.
//! 2. For all stages at once, `resources` gives bindings and `numbering` shares the given
//!    locations. What has been made so far is a [`base::Base`], which all variants share.
//! 3. For each variant, from the last stage to the first, `base` lowers the bodies that its
//!    constants change, `removal` drops what nothing reads, and `numbering` gives the other
//!    locations.
//!
//! `join` is another kind of linking: it makes one stage of several files.

pub(crate) mod base;
mod compare;
mod import;
pub(crate) mod join;
mod linker;
mod numbering;
mod passthrough;
mod ports;
pub(crate) mod removal;
mod resources;
mod schedule;
mod transfer;
mod unused_constants;

use raddle_glsl_tables::availability::Stages;
use raddle_ir::entity::Table;
use raddle_ir::spirv::ExecutionModel::{GLCompute, MeshEXT, TaskEXT};
use raddle_ir::{Func, Scalar};
use rustc_hash::{FxHashMap, FxHashSet};

use self::ports::{Ports, Position};
use self::schedule::{Deferred, Schedule};
use crate::context::Context;
use crate::finish::finish_alone;
use crate::module::plan::Plan;
use crate::preprocess::Unit;
use crate::stage::{Bodies, Stage};
use crate::syntax::{At, Report, Symbol, Tree};
use crate::value::Rvalue;
use crate::{Constant, Options, Shader};

/// What all variants are lowered from.
#[derive(Clone, Copy)]
pub(crate) struct Pipeline<'a> {
    pub(crate) unit: &'a Unit<'a>,
    pub(crate) tree: &'a Tree,
    pub(crate) options: &'a Options,
    pub(crate) plans: &'a [Plan],
}

/// The values that the caller gives to constants, by their names.
pub(crate) type Values = FxHashMap<Symbol, crate::Value>;

/// What only lowering all the code can tell.
#[derive(Default)]
pub(crate) struct Facts {
    /// The constants with a `constant_id`, each name once.
    pub(crate) constants: Vec<Constant>,
    /// The token and type of each declaration of each of those.
    pub(crate) declarations: FxHashMap<Symbol, Vec<(At, Scalar)>>,
    /// For each stage, its first `passthrough`.
    passthroughs: Vec<Option<Position>>,
}

/// A stage, and what the linker knows of it.
#[derive(Clone)]
struct LinkedStage<'a> {
    stage: Stage<'a>,
    ports: Ports,
    specialization: Specialization<'a>,
    /// The bodies that have not been lowered yet.
    deferred: Table<Func, Option<Deferred<'a>>>,
}

/// What a stage does with the constants that have a `constant_id`.
#[derive(Clone, Default)]
struct Specialization<'a> {
    /// Their values. Without this they stay specialization constants.
    values: Option<&'a Values>,
    /// Set while making a base, in which the variable constants have only their defaults.
    is_pending: bool,
    /// Set if those constants turn out to change more than bodies, so that no base can be shared.
    is_unshareable: bool,
    /// The declarations of the variable constants.
    variable: Vec<Deferred<'a>>,
    /// The constants with an id that the stage declares.
    declared: Vec<DeclaredConstant>,
    /// The constants that have been given values, by their ids.
    fixed: FxHashMap<u32, (At, Rvalue)>,
}

#[derive(Clone, Copy)]
struct DeclaredConstant {
    at: At,
    id: u32,
    ty: Scalar,
    default: u64,
}

/// Lowers all the code, for its messages and its facts.
pub(crate) fn check(pipeline: Pipeline, values: Option<&Values>, report: &mut Report) -> Facts {
    let mut checked = FxHashSet::default();
    let mut stages = lower_stages(pipeline, values, &mut |schedule, index| {
        schedule.declarations(&pipeline.plans[index].entries);
        let is_declared = !schedule.stage.cx.report.has_errors();
        schedule.all_bodies(&mut checked, index + 1 == pipeline.plans.len());
        is_declared
    });

    let mut facts = Facts::default();
    let mut owners = FxHashMap::<u32, At>::default();
    let name_at = |at: At| pipeline.unit.tokens[at as usize].symbol;
    for LinkedStage { stage: Stage { cx, .. }, ports, specialization, .. } in &mut stages {
        for &DeclaredConstant { at, id, ty, default } in &specialization.declared {
            // In a module, an id means one constant. Separate files have separate ids, as in
            // Vulkan.
            match owners.get(&id) {
                None => _ = owners.insert(id, at),
                Some(&owner) if name_at(owner) != name_at(at) && cx.is_module() => {
                    error!(cx, at, "the `constant_id` {id} is taken");
                    cx.also(owner, "this has it");
                }
                Some(_) => {}
            }
            let declarations = facts.declarations.entry(name_at(at)).or_default();
            if declarations.is_empty() {
                let default = crate::Value::from_bits(default, ty);
                facts.constants.push(Constant { name: cx.text_at(at).into(), id, ty, default });
            }
            declarations.push((at, ty));
        }
        facts.passthroughs.push(ports.passthrough);
        report.absorb(&mut cx.report);
    }
    facts
}

/// A plain shader with values for its constants.
pub(crate) fn specialize_plain(
    pipeline: Pipeline,
    values: &Values,
    report: &mut Report,
) -> Option<Shader> {
    let mut stages = lower_stages(pipeline, Some(values), &mut |schedule, index| {
        schedule.stage.cx.skips_dead_branches = true;
        schedule.declarations(&pipeline.plans[index].entries);
        schedule.reached_bodies(&Bodies::new());
        true
    });
    finish_alone(&mut stages.last_mut()?.stage, report)
}

/// Has `lower` fill each stage in turn, for as long as it says that the stage's outputs are
/// complete.
fn lower_stages<'a>(
    pipeline: Pipeline<'a>,
    values: Option<&'a Values>,
    lower: &mut dyn FnMut(&mut Schedule<'_, 'a>, usize) -> bool,
) -> Vec<LinkedStage<'a>> {
    let Pipeline { unit, tree, options, plans } = pipeline;
    let mut stages = Vec::<LinkedStage>::with_capacity(plans.len());
    for (index, plan) in plans.iter().enumerate() {
        let has_inputs = !matches!(plan.stage, GLCompute | TaskEXT | MeshEXT)
            && !Stages::RAY.contains(plan.stage);
        let previous =
            stages.last().filter(|previous| has_inputs && previous.stage.cx.stage != TaskEXT);
        let mut linked = LinkedStage {
            stage: Stage::new(Context::new(unit, tree, options, plan.stage, &plan.sections)),
            ports: Ports::new(previous.map(|previous| &previous.ports)),
            specialization: Specialization { values, ..Specialization::default() },
            deferred: Table::new(),
        };
        let mut schedule = Schedule::new(&mut linked, previous);
        let is_complete = schedule.stage.cx.check_stage().is_ok()
            && lower(&mut schedule, index)
            && schedule.complete_interface().is_ok();
        stages.push(linked);
        // Without these outputs, the next stage would only report them missing.
        if !is_complete {
            break;
        }
    }
    stages
}
