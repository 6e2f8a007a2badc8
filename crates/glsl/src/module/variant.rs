//! Makes the variants of a [`Program`], and remembers what they have in common.
//!
//! Two things are kept, each up to a bound: a base for each choice of the shaping constants, and
//! the finished stages, since many variants differ in only one. Neither changes any result.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use raddle_diagnostic::{Diagnostic, nearest};
use raddle_ir::Type;
use rustc_hash::FxHashMap;

use super::{Parsed, Program, Value};
use crate::lower::pipeline::base::{Base, Ends};
use crate::lower::pipeline::{self, Source, Values};
use crate::message::Report;
use crate::preprocess::Form;
use crate::symbol::Symbol;
use crate::type_name::numeric_name;
use crate::{Outcome, Shader, lower};

/// The values that some constants are given.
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
pub struct Memo<T>(Mutex<FxHashMap<StageKey, (Ends, T)>>);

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
    /// What `finish` makes of each stage. With `values`, even none, no constant stays specializable.
    /// A linked stage keeps the resources that it does not use only if `keeps_resources` is set.
    pub fn build<T: Clone>(
        &self,
        values: Option<&[(String, Value)]>,
        keeps_resources: bool,
        memo: Option<&Memo<T>>,
        finish: impl Fn(Shader) -> T,
    ) -> Outcome<Vec<T>> {
        let (parsed, mut report) = (&*self.parsed, Report::default());
        let Parsed { unit, tree, options, facts, .. } = parsed;
        let values = values.map(|values| parsed.table(values, &mut report));
        let request = Request { values: values.as_ref(), keeps_resources, finish: &finish };
        let value = match (unit.form, &values) {
            _ if report.has_errors() => None,
            (Form::Plain, None) => {
                lower::lower(unit, tree, options, &mut report).map(|it| vec![finish(it)])
            }
            (Form::Plain, Some(values)) => {
                pipeline::specialize_plain(parsed.source(), values, &mut report)
                    .map(|it| vec![finish(it)])
            }
            // Where sharing fails, a base for just this variant either works or has the right errors.
            _ => self.build_shared(&request, memo).or_else(|| {
                let base = Base::new(parsed.source(), facts, request.values, false, &mut report)?;
                parsed.stages(&base, &request, None, &mut report)
            }),
        };
        report.dedup();
        // The check gave every warning.
        let messages = if value.is_some() { Vec::new() } else { report.messages(&unit.sources) };
        Outcome { value, messages, is_module: unit.form == Form::Module }
    }

    fn build_shared<T: Clone>(
        &self,
        request: &Request<T>,
        memo: Option<&Memo<T>>,
    ) -> Option<Vec<T>> {
        let (values, shaping) = (request.values?, &self.parsed.shaping);
        let key = choice(values, shaping.iter());
        let known = lock(&self.bases.0).get(&key).cloned();
        let base = known.unwrap_or_else(|| {
            let values =
                shaping.iter().filter_map(|name| Some((*name, *values.get(name)?))).collect();
            let base =
                Arc::new(OwnedBase::new((self.parsed.clone(), values), |(parsed, values)| {
                    Base::new(
                        parsed.source(),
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
    fn source(&self) -> Source<'_> {
        Source { unit: &self.unit, tree: &self.tree, options: &self.options, plans: &self.plans }
    }

    fn stages<T: Clone>(
        &self,
        base: &Base,
        request: &Request<T>,
        memo: Option<&Memo<T>>,
        report: &mut Report,
    ) -> Option<Vec<T>> {
        let Request { values, keeps_resources, finish } = *request;
        // The stages from the last on, each as it is remembered or else unfinished.
        let mut stages = Vec::<(Ends, Result<T, _>)>::with_capacity(base.len());
        for index in (0..base.len()).rev() {
            let is_read = stages.last().and_then(|(next, _)| next.reads.clone());
            let names = self.shaping.iter().chain(base.depends_on(index));
            let key =
                (index, values.map(|values| choice(values, names)).unwrap_or_default(), is_read);
            stages.push(match memo.and_then(|memo| lock(&memo.0).get(&key).cloned()) {
                Some((ends, known)) => (ends, Ok(known)),
                None => {
                    let (reduced, ends) =
                        base.reduce(index, values, key.2.as_deref(), keeps_resources, report)?;
                    (ends, Err((Box::new(reduced), key)))
                }
            });
        }
        let (mut finished, mut previous) = (Vec::with_capacity(base.len()), None);
        for (ends, stage) in stages.into_iter().rev() {
            finished.push(match stage {
                Ok(known) => known,
                Err((reduced, key)) => {
                    let made = finish(reduced.finish(previous.as_ref(), report)?);
                    memo.into_iter().for_each(|memo| {
                        remember(&memo.0, MOST_STAGES, key.clone(), (ends.clone(), made.clone()))
                    });
                    made
                }
            });
            previous = Some(ends);
        }
        Some(finished)
    }

    /// The values by their symbols, once each is known to suit its constant.
    fn table(&self, values: &[(String, Value)], report: &mut Report) -> Values {
        let Self { unit, facts, .. } = self;
        let mut table = Values::with_capacity_and_hasher(values.len(), Default::default());
        for (name, value) in values.iter().rev() {
            let Some((&symbol, declarations)) =
                unit.symbols.find(name).and_then(|it| facts.declarations.get_key_value(&it))
            else {
                let message =
                    format!("there is no constant `{name}` with a `constant_id` to specialize");
                report.error(Diagnostic::error(unit.sources.span(0, 0), message));
                nearest(name, facts.constants.iter().map(|it| &*it.name))
                    .map(|it| report.note(format!("did you mean `{it}`?")));
                continue;
            };
            let value = *table.entry(symbol).or_insert(*value);
            if let Some(&(at, ty)) = declarations.iter().find(|it| value.to_bits(it.1).is_none()) {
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
