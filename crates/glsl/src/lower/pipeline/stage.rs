//! The order in which a stage is lowered: all its declarations, and then its bodies.
//!
//! Bodies wait because an override may yet replace them, and because a shared one may use what only
//! another stage has. Each is lowered with the names that were declared after it out of sight.

use raddle_glsl_tables::availability::Extension;
use raddle_ir::Func;
use raddle_ir::entity::{Entity, Table};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::ast::{At, ItemKind};
use crate::lower::Lowerer;
use crate::lower::body::{Body, Need};
use crate::lower::decided::decide_afterwards;
use crate::lower::place::Term;
use crate::lower::scope::{Binding, Meaning};
use crate::message::Report;
use crate::module::plan::Entry;
use crate::token::Kind;
use crate::word::Keyword;

/// Bodies that have been lowered before.
pub(super) type Bodies = Table<Func, Option<Box<Body>>>;

/// A function's definition or some constants, and how much had been declared before it.
#[derive(Clone, Copy)]
pub(super) struct Deferred<'a> {
    pub(super) entry: &'a Entry,
    names: u32,
    functions: usize,
    precisions: usize,
}

impl<'a> Lowerer<'a> {
    pub(super) fn declarations(&mut self, entries: &'a [Entry]) {
        for entry in entries {
            (self.link.entry, self.extensions) = (Some(entry), entry.extensions);
            let before = self.here(entry);
            if entry.is_shared {
                self.shared_declaration(entry);
            } else {
                let _ = self.item(&entry.item);
                entry.outputs.iter().for_each(|output| _ = self.declare_local_output(output));
            }
            if self.link.is_open
                && !entry.variables.is_empty()
                && !matches!(entry.item.kind, ItemKind::Function(_))
            {
                let is_value = |it: &Binding| matches!(it.meaning, Meaning::Term(Term::Value(_)));
                self.link.is_rigid |= !self.scopes.since(before.names).iter().all(is_value);
                self.link.variable_constants.push(before);
            }
            if self.link.values.is_some() && self.fix_local_size().is_err() || self.report.is_full()
            {
                break;
            }
        }
    }

    /// A declaration that needs another stage is wrong only if this one uses it.
    fn shared_declaration(&mut self, entry: &Entry) {
        let (mark, report) = (self.scopes.mark(), std::mem::take(&mut self.report));
        self.link.met_other_stage = false;
        let _ = self.item(&entry.item);
        let own = std::mem::replace(&mut self.report, report);
        if self.link.met_other_stage { self.scopes.withdraw(mark) } else { self.report.absorb(own) }
    }

    /// Sets the definition that is being declared aside, unless the shader is lowered by itself.
    #[inline]
    pub(in crate::lower) fn defer(&mut self, func: Func) -> bool {
        let Some(entry) = self.link.entry else { return false };
        self.link.deferred.insert(func, Some(self.here(entry)));
        true
    }

