//! What the variants of a pipeline share, and how a stage of one variant is made from that.
//!
//! A base has every declaration, link and binding, and each body that names no variable constant.
//! The other bodies are lowered once with all their branches, so that every input which they may
//! name exists, and are then dropped. A variant copies a stage and lowers just those bodies.

use raddle_ir::Func;
use raddle_ir::entity::Table;
use raddle_ir::spirv::ExecutionModel;
use rustc_hash::FxHashMap;

use super::removal::Boundary;
use super::schedule::{Deferred, Schedule};
use super::transfer::Transferred;
use super::unused_constants::fix_unused_constants;
use super::{
    Facts, LinkedStage, Pipeline, Specialization, Values, lower_stages, numbering, resources,
};
use crate::Shader;
use crate::finish::{Code, assemble, seal};
use crate::interface::Interface;
use crate::module::dependence::constant_names;
use crate::module::plan::Entry;
use crate::stage::Bodies;
use crate::syntax::{Report, Symbol};

pub(crate) struct Base<'a> {
    stages: Vec<LinkedStage<'a>>,
    shared: Vec<Shared<'a>>,
}

/// What the variants of one stage have in common, besides its declarations.
struct Shared<'a> {
    bodies: Bodies,
    /// The declarations of the variable constants that its other bodies need.
    constants: Vec<Deferred<'a>>,
    /// The constants whose values can change it.
    depends_on: Vec<Symbol>,
}

/// A stage of a variant that lacks only the locations of its inputs.
pub(crate) struct Reduced<'a> {
    linked: LinkedStage<'a>,
    code: Code,
}

impl<'a> Base<'a> {
    /// With `is_shared`, the variable constants are left for [`Self::reduce`]. That may prove
    /// impossible, and then there is no base even though there is no error.
    pub(crate) fn new(
        pipeline: Pipeline<'a>,
        facts: &Facts,
        values: Option<&'a Values>,
        is_shared: bool,
        report: &mut Report,
    ) -> Option<Self> {
        let mut lowered = Vec::new();
        let mut stages = lower_stages(pipeline, values, &mut |schedule, index| {
            schedule.stage.cx.skips_dead_branches = true;
            schedule.linker.specialization.is_pending = is_shared;
            schedule.linker.ports.passthrough = facts.passthroughs[index];
            schedule.declarations(&pipeline.plans[index].entries);
            lowered.push(schedule.reached_bodies(&Bodies::new()));
            // These parts of the interface follow from the code, which differs between variants.
            let Interface { arrays, modes, .. } = &schedule.stage.interface;
            schedule.linker.specialization.is_unshareable |=
                arrays.has_global_sized_by_code(modes) || modes.has_interlock;
            !schedule.stage.cx.report.has_errors()
        });
        let is_linked = stages.iter().all(|linked| !linked.stage.cx.report.has_errors())
            && resources::bind(&mut stages).is_ok()
            && numbering::share_locations(&mut stages).is_ok();
        for linked in &mut stages {
            report.absorb(&mut linked.stage.cx.report);
        }
        if !is_linked
            || is_shared && stages.iter().any(|linked| linked.specialization.is_unshareable)
        {
            return None;
        }

        let mut shared = Vec::<Shared>::new();
        let mut follows_control = false;
        for (linked, lowered) in stages.iter_mut().zip(&lowered) {
            let mut next = linked.take_shared(lowered);
            // Which outputs of a control shader stay, and so where they are, depends on that shader
            // too.
            if let Some(control) = shared.last()
                && follows_control
            {
                next.depends_on.extend_from_slice(&control.depends_on);
            }
            follows_control = linked.stage.cx.stage == ExecutionModel::TessellationControl;
            shared.push(next);
        }
        Some(Self { stages, shared })
    }

    pub(crate) fn len(&self) -> usize {
        self.stages.len()
    }

    /// These constants, and which of its outputs are read, decide what a stage becomes.
    pub(crate) fn depends_on(&self, index: usize) -> &[Symbol] {
        &self.shared[index].depends_on
    }

    /// A stage with these values, and without what is unused. If there is a next stage, `is_read`
    /// says for each output whether that stage reads it.
    pub(crate) fn reduce<'b>(
        &'b self,
        index: usize,
        values: Option<&'b Values>,
        is_read: Option<&[bool]>,
        keeps_resources: bool,
        report: &mut Report,
    ) -> Option<(Box<Reduced<'b>>, Boundary)> {
        let shared: &Shared<'b> = &self.shared[index];
        let mut linked: LinkedStage<'b> = self.stages[index].clone();
        linked.specialization.values = values;
        let mut schedule = Schedule::new(&mut linked, None);
        for &constants in &shared.constants {
            schedule.redefine(constants);
        }
        schedule.reached_bodies(&shared.bodies);

        let previous = linked.ports.has_previous.then(|| &self.stages[index - 1]);
        let reduced = linked.stage.cx.report.check().and_then(|()| {
            let mut code = assemble(&mut linked.stage)?;
            let boundary = linked.trim(&mut code, previous, is_read, keeps_resources)?;
            Ok((code, boundary))
        });
        report.absorb(&mut linked.stage.cx.report);
        let (code, boundary) = reduced.ok()?;
        Some((Box::new(Reduced { linked, code }), boundary))
    }
}

impl Reduced<'_> {
    /// The stage as IR, given the boundary of the stage before.
    pub(crate) fn finish(
        mut self: Box<Self>,
        previous: Option<&Boundary>,
        report: &mut Report,
    ) -> Option<Shader> {
        if let Some(previous) = previous {
            self.linked.locate_inputs(&previous.locations);
        }
        let shader = seal(&mut self.linked.stage, self.code);
        report.absorb(&mut self.linked.stage.cx.report);
        let mut shader = shader.ok()?;
        if self.linked.specialization.values.is_none() {
            fix_unused_constants(&mut shader.module);
        }
        Some(shader)
    }
}

impl<'a> LinkedStage<'a> {
    /// Takes out what variants need not copy. Of the bodies that have been `lowered`, those that
    /// name a variable constant are dropped, and deferred again.
    fn take_shared(&mut self, lowered: &[(Func, Deferred<'a>)]) -> Shared<'a> {
        let cx = &self.stage.cx;
        let Specialization { is_pending, variable, values, .. } =
            std::mem::take(&mut self.specialization);
        let mut bodies = std::mem::take(&mut self.stage.bodies);
        let mut is_needed = cx.unit.symbols.side_table(false);
        let need = |is_needed: &mut Table<Symbol, bool>, entry: &Entry| {
            entry.variables.iter().for_each(|&name| is_needed[name] = true)
        };
        self.deferred = Table::new();
        for &(func, deferred) in lowered {
            if is_pending && !deferred.entry.variables.is_empty() {
                bodies[func] = None;
                self.deferred.insert(func, Some(deferred));
                need(&mut is_needed, deferred.entry);
            }
        }
        // A constant may be computed from earlier ones, so walk the declarations backwards.
        let mut constants = Vec::new();
        for &deferred in variable.iter().rev() {
            if constant_names(cx.tree, deferred.entry)
                .is_some_and(|mut names| names.any(|name| is_needed[name]))
            {
                need(&mut is_needed, deferred.entry);
                constants.push(deferred);
            }
        }
        constants.reverse();
        let depends_on = cx.unit.symbols.all().filter(|&name| is_needed[name]).collect();

        self.specialization.values = values;
        self.ports.transferred = Transferred::default();
        self.stage.interface.constant_ids = FxHashMap::default();
        Shared { bodies, constants, depends_on }
    }
}
