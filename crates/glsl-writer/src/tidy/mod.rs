//! Turns a function with one statement for each instruction into what a person would write.

mod coalesce;
mod declare;
mod inline;
mod shape;

use rustc_hash::FxHashSet;

pub(crate) use shape::push_branch;

use crate::syntax::{Stmt, Var, Vars};

/// Returns the variables that may be read before they are set, if that is known.
pub(crate) fn tidy(body: &mut Vec<Stmt>, vars: &mut Vars) -> Option<FxHashSet<Var>> {
    inline::inline(body, vars);
    let live_in = coalesce::coalesce(body, vars);
    shape::straighten(body);
    inline::inline(body, vars);
    shape::straighten(body);
    shape::form_loops(body);
    declare::declare(body, vars, live_in.is_some());
    live_in
}
