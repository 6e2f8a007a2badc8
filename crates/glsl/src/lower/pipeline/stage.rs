//! The order in which a stage is lowered: all its declarations, and then its bodies.
//!
//! Bodies wait because an override may yet replace them, and because a shared one may use what only
//! another stage has. Each is lowered with the names that were declared after it out of sight.

use raddle_ir::Func;
use raddle_ir::entity::Entity;
use raddle_ir::intrinsic::availability::Extension;
use rustc_hash::FxHashSet;

use crate::ast::{At, ItemKind};
use crate::lower::Lowerer;
use crate::lower::body::Need;
use crate::lower::decided::decide_afterwards;
use crate::message::Report;
use crate::module::plan::Entry;
use crate::token::Kind;
use crate::word::Keyword;

/// A function's definition, and how much had been declared before it.
#[derive(Clone, Copy)]
pub(super) struct Deferred<'a> {
    entry: &'a Entry,
    names: u32,
    functions: usize,
    precisions: usize,
}

impl<'a> Lowerer<'a> {
    pub(super) fn declarations(&mut self, entries: &'a [Entry]) {
        for entry in entries {
            (self.link.entry, self.extensions) = (Some(entry), entry.extensions);
            if entry.is_shared {
                self.shared_declaration(entry);
            } else {
                let _ = self.item(&entry.item);
                entry.outputs.iter().for_each(|output| _ = self.declare_local_output(output));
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
        let (names, functions, precisions) =
            (self.scopes.mark(), self.functions.len(), self.scopes.precisions.len());
        self.link.deferred.insert(func, Some(Deferred { entry, names, functions, precisions }));
        true
    }

    /// Lowers the bodies that `main` and the initializers of globals reach.
    pub(super) fn reached_bodies(&mut self) {
        self.bodies_from(self.main().into_iter().collect());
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

    fn bodies_from(&mut self, mut pending: Vec<Func>) {
        let callee =
            |need: &Need| if let Need::Call(callee, _) = *need { Some(callee) } else { None };
        pending.extend(self.body.needs.iter().filter_map(callee));
        while let Some(func) = pending.pop().filter(|_| !self.report.is_full()) {
            let Some(&Some(deferred)) = self.link.deferred.get(func) else { continue };
            self.link.deferred[func] = None;
            self.deferred_body(func, deferred);
            pending.extend(
                self.functions[func].body.iter().flat_map(|it| &it.needs).filter_map(callee),
            );
        }
    }

    fn deferred_body(&mut self, func: Func, deferred: Deferred<'a>) {
        let Deferred { entry, names, functions, precisions } = deferred;
        let ItemKind::Function(item) = &entry.item.kind else { return };
        let tokens = &self.unit.tokens[entry.item.at as usize..entry.item.end as usize];
        let hidden: Vec<_> =
            tokens.iter().filter_map(|it| self.scopes.hide(it.symbol, names)).collect();
        let later_precisions = self.scopes.precisions.split_off(precisions);
        (self.link.entry, self.extensions) = (Some(entry), entry.extensions);
        self.link.first_hidden = Some(Func::new(functions));
        let decides_afterwards = self.decides
            && self.has(Extension::RADDLE_control_flow)
            && tokens.iter().any(|it| it.kind == Kind::Keyword(Keyword::Goto));
        self.decides ^= decides_afterwards;
        let _ = self.define(func, item, entry.item.end);
        self.decides ^= decides_afterwards;
        if let Some(body) = self.functions[func].body.as_mut().filter(|_| decides_afterwards) {
            decide_afterwards(&mut body.function);
        }
        self.link.first_hidden = None;
        self.scopes.precisions.extend(later_precisions);
        hidden.into_iter().for_each(|binding| self.scopes.reveal(binding));
    }
}
