//! `structurize`: turns any control flow into nested ifs, loops and switches.
//!
//! No block is copied, and jumps that `break` and `continue` cannot express share one label. The
//! work on the bare graph is open to other IRs as [`Graph`]:
//!
//! | Module | Step |
//! |---|---|
//! | `loops` | Finds the loops, and makes the graph acyclic |
//! | `exits` | Decides which ways out of a loop stay inside it |
//! | `layout` | Orders the blocks by their dominator tree |
//! | `emit` | Nests them, with guards where a jump must pass |
//!
//! For a [`Function`], `prepare` makes the graph, `lower` and `label` rewire the blocks as the tree
//! says, and `repair` restores SSA.

mod ancestry;
mod emit;
mod exits;
mod graph;
mod label;
mod layout;
mod loops;
mod lower;
mod prepare;
mod repair;

pub use graph::{BlockInfo, Graph, LoopHint, MissingBlock, Step, SwitchCase, Test};
use raddle_ir::{Function, Types};

use crate::regions::{Dialect, Region, regions};

/// Gives `function` merge hints that [`regions`] accepts, and returns its tree.
///
/// A function that has them already is left as it is, at the cost of one walk. In any other, the
/// hints of loops decide which blocks stay inside them as far as those hints can be right, and the
/// rest are replaced. If it returns in one block, that block ends up last, outside all constructs.
///
/// A value that would need many block parameters to reach its uses is kept in a new local instead.
/// [`promote`](crate::promote) removes those.
pub fn structurize(types: &Types, function: &mut Function, dialect: Dialect) -> Vec<Region> {
    regions(function, dialect).unwrap_or_else(|_| {
        restructure(types, function, dialect);
        regions(function, dialect).expect("the structurizer writes valid hints")
    })
}

/// Like [`structurize`], but does not return the tree.
pub fn add_hints(types: &Types, function: &mut Function, dialect: Dialect) {
    if regions(function, dialect).is_err() {
        restructure(types, function, dialect);
        debug_assert!(regions(function, dialect).is_ok());
    }
}

/// Like [`add_hints`], but even if the function has valid ones, which may leave its return in a construct.
pub(crate) fn restructure(types: &Types, function: &mut Function, dialect: Dialect) {
    let (graph, slots) = prepare::prepare(function);
    let (steps, dag) = graph.plan(dialect);
    let wiring = lower::lower(function, &steps, &dag, slots, dialect == Dialect::C);
    if repair::repair(types, function, wiring) {
        prepare::demote_crowded_params(function);
    }
}
