//! Spreads a fact from some values to all that follow from them.

use raddle_ir::entity::Table;
use raddle_ir::{Function, Value};
use smallvec::SmallVec;

/// For each of `count` values, whether it is in `pending` or can be reached from there along `edges`.
pub(crate) fn reached(
    count: usize,
    mut pending: Vec<Value>,
    edges: impl Iterator<Item = (Value, Value)>,
) -> Table<Value, bool> {
    let mut next: Table<Value, SmallVec<[Value; 2]>> = Table::filled(count, SmallVec::new());
    edges.for_each(|(from, to)| next[from].push(to));
    let mut is_reached = Table::filled(count, false);
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_reached[value], true) {
            pending.extend_from_slice(&next[value]);
        }
    }
    is_reached
}

/// Each argument of an edge, with the parameter that it goes to.
pub(crate) fn edge_flows(function: &Function) -> impl Iterator<Item = (Value, Value)> {
    let edges = function.blocks.values().flat_map(|data| data.terminator.edges());
    edges.flat_map(|edge| {
        edge.args.iter().copied().zip(function.blocks[edge.target].params.iter().copied())
    })
}
