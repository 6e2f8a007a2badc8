//! A pipeline that is parsed and checked once, and then lowered for any values of its constants.
//!
//! The check lowers everything, and keeps only its messages and a few facts. After it, a variant
//! need not look at a branch that its constants rule out or at a function that it never calls.

mod variant;

use std::sync::Arc;

use raddle_ir::spirv::ExecutionModel;
pub use variant::Memo;

use crate::link::{self, Facts, Pipeline, Values};
use crate::module::{dependence, plan};
use crate::preprocess::{Form, Input, Unit};
use crate::syntax::{Report, Symbol, Text, Tree};
use crate::{Constant, Includer, Options, Outcome, parse};

/// One of the shaders that [`Program::link`] joins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StageFile<'a> {
    /// What messages call it.
    pub name: &'a str,
    /// Its text.
    pub source: &'a str,
    /// Its stage, if neither its name nor `#pragma shader_stage` is to tell.
    pub stage: Option<ExecutionModel>,
}

impl StageFile<'_> {
    /// `files`, or an empty file if there are none, since an error needs a place.
    pub(crate) fn at_least_one(files: &[Self]) -> &[Self] {
        if files.is_empty() {
            &[StageFile { name: "<no file>", source: "", stage: None }]
        } else {
            files
        }
    }
}

impl<'a> From<(&'a str, &'a str)> for StageFile<'a> {
    fn from((name, source): (&'a str, &'a str)) -> Self {
        Self { name, source, stage: None }
    }
}

/// A module, a set of linked shaders or one plain shader, free of errors as far as no choice of
/// constants matters.
pub struct Program {
    parsed: Arc<Parsed>,
    bases: variant::Bases,
}

/// Everything about a program that no choice of constants changes.
struct Parsed {
    unit: Unit<'static>,
    tree: Tree,
    options: Options,
    plans: Vec<plan::Plan>,
    facts: Facts,
    /// The constants that can change more than function bodies; see [`dependence`].
    shaping: Vec<Symbol>,
}

impl Program {
    /// Reads a module with its imports, or a plain shader.
    pub fn new(
        name: &str,
        source: &str,
        options: &Options,
        includer: &mut Includer,
    ) -> Outcome<Self> {
        Self::read(
            &[StageFile { name, source, stage: options.stage }],
            Form::Plain,
            options,
            includer,
        )
    }

    /// Reads plain shaders that are the stages of one pipeline, in any order.
    pub fn link(files: &[StageFile], options: &Options, includer: &mut Includer) -> Outcome<Self> {
        Self::read(StageFile::at_least_one(files), Form::Files, options, includer)
    }

    fn read(
        files: &[StageFile],
        form: Form,
        options: &Options,
        includer: &mut Includer,
    ) -> Outcome<Self> {
        let own = |text: &str| Text::Shared(text.into());
        let input = |file: &StageFile| Input {
            name: own(file.name),
            text: own(file.source),
            stage: file.stage,
        };
        let inputs: Vec<_> = files.iter().map(input).collect();
        let mut report = Report::default();
        let unit = Unit::new(&inputs, form, options, &mut |request| includer(request), &mut report);
        let is_linked = unit.is_pipeline();
        let mut options = options.clone();
        options.numbering.auto_bind |= is_linked;
        options.numbering.auto_locate |= is_linked;
        let checked = check(&unit, &options, &mut report);
        report.dedup();
        let messages = report.messages(&unit.sources);
        let is_module = unit.is_module();
        let value = checked.map(|(tree, mut plans, facts)| {
            let with_ids: Vec<_> = facts.declarations.keys().copied().collect();
            let shaping = dependence::analyze(&unit, &tree, &mut plans, &with_ids);
            let parsed = Arc::new(Parsed { unit, tree, options, plans, facts, shaping });
            Self { parsed, bases: variant::Bases::default() }
        });
        Outcome { value, messages, is_module }
    }

    /// The stages, in the order of the pipeline.
    pub fn stages(&self) -> impl Iterator<Item = ExecutionModel> {
        self.parsed.plans.iter().map(|plan| plan.stage)
    }

    /// The name of the file that [`Self::link`] took a stage from, or else of the only input.
    pub fn file_of(&self, stage: ExecutionModel) -> &str {
        let plan = self
            .parsed
            .plans
            .iter()
            .find(|plan| plan.stage == stage && self.parsed.unit.form == Form::Files);
        let end = plan.map(|plan| self.parsed.unit.tokens[plan.sections[0].tokens.end as usize]);
        let file = end.map_or(0, |end| self.parsed.unit.sources.span(end.position, 0).file);
        &self.parsed.unit.sources.files[file as usize].name
    }

    /// The constants with a `constant_id`, each name once.
    pub fn constants(&self) -> &[Constant] {
        &self.parsed.facts.constants
    }
}

/// Parses, plans and lowers everything once. Returns nothing if there is an error.
fn check(
    unit: &Unit,
    options: &Options,
    report: &mut Report,
) -> Option<(Tree, Vec<plan::Plan>, Facts)> {
    let mut tree = (!report.has_errors()).then(|| parse::parse(unit, report))?;
    let plans = (!report.has_errors()).then(|| plan::plans(unit, &mut tree, report))?;
    let pipeline =
        (!report.has_errors()).then_some(Pipeline { unit, tree: &tree, options, plans: &plans })?;
    let mut attempt = Report::default();
    let mut facts = link::check(pipeline, None, &mut attempt);
    // Some code, such as `case CONSTANT:`, is right only once its constants have values.
    if attempt.has_errors() && !facts.constants.is_empty() {
        attempt = Report::default();
        facts = link::check(pipeline, Some(&Values::default()), &mut attempt);
    }
    report.absorb(&mut attempt);
    (!report.has_errors()).then_some((tree, plans, facts))
}
