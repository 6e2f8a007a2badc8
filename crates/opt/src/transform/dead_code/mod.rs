//! Removes what has no effect: unused instructions and parameters, and unreachable blocks.
//!
//! The plain removal in this file works on any graph and is cheap enough to follow every pass. It
//! keeps all branches, and so all loops. The one in [`aggressive`] removes those too, but needs
//! merge hints.

pub(crate) mod aggressive;
mod liveness;

use raddle_ir::cfg::Cfg;
use raddle_ir::entity::Table;
use raddle_ir::{Block, BlockData, Edge, Function, Op, Terminator, Value};

/// Removes every value that no side effect, branch or result depends on.
pub fn remove_dead_code(function: &mut Function) {
    clear_unreachable_blocks(function, &Cfg::new(function));
    sweep(function, Function::is_observable);
}

/// Leaves only the code that the verifier has checked, and frees the rest.
pub fn remove_unreachable_code(function: &mut Function) {
    if function.blocks.len() > 1 {
        clear_unreachable_blocks(function, &Cfg::new(function));
    }
    function.compact();
}

/// Empties the blocks that the entry does not reach. A hint may still name one, so an unreachable
/// continue block keeps the back edge that SPIR-V asks for.
pub(crate) fn clear_unreachable_blocks(function: &mut Function, cfg: &Cfg) {
    for block in function.blocks.keys().filter(|&block| !cfg.is_reachable(block)) {
        function.blocks[block] = BlockData::default();
    }
    for &header in &cfg.order {
        let continuing = function.blocks[header].merge.as_ref().and_then(|merge| merge.continuing);
        if let Some(block) = continuing.filter(|&block| !cfg.is_reachable(block)) {
            add_back_edge(function, block, header);
        }
    }
}

/// Ends a continue block that nothing reaches with a jump to its loop's header.
fn add_back_edge(function: &mut Function, block: Block, header: Block) {
    let params = function.blocks[header].params.clone();
    let args = params.iter().map(|&param| function.leaf(Op::Undef, function[param].ty)).collect();
    function.blocks[block].terminator = Terminator::Jump(Edge { target: header, args });
}

/// Keeps the instructions that `is_root` picks, and all that they and the terminators depend on.
pub(crate) fn sweep(function: &mut Function, is_root: impl Fn(&Function, Value) -> bool) {
    // Collect the roots, and the edges that bring each parameter its arguments.
    let mut place = Table::filled(function.value_count(), (Block::ENTRY, 0));
    let mut incoming: Table<Block, Vec<&Edge>> = Table::filled(function.blocks.len(), Vec::new());
    let mut pending: Vec<Value> = function.params().to_vec();
    for (block, data) in function.blocks.iter() {
        for (position, &param) in data.params.iter().enumerate() {
            place[param] = (block, position);
        }
        for edge in data.terminator.edges().iter().filter(|edge| !edge.args.is_empty()) {
            incoming[edge.target].push(edge);
        }
        pending.extend(data.insts.iter().filter(|&&inst| is_root(function, inst)));
        pending.extend(data.terminator.operands());
    }

    // Mark all that they depend on, and remove the rest.
    let mut live = Table::filled(function.value_count(), false);
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut live[value], true) {
            continue;
        }
        pending.extend(function.args(value));
        if function[value].op == Op::Param {
            let (block, position) = place[value];
            pending.extend(incoming[block].iter().filter_map(|edge| edge.args.get(position)));
        }
    }
    retain_params(function, |param| live[param]);
    for data in function.blocks.values_mut() {
        data.insts.retain(|&inst| live[inst]);
    }
}

/// Removes the parameters that `keep` refuses, and their arguments.
pub(crate) fn retain_params(function: &mut Function, keep: impl Fn(Value) -> bool) {
    let loses: Table<Block, bool> = function
        .blocks
        .values()
        .map(|data| !data.params.iter().all(|&param| keep(param)))
        .collect();
    for block in function.blocks.keys() {
        let edges = function.blocks[block].terminator.edges();
        if edges.iter().all(|edge| {
            !loses[edge.target] && edge.args.len() <= function.blocks[edge.target].params.len()
        }) {
            continue;
        }
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        for edge in terminator.edges_mut() {
            let mut params = function.blocks[edge.target].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| keep(param)));
        }
        function.blocks[block].terminator = terminator;
    }
    for data in function.blocks.values_mut() {
        data.params.retain(|&param| keep(param));
    }
}
