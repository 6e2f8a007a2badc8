//! What the variants of a pipeline share, and how a stage of one variant is made from that.
//!
//! A base has every declaration, link and binding, and each body that names no variable constant.
//! The other bodies are lowered once with all their branches, so that whatever they may pull exists,
//! and then dropped. A variant copies a stage and lowers just those.

use raddle_ir::Func;
use raddle_ir::spirv::ExecutionModel;
use rustc_hash::FxHashSet;

pub(crate) use super::removal::Ends;
use super::removal::fix_unused_constants;
use super::stage::{Bodies, Deferred};
use super::{Facts, Source, Values, lower_stages, numbering, resources};
use crate::Shader;
use crate::lower::Lowerer;
use crate::lower::finish::Code;
use crate::message::Report;
use crate::module::dependence::constants;
use crate::symbol::Symbol;

pub(crate) struct Base<'a> {
    stages: Vec<Lowerer<'a>>,
    shared: Vec<Shared<'a>>,
}

/// What the variants of one stage have in common, besides its declarations.
struct Shared<'a> {
    bodies: Bodies,
    /// The declarations of the variable constants that its bodies need.
    constants: Vec<Deferred<'a>>,
    /// The constants whose values can change it.
    depends_on: Vec<Symbol>,
}

/// A stage of a variant that lacks only the locations of its inputs.
pub(crate) struct Reduced<'a> {
    stage: Lowerer<'a>,
    code: Code,
}

impl<'a> Base<'a> {
    /// With `is_open`, the variable constants are left for [`Self::reduce`]. That may prove
    /// impossible, in which case there is no base even though there is no error.
    pub(crate) fn new(
        source: Source<'a>,
        facts: &Facts,
        values: Option<&'a Values>,
        is_open: bool,
        report: &mut Report,
    ) -> Option<Self> {
        let mut lowered = Vec::new();
        let mut stages = lower_stages(source, values, |this, index| {
            (this.decides, this.link.is_open) = (true, is_open);
            this.link.outputs.passthrough = facts.passthroughs[index];
            this.declarations(&source.plans[index].entries);
            lowered.push(this.reached_bodies(&Bodies::new()));
            this.link.is_rigid |= this.has_size_from_indices() || this.settings.has_interlock;
            !this.report.has_errors()
        });
        let is_whole = stages.iter().all(|it| !it.report.has_errors())
            && resources::bind(&mut stages)
                .and_then(|()| numbering::share_locations(&mut stages))
                .is_ok();
        stages.iter_mut().for_each(|stage| report.absorb(std::mem::take(&mut stage.report)));
        if !is_whole || is_open && stages.iter().any(|it| it.link.is_rigid) {
            return None;
        }
        let shared = stages
            .iter_mut()
            .zip(lowered)
            .map(|(stage, lowered)| stage.set_aside(lowered))
            .collect();
        let mut base = Self { stages, shared };
        // Which outputs of a control shader stay, and so where they are, depends on that shader too.
        if let Some(control) =
            base.stages.iter().position(|it| it.stage == ExecutionModel::TessellationControl)
            && let [control, next, ..] = &mut base.shared[control..]
        {
            next.depends_on.extend(&control.depends_on);
        }
        Some(base)
    }

    pub(crate) fn len(&self) -> usize {
        self.stages.len()
    }

    /// Besides the outputs that are read, these constants decide what a stage becomes.
    pub(crate) fn depends_on(&self, index: usize) -> &[Symbol] {
        &self.shared[index].depends_on
    }

    /// A stage with these values and without what is unused. `is_read` tells of each output whether
    /// the next stage reads it, if there is a next stage.
    pub(crate) fn reduce<'b>(
        &'b self,
        index: usize,
        values: Option<&'b Values>,
        is_read: Option<&[bool]>,
        keeps_resources: bool,
        report: &mut Report,
    ) -> Option<(Reduced<'b>, Ends)> {
        let (mut stage, shared): (Lowerer<'b>, &Shared<'b>) =
            (self.stages[index].clone(), &self.shared[index]);
        stage.link.values = values;
        shared.constants.iter().for_each(|&constants| stage.redefine(constants));
        stage.reached_bodies(&shared.bodies);
        let previous =
            index.checked_sub(1).filter(|_| stage.link.has_previous).map(|it| &self.stages[it]);
        let code = (!stage.report.has_errors()).then(|| stage.assemble().ok()).flatten();
        let ends = code
            .as_ref()
            .and_then(|code| stage.trim(code, previous, is_read, keeps_resources).ok());
        report.absorb(std::mem::take(&mut stage.report));
        Some((Reduced { stage, code: code? }, ends?))
    }
}

impl Reduced<'_> {
    /// The stage as IR, given the ends of the stage before.
    pub(crate) fn finish(mut self, previous: Option<&Ends>, report: &mut Report) -> Option<Shader> {
        previous.into_iter().for_each(|ends| self.stage.locate_inputs(&ends.locations));
        let mut shader = self.stage.seal(self.code);
        if self.stage.link.values.is_none() {
            shader.iter_mut().for_each(|it| fix_unused_constants(&mut it.module));
        }
        report.absorb(self.stage.report);
        shader.ok()
    }
}

impl<'a> Lowerer<'a> {
    /// Takes out the bodies that have been `lowered`, and what only the making of a base needs.
    fn set_aside(&mut self, lowered: Vec<(Func, Deferred<'a>)>) -> Shared<'a> {
        let mut bodies: Bodies = self.functions.values_mut().map(|it| it.body.take()).collect();
        let (mut needed, is_open) = (FxHashSet::default(), std::mem::take(&mut self.link.is_open));
        self.link.deferred.values_mut().for_each(|it| *it = None);
        for (func, deferred) in
            lowered.into_iter().filter(|it| is_open && !it.1.entry.variables.is_empty())
        {
            (bodies[func], self.link.deferred[func]) = (None, Some(deferred));
            needed.extend(&deferred.entry.variables);
        }
        let mut kept = Vec::new();
        for deferred in std::mem::take(&mut self.link.variable_constants).into_iter().rev() {
            if constants(self.tree, deferred.entry)
                .into_iter()
                .flatten()
                .any(|name| needed.contains(&name))
            {
                needed.extend(&deferred.entry.variables);
                kept.push(deferred);
            }
        }
        kept.reverse();
        (self.link.fixed, self.link.transferred, self.settings.constant_ids) = Default::default();
        Shared { bodies, constants: kept, depends_on: needed.into_iter().collect() }
    }
}
