//! Turns a function with one statement for each instruction into what a person would write.
//! | Pass | Effect |
//! |---|---|
//! | `inline` | Folds temporaries into expressions, and small ifs into `&&`, `\|\|` and `?:` |
//! | `coalesce` | Merges variables that are only copied to each other |
//! | `shape` | Drops needless jumps, and finds each loop's condition and step |
//! | `parameters` | Makes a parameter of the local that it is only copied to |
//! | `declare` | Declares each variable in the smallest scope |

mod coalesce;
mod declare;
mod inline;
mod parameters;
mod shape;

use rustc_hash::FxHashSet;

pub(crate) use shape::push_branch;

use crate::language::Syntax;
use crate::tree::{Stmt, Var, Vars};

/// Runs the passes. Returns the `InOut` parameters that may be read before they are set, if that is
/// known, perhaps among other variables. `params` are those that the body may assign.
pub(crate) fn tidy(
    body: &mut Vec<Stmt>,
    vars: &mut Vars,
    params: &mut [Var],
    syntax: Syntax,
) -> Option<FxHashSet<Var>> {
    inline::inline(body, vars, syntax);
    let had_copies = body.iter().any(|stmt| coalesce::copy(stmt).is_some());
    let live_in = coalesce::coalesce(body, vars);
    shape::simplify_jumps(body);
    if had_copies || body.iter().any(|stmt| !stmt.lists.is_empty()) {
        // With the copies and some jumps gone, more temporaries stand right before their uses.
        inline::inline(body, vars, syntax);
        shape::simplify_jumps(body);
        shape::form_loops(body);
    }
    parameters::adopt_copies(body, vars, params);
    declare::declare(body, vars, live_in.is_some());
    live_in
}
