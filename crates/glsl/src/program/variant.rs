//! Makes the variants of a [`Program`], and remembers what they have in common.
//!
//! Two things are kept, each up to a bound: a base for each choice of the shaping constants, and
//! the finished stages, since many variants differ in only one. Neither changes any result.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use raddle_diagnostic::Diagnostic;
use raddle_ir::Type;
use rustc_hash::FxHashMap;

use super::{Parsed, Program};
use crate::link::base::Base;
use crate::link::removal::Boundary;
use crate::link::{self, Pipeline, Values};
use crate::preprocess::Form;
use crate::syntax::{Report, Symbol, numeric_name};
use crate::{Options, Outcome, Shader, Value, plain};

/// The values that some constants are given, in a form that can be hashed.
type Choice = Vec<Option<(u8, u128)>>;

type MaybeBase<'a> = Option<Base<'a>>;

self_cell::self_cell! {
    /// A base, with the source and the values that it borrows.
    struct OwnedBase {
        owner: (Arc<Parsed>, Values),
        #[covariant]
        dependent: MaybeBase,
    }
}

#[derive(Default)]
pub(super) struct Bases(Mutex<FxHashMap<Choice, Arc<OwnedBase>>>);

/// The stages that [`Program::build`] has made, for later variants that have the same. It belongs
/// to one program and one way of building.
pub struct Memo<T>(Mutex<FxHashMap<StageKey, (Boundary, T)>>);

/// A stage's number, the constants that it depends on, and which of its outputs are read.
type StageKey = (usize, Choice, Option<Vec<bool>>);

const MOST_BASES: usize = 16;
const MOST_STAGES: usize = 512;

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

fn lock<T>(table: &Mutex<T>) -> MutexGuard<'_, T> {
    table.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Adds an entry to a table that starts afresh when it has `most`.
fn remember<K: Eq + std::hash::Hash, V>(
    table: &Mutex<FxHashMap<K, V>>,
    most: usize,
    key: K,
    value: V,
) {
    let mut table = lock(table);
    if table.len() == most {
        table.clear();
    }
    table.insert(key, value);
}

fn choice<'a>(values: &Values, names: impl Iterator<Item = &'a Symbol>) -> Choice {
    names.map(|name| values.get(name).map(|value| value.identity())).collect()
}

/// What a caller wants of each stage.
struct Request<'a, T> {
    values: Option<&'a Values>,
    keeps_resources: bool,
    finish: &'a dyn Fn(Shader) -> T,
}

impl Program {
    /// What `finish` makes of each stage. With `values`, even none, no constant stays
    /// specializable. A linked stage keeps the resources that it does not use only if
    /// `keeps_resources` is set.
    pub fn build<T: Clone>(
        &self,
        values: Option<&[(String, Value)]>,
        keeps_resources: bool,
        memo: Option<&Memo<T>>,
        finish: impl Fn(Shader) -> T,
    ) -> Outcome<Vec<T>> {
        self.build_with(&self.parsed.options, values, keeps_resources, memo, &finish)
    }

    /// Like [`Self::build`], but each instruction gets its line and column.
    pub fn build_with_places<T: Clone>(
        &self,
        values: Option<&[(String, Value)]>,
        keeps_resources: bool,
        finish: impl Fn(Shader) -> T,
    ) -> Outcome<Vec<T>> {
        let mut options = self.parsed.options.clone();
        (options.debug.source, options.debug.columns) = (true, true);
        self.build_with(&options, values, keeps_resources, None, &finish)
    }

    /// `options` may differ from the program's only in their debug information.
    fn build_with<T: Clone>(
        &self,
        options: &Options,
        values: Option<&[(String, Value)]>,
        keeps_resources: bool,
        memo: Option<&Memo<T>>,
        finish: &dyn Fn(Shader) -> T,
    ) -> Outcome<Vec<T>> {
        let parsed = &*self.parsed;
        let mut report = Report::default();
        let Parsed { unit, tree, facts, .. } = parsed;
        let pipeline = Pipeline { options, ..parsed.pipeline() };
        let can_share = options.debug == parsed.options.debug;
        let values = values.map(|values| parsed.table(values, &mut report));
        let request = Request { values: values.as_ref(), keeps_resources, finish };
        let value = match (unit.form, &values) {
            _ if report.has_errors() => None,
            (Form::Plain, None) => {
                plain::lower(unit, tree, options, &mut report).map(|shader| vec![finish(shader)])
            }
            (Form::Plain, Some(values)) => link::specialize_plain(pipeline, values, &mut report)
                .map(|shader| vec![finish(shader)]),
            // Where sharing fails, a base for just this variant either works or has the right
            // errors.
            _ => can_share.then(|| self.build_shared(&request, memo)).flatten().or_else(|| {
                let base = Base::new(pipeline, facts, request.values, false, &mut report)?;
                parsed.stages(&base, &request, None, &mut report)
            }),
        };
        report.dedup();
        // The check gave every warning.
        let messages = if value.is_some() { Vec::new() } else { report.messages(&unit.sources) };
        Outcome { value, messages, is_module: unit.is_module() }
    }