    fn here(&self, entry: &'a Entry) -> Deferred<'a> {
        Deferred {
            entry,
            names: self.scopes.mark(),
            functions: self.functions.len(),
            precisions: self.scopes.precisions.len(),
        }
    }

    /// Lowers the bodies that `main` and the initializers of globals reach, but for those that `ready`
    /// has. Returns the functions that it lowered.
    pub(super) fn reached_bodies(&mut self, ready: &Bodies) -> Vec<(Func, Deferred<'a>)> {
        self.bodies_from(self.main().into_iter().collect(), ready)
    }

    /// Lowers every body of the stage's own sections, and the shared ones that those reach.
    ///
    /// A shared body that no stage reaches must compile in one of them, or need a stage that the
    /// module lacks. `checked` has the bodies for which an earlier stage has answered.
    pub(super) fn all_bodies(&mut self, checked: &mut FxHashSet<At>, is_last: bool) {
        let all: Vec<_> =
            self.link.deferred.iter().filter_map(|(func, it)| Some((func, (*it)?))).collect();
        self.bodies_from(
            all.iter().rev().filter(|it| !it.1.entry.is_shared).map(|it| it.0).collect(),
            &Bodies::new(),
        );
        for (func, deferred) in all {
            let at = deferred.entry.item.at;
            if self.link.deferred[func].is_none()
                || checked.contains(&at)
                || self.compiles(func, deferred)
            {
                checked.insert(at);
            } else if is_last && !self.report.is_full() {
                self.deferred_body(func, deferred);
            }
        }
    }

    fn compiles(&mut self, func: Func, deferred: Deferred<'a>) -> bool {
        let report = std::mem::replace(&mut self.report, Report::muted());
        self.link.met_other_stage = false;
        self.deferred_body(func, deferred);
        !std::mem::replace(&mut self.report, report).has_errors() || self.link.met_other_stage
    }

    fn bodies_from(&mut self, mut pending: Vec<Func>, ready: &Bodies) -> Vec<(Func, Deferred<'a>)> {
        let callee =
            |need: &Need| if let Need::Call(callee, _) = *need { Some(callee) } else { None };
        pending.extend(self.body.needs.iter().filter_map(callee));
        let mut lowered = Vec::new();
        while let Some(func) = pending.pop().filter(|_| !self.report.is_full()) {
            match (self.link.deferred.get(func), ready.get(func)) {
                (Some(&Some(deferred)), _) => {
                    self.link.deferred[func] = None;
                    self.deferred_body(func, deferred);
                    lowered.push((func, deferred));
                }
                (_, Some(Some(body))) if self.functions[func].body.is_none() => {
                    self.functions[func].body = Some(body.clone())
                }
                _ => continue,
            }
            pending.extend(
                self.functions[func].body.iter().flat_map(|it| &it.needs).filter_map(callee),
            );
        }
        lowered
    }

    fn deferred_body(&mut self, func: Func, deferred: Deferred<'a>) {
        let (entry, decides) = (deferred.entry, self.decides);
        let ItemKind::Function(item) = &entry.item.kind else { return };
        let mut tokens = self.unit.tokens[entry.item.at as usize..entry.item.end as usize].iter();
        let has_goto = entry.extensions.contains(Extension::RADDLE_control_flow)
            && tokens.any(|it| it.kind == Kind::Keyword(Keyword::Goto));
        // While variable constants have only their defaults, every branch may yet be taken.
        let is_final = decides && (!self.link.is_open || entry.variables.is_empty());
        self.decides = is_final && !has_goto;
        let _ = self.as_at(deferred, |this| this.define(func, item, entry.item.end));
        self.decides = decides;
        if let Some(body) = self.functions[func].body.as_mut().filter(|_| is_final && has_goto) {
            decide_afterwards(&mut body.function);
        }
    }

    /// Works out constants again, with the values that have been given since.
    pub(super) fn redefine(&mut self, constants: Deferred<'a>) {
        self.as_at(constants, |this| {
            let mark = this.scopes.mark();
            let _ = this.item(&constants.entry.item);
            this.scopes.redefine(constants.names, mark);
        });
    }

    /// Runs `inner` with what was declared later out of sight.
    fn as_at<T>(&mut self, deferred: Deferred<'a>, inner: impl FnOnce(&mut Self) -> T) -> T {
        let (Deferred { entry, names, functions, precisions }, mut hidden) =
            (deferred, SmallVec::<[_; 8]>::new());
        for range in entry.tokens() {
            for token in &self.unit.tokens[range] {
                if let Some(binding) = self.scopes.hide(token.symbol, names) {
                    hidden.push(binding);
                }
            }
        }
        let later_precisions = self.scopes.precisions.split_off(precisions);
        (self.link.entry, self.extensions) = (Some(entry), entry.extensions);
        self.link.first_hidden = Some(Func::new(functions));
        let result = inner(self);
        self.link.first_hidden = None;
        self.scopes.precisions.extend(later_precisions);
        hidden.into_iter().for_each(|binding| self.scopes.reveal(binding));
        result
    }
}
