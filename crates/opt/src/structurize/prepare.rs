//! Tidies a function for the structurizer, and describes it as a [`Graph`].

use raddle_ir::entity::{Entity, Table};
use raddle_ir::{Block, BlockData, Builder, Edge, Function, Op, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use super::graph::{Graph, LoopHint};
use crate::transform::dead_code::retain_params;

/// The most slots in the pool. Every join that a jump passes may get a parameter for each.
const MAX_SLOTS: usize = 64;

/// The most edges to a block with parameters: a phi of SPIR-V has no room for more.
pub(super) const MAX_ARRIVALS: usize = 32_766;

/// *Slots* hold the arguments of a jump while it passes guards on the way to its target. Only one jump
/// is under way at a time, so all targets share them.
pub(super) struct Slots {
    pub types: Vec<Type>,
    pub of_param: Table<Value, u8>,
}

/// Normalizes the edges and blocks of `function`, and returns its graph and its slots.
pub(super) fn prepare(function: &mut Function) -> (Graph, Slots) {
    let (order, arrivals) = normalize_edges(function);
    fuse_chains(function, &order, &arrivals);
    detach_return(function);
    let slots = assign_slots(function);
    (describe(function), slots)
}

/// Empties the unreachable blocks and makes the edges of a switch to one target equal. Returns the
/// other blocks, each after one of its predecessors, and the number of edges to each block.
fn normalize_edges(function: &mut Function) -> (Vec<Block>, Table<Block, u32>) {
    let mut order = vec![Block::ENTRY];
    let mut next = 0;
    let mut arrivals = Table::filled(function.blocks.len(), 0);
    while let Some(&block) = order.get(next) {
        next += 1;
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        if let [first, rest @ ..] = terminator.edges_mut()
            && rest.iter().all(|edge| edge == first)
        {
            terminator = Terminator::Jump(std::mem::replace(first, block.into()));
        } else if let Terminator::Switch { edges, .. } = &mut terminator {
            split_unequal_edges(function, edges);
            (arrivals.len()..function.blocks.len()).for_each(|_| _ = arrivals.push(0));
        }
        for edge in terminator.edges() {
            arrivals[edge.target] += 1;
            if arrivals[edge.target] == 1 {
                order.push(edge.target);
            }
        }
        function.blocks[block].terminator = terminator;
    }
    for block in function.blocks.keys().skip(1).filter(|&block| arrivals[block] == 0) {
        function.blocks[block] = BlockData::default();
    }
    (order, arrivals)
}

/// Puts a block on each edge that has the target of an earlier one, but other arguments.
fn split_unequal_edges(function: &mut Function, edges: &mut [Edge]) {
    let mut first_to = FxHashMap::default();
    let mut detours = FxHashMap::default();
    for index in 0..edges.len() {
        if edges[*first_to.entry(edges[index].target).or_insert(index)] != edges[index] {
            let Edge { target, args } = edges[index].clone();
            let between = detours.entry((target, args)).or_insert_with(|| function.add_block());
            Builder::at(function, *between)
                .jump(std::mem::replace(&mut edges[index], (*between).into()));
        }
    }
}

/// Appends each block to its only predecessor, if that only jumps to it and no loop's hint would be lost.
fn fuse_chains(function: &mut Function, order: &[Block], arrivals: &Table<Block, u32>) {
    let mut is_named = Table::filled(function.blocks.len(), false);
    for merge in function.blocks.values().filter_map(|data| data.merge.as_ref()) {
        if let Some(continuing) = merge.continuing {
            is_named[merge.block] = true;
            is_named[continuing] = true;
        }
    }
    let mut replaced = FxHashMap::<Value, Value>::default();
    for &block in order {
        while let Terminator::Jump(Edge { target, .. }) = function.blocks[block].terminator
            && arrivals[target] == 1
            && !is_named[target]
            && (function.blocks[block].merge.is_none() || function.blocks[target].merge.is_none())
        {
            let next = std::mem::take(&mut function.blocks[target]);
            let data = &mut function.blocks[block];
            for (&param, &arg) in next.params.iter().zip(&data.terminator.edges()[0].args) {
                replaced.insert(param, arg);
            }
            data.insts.extend(next.insts);
            data.terminator = next.terminator;
            data.merge =
                data.merge.take().or(next.merge.filter(|merge| merge.continuing.is_none()));
        }
    }
    if !replaced.is_empty() {
        // Follow each chain of replaced parameters to its end, with path compression.
        function.map_uses(|value| {
            let last =
                std::iter::successors(Some(value), |value| replaced.get(value).copied()).last();
            let last = last.unwrap_or(value);
            let mut step = value;
            while let Some(next) = replaced.get_mut(&step) {
                step = std::mem::replace(next, last);
            }
            last
        });
    }
}

/// Gives a function's only return a block of its own, if the code before it is convergent. That block goes
/// last, but a loop's hint may say that the code is inside the loop.
fn detach_return(function: &mut Function) {
    let has_loop_hint =
        |data: &BlockData| data.merge.as_ref().is_some_and(|it| it.continuing.is_some());
    let is_convergent = |&inst: &Value| function[inst].op.effect().is_convergent();
    if let Some(block) = only_return(function)
        && function.blocks[block].insts.iter().any(is_convergent)
        && function.blocks.values().any(has_loop_hint)
    {
        let last = function.add_block();
        function.blocks[last].terminator = std::mem::replace(
            &mut function.blocks[block].terminator,
            Terminator::Jump(last.into()),
        );
    }
}

fn only_return(function: &Function) -> Option<Block> {
    let is_return =
        |&block: &Block| matches!(function.blocks[block].terminator, Terminator::Return(_));
    let mut returns = function.blocks.keys().filter(is_return);
    returns.next().filter(|&block| block != Block::ENTRY && returns.next().is_none())
}

/// Gives each parameter a slot, or else turns it into a local.
fn assign_slots(function: &mut Function) -> Slots {
    let mut slots = Slots { types: Vec::new(), of_param: Table::filled(function.value_count(), 0) };
    let mut locals = FxHashMap::default();
    for block in function.blocks.keys().skip(1) {
        let mut taken = 0u64;
        for index in 0..function.blocks[block].params.len() {
            let param = function.blocks[block].params[index];
            let ty = function[param].ty;
            let is_free = |&slot: &usize| taken >> slot & 1 == 0 && slots.types[slot] == ty;
            let slot = (0..slots.types.len()).find(is_free).unwrap_or(slots.types.len());
            if slot == MAX_SLOTS {
                locals.insert(param, function.add_local(ty));
                continue;
            }
            if slot == slots.types.len() {
                slots.types.push(ty);
            }
            taken |= 1 << slot;
            slots.of_param[param] = slot as u8;
        }
    }
    if !locals.is_empty() {
        demote(function, &locals);
    }
    slots
}

/// Turns the parameters of blocks with more than [`MAX_ARRIVALS`] edges into locals.
pub(super) fn demote_crowded_params(function: &mut Function) {
    let mut arrivals = Table::filled(function.blocks.len(), 0);
    let edges = function.blocks.values().flat_map(|data| data.terminator.edges());
    edges.for_each(|edge| arrivals[edge.target] += 1);
    let crowded = function.blocks.iter().filter(|&(block, _)| arrivals[block] > MAX_ARRIVALS);
    let params: Vec<_> = crowded.flat_map(|(_, data)| data.params.clone()).collect();
    let locals =
        params.into_iter().map(|param| (param, function.add_local(function[param].ty))).collect();
    demote(function, &locals);
}

/// Replaces parameters by locals, which each edge stores to and the block loads from. A store before a
/// branch does no harm if the branch goes elsewhere, since each target loads before it does anything else.
fn demote(function: &mut Function, locals: &FxHashMap<Value, Value>) {
    let demoted = |data: &BlockData| {
        data.params.iter().copied().filter(|param| locals.contains_key(param)).collect()
    };
    let loads: Table<Block, Vec<Value>> = function.blocks.values().map(demoted).collect();
    let is_affected = |edge: &Edge| loads.get(edge.target).is_some_and(|loads| !loads.is_empty());
    let mut next = 0;
    while next < function.blocks.len() {
        let block = Block::new(next);
        next += 1;
        if function.blocks[block].terminator.edges().iter().any(is_affected) {
            let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
            split_unequal_edges(function, terminator.edges_mut());
            terminator
                .edges()
                .iter()
                .filter(|edge| is_affected(edge))
                .for_each(|edge| store_args(function, block, edge, locals));
            function.blocks[block].terminator = terminator;
        }
    }
    retain_params(function, |param| !locals.contains_key(&param));
    for (block, loads) in loads.iter().filter(|(_, loads)| !loads.is_empty()) {
        loads.iter().for_each(|param| function.rewrite(*param, Op::Load, &[locals[param]]));
        function.blocks[block].insts.splice(0..0, loads.iter().copied());
    }
}

fn store_args(
    function: &mut Function,
    block: Block,
    edge: &Edge,
    locals: &FxHashMap<Value, Value>,
) {
    for (index, &arg) in edge.args.iter().enumerate() {
        if let Some(&local) = locals.get(&function.blocks[edge.target].params[index]) {
            Builder::at(function, block).store(local, arg);
        }
    }
}

/// The graph of `function`, with the cost, convergence and loop hint of each block.
fn describe(function: &Function) -> Graph {
    /// About how many instructions a function of the math library expands into.
    const MATH_COST: u32 = 20;
    let mut graph = Graph::default();
    for data in function.blocks.values() {
        let successors = data.terminator.edges().iter().map(|edge| edge.target.index());
        let info = match data.terminator {
            Terminator::Switch { .. } => graph.add_switch(successors),
            _ => graph.add_block(successors),
        };
        info.cost = 1;
        for op in data.insts.iter().map(|&inst| function[inst].op) {
            info.cost += if matches!(op, Op::Math(_)) { MATH_COST } else { 1 };
            info.convergent |= op.effect().is_convergent();
        }
        info.loop_hint = data.merge.as_ref().and_then(|merge| {
            Some(LoopHint { merge: merge.block.index(), continuing: merge.continuing?.index() })
        });
    }
    graph.last = only_return(function).map(Block::index);
    graph
}