    /// Makes a variant from the base for its shaping constants. This reports no errors.
    fn build_shared<T: Clone>(
        &self,
        request: &Request<T>,
        memo: Option<&Memo<T>>,
    ) -> Option<Vec<T>> {
        let values = request.values?;
        let shaping = &self.parsed.shaping;
        let key = choice(values, shaping.iter());
        let known = lock(&self.bases.0).get(&key).cloned();
        let base = known.unwrap_or_else(|| {
            let values =
                shaping.iter().filter_map(|name| Some((*name, *values.get(name)?))).collect();
            let base =
                Arc::new(OwnedBase::new((self.parsed.clone(), values), |(parsed, values)| {
                    Base::new(
                        parsed.pipeline(),
                        &parsed.facts,
                        Some(values),
                        true,
                        &mut Report::muted(),
                    )
                }));
            remember(&self.bases.0, MOST_BASES, key, base.clone());
            base
        });
        self.parsed.stages(base.borrow_dependent().as_ref()?, request, memo, &mut Report::muted())
    }
}

impl Parsed {
    fn pipeline(&self) -> Pipeline<'_> {
        Pipeline { unit: &self.unit, tree: &self.tree, options: &self.options, plans: &self.plans }
    }

    /// Makes the stages of a variant. They are reduced from the last to the first, since each needs
    /// to know what the next one reads. They are finished from the first to the last, since each
    /// needs the locations of the one before.
    fn stages<T: Clone>(
        &self,
        base: &Base,
        request: &Request<T>,
        memo: Option<&Memo<T>>,
        report: &mut Report,
    ) -> Option<Vec<T>> {
        let Request { values, keeps_resources, finish } = *request;
        // Each stage is `Ok` if it was remembered, and otherwise `Err` with what is needed to
        // finish it.
        let mut stages = Vec::<(Boundary, Result<T, _>)>::with_capacity(base.len());
        for index in (0..base.len()).rev() {
            let is_read = stages.last().and_then(|(next, _)| next.reads.clone());
            let names = self.shaping.iter().chain(base.depends_on(index));
            let key =
                (index, values.map(|values| choice(values, names)).unwrap_or_default(), is_read);
            stages.push(match memo.and_then(|memo| lock(&memo.0).get(&key).cloned()) {
                Some((boundary, known)) => (boundary, Ok(known)),
                None => {
                    let (reduced, boundary) =
                        base.reduce(index, values, key.2.as_deref(), keeps_resources, report)?;
                    (boundary, Err((reduced, key)))
                }
            });
        }
        let mut finished = Vec::with_capacity(base.len());
        let mut previous = None;
        for (boundary, stage) in stages.into_iter().rev() {
            finished.push(match stage {
                Ok(known) => known,
                Err((reduced, key)) => {
                    let made = finish(reduced.finish(previous.as_ref(), report)?);
                    if let Some(memo) = memo {
                        remember(&memo.0, MOST_STAGES, key, (boundary.clone(), made.clone()));
                    }
                    made
                }
            });
            previous = Some(boundary);
        }
        Some(finished)
    }

    /// Looks up the names of the given values, and checks that each value suits its constant. If a
    /// name is given twice, the last value counts.
    fn table(&self, values: &[(String, Value)], report: &mut Report) -> Values {
        let Self { unit, facts, .. } = self;
        let mut table = Values::with_capacity_and_hasher(values.len(), Default::default());
        for (name, value) in values.iter().rev() {
            let Some((&symbol, declarations)) = unit
                .symbols
                .find(name)
                .and_then(|symbol| facts.declarations.get_key_value(&symbol))
            else {
                let message =
                    format!("there is no constant `{name}` with a `constant_id` to specialize");
                report.error(Diagnostic::error(unit.sources.span(0, 0), message));
                let names: Vec<_> =
                    facts.constants.iter().map(|constant| &*constant.name).collect();
                report.suggest(name, &names);
                continue;
            };
            let value = *table.entry(symbol).or_insert(*value);
            if let Some(&(at, ty)) =
                declarations.iter().find(|&&(_, ty)| value.to_bits(ty).is_none())
            {
                let message = format!(
                    "`{name}` has the type `{}`, and cannot be {value}",
                    numeric_name(Type::scalar(ty))
                );
                unit.error(report, unit.tokens[at as usize], message);
            }
        }
        table
    }
}
