//! Restores SSA after blocks have been rewired.
//!
//! Guards, loop exits and side entries add paths around a definition. No run takes them on its way
//! to a use, so they may bring `undef`. A use that has lost its definition gets
//!
//! - a copy of it, for a pointer or a handle, which SPIR-V lets into no phi or variable;
//! - block parameters, if a few are enough;
//! - a local otherwise, which keeps the output linear.

use std::ops::Range;

use raddle_ir::entity::Table;
use raddle_ir::spirv::StorageClass;
use raddle_ir::{Block, Builder, Function, Op, TypeData, Types, Value};
use rustc_hash::FxHashMap;

use super::ancestry::Ancestry;
use super::lower::{Wiring, edge_mut};
use super::prepare::MAX_ARRIVALS;
use crate::transform::dead_code::retain_params;

/// What one use may add before its value is kept in a local instead. Both numbers are choices.
const BUDGET: Budget = Budget { params: 3, args: 48 };

/// A number of block parameters, and of arguments to them.
struct Budget {
    params: usize,
    args: usize,
}

/// The longest chain of pointers and handles that is copied. Types nest far less deeply.
const MAX_COPIES: usize = 256;

/// Repairs every use, and applies the last changes of `wiring`. Returns whether any block has more than
/// [`MAX_ARRIVALS`] edges.
pub(super) fn repair(types: &Types, function: &mut Function, wiring: Wiring) -> bool {
    // Build the dominator tree of the new graph, and find the block of each value.
    let mut rank = Table::filled(function.blocks.len(), 0);
    let mut home = Table::filled(function.value_count(), 0);
    let mut tree = Ancestry::with_root(wiring.order.len());
    for (here, &block) in wiring.order.iter().enumerate().skip(1) {
        rank[block] = here as u32;
        // The source of a back edge has no rank yet, or is the block itself.
        let earlier = wiring.incoming[block].iter().map(|edge| edge.0);
        let earlier =
            earlier.filter(|&from| from != block && (rank[from] > 0 || from == Block::ENTRY));
        let parent = earlier.map(|from| rank[from] as usize).reduce(|a, b| tree.common(a, b));
        tree.push(parent.expect("a forward edge leads to each block"));
        let data = &function.blocks[block];
        data.params.iter().chain(&data.insts).for_each(|&value| home[value] = here as u32);
    }

    // Repair the uses in each block.
    let mut repairer = Repairer {
        types,
        function,
        wiring,
        rank,
        home,
        spans: tree.spans(),
        tree,
        found: FxHashMap::default(),
        locals: FxHashMap::default(),
        prefix: Vec::new(),
    };
    (0..repairer.wiring.order.len()).for_each(|here| repairer.mend_block(here));
    let same = repairer.find_needless_params();
    let wiring = repairer.wiring;

    // Edges could not be copied or swapped while `wiring.incoming` referred to them by position.
    for &((block, index), original) in &wiring.copies {
        let edges = function.blocks[block].terminator.edges_mut();
        edges[index as usize] = edges[original as usize].clone();
    }

    remove_params(function, &wiring, &same);
    for block in wiring.inverted {
        function.blocks[block].terminator.edges_mut().reverse();
    }
    wiring.incoming.values().any(|edges| edges.len() > MAX_ARRIVALS)
}

/// Replaces each parameter by the value that it is the `same` as, and drops those that are unused.
fn remove_params(function: &mut Function, wiring: &Wiring, same: &Table<Value, Value>) {
    let mut is_live = Table::filled(function.value_count(), false);
    let mut place = Table::filled(function.value_count(), (Block::ENTRY, 0));

    // Replace the uses, and mark what instructions and terminators use as live.
    for &block in &wiring.order {
        for index in 0..function.blocks[block].insts.len() {
            for arg in function.args_mut(function.blocks[block].insts[index]) {
                *arg = resolve(same, *arg);
                is_live[*arg] = true;
            }
        }
        let data = &mut function.blocks[block];
        (0..).zip(&data.params).for_each(|(index, &param)| place[param] = (block, index));
        data.terminator.map_uses(|value| resolve(same, value));
        data.terminator.operands().iter().for_each(|&value| is_live[value] = true);
    }

    // A live parameter keeps its arguments live.
    function.params().iter().for_each(|&param| is_live[param] = true);
    let params = function.blocks.values().flat_map(|data| &data.params).copied();
    let mut pending: Vec<_> = params.filter(|&param| is_live[param]).collect();
    while let Some(param) = pending.pop() {
        let (block, index): (_, u32) = place[param];
        for &edge in &wiring.incoming[block] {
            let arg = edge_mut(function, edge).args[index as usize];
            if !std::mem::replace(&mut is_live[arg], true) && place[arg].0 != Block::ENTRY {
                pending.push(arg);
            }
        }
    }
    retain_params(function, |param| is_live[param]);
}

#[inline]
fn resolve(same: &Table<Value, Value>, mut value: Value) -> Value {
    while same[value] != value {
        value = same[value];
    }
    value
}

/// Repairs uses. It names each block by its position in [`Wiring::order`].
struct Repairer<'a> {
    types: &'a Types,
    function: &'a mut Function,
    wiring: Wiring,
    rank: Table<Block, u32>,
    /// The block of each value. Leaves are in the entry.
    home: Table<Value, u32>,
    /// The dominator tree.
    tree: Ancestry,
    spans: Vec<Range<u32>>,
    /// What stands for a value in a block that its definition does not dominate.
    found: FxHashMap<(Value, usize), Value>,
    locals: FxHashMap<Value, Value>,
    /// New instructions for the start of the block being mended.
    prefix: Vec<Value>,
}

impl Repairer<'_> {
    fn home(&self, value: Value) -> usize {
        self.home.get(value).map_or(0, |&home| home as usize)
    }

    /// Whether the definition of `value` dominates the block `here`.
    #[inline]
    fn reaches(&self, value: Value, here: usize) -> bool {
        self.spans[self.home(value)].contains(&self.spans[here].start)
    }

    fn mend_block(&mut self, here: usize) {
        let block = self.wiring.order[here];
        for index in 0..self.function.blocks[block].insts.len() {
            let inst = self.function.blocks[block].insts[index];
            if !self.function.args(inst).iter().all(|&arg| self.reaches(arg, here)) {
                self.mend_operands(inst, here, 0);
            }
        }
        let terminator = &self.function.blocks[block].terminator;
        let mut lost = Vec::new();
        let mut check = |values: &[Value]| {
            lost.extend(values.iter().filter(|&&value| !self.reaches(value, here)))
        };
        check(terminator.operands());
        terminator.edges().iter().for_each(|edge| check(&edge.args));
        if !lost.is_empty() {
            let mended: FxHashMap<_, _> =
                lost.into_iter().map(|value| (value, self.mend(value, here, 0))).collect();
            let terminator = &mut self.function.blocks[block].terminator;
            terminator.map_uses(|value| mended.get(&value).copied().unwrap_or(value));
        }
        if !self.prefix.is_empty() {
            self.function.blocks[block].insts.splice(0..0, self.prefix.drain(..));
        }
    }

    fn mend_operands(&mut self, inst: Value, here: usize, copies: usize) {
        for index in 0..self.function.args(inst).len() {
            let arg = self.function.args(inst)[index];
            if !self.reaches(arg, here) {
                self.function.args_mut(inst)[index] = self.mend(arg, here, copies);
            }
        }
    }

    /// Returns a value that stands for `value` in the block `here`: a copy, a parameter or a load.
    /// `copies` is the length of the chain of copies that needs it.
    fn mend(&mut self, value: Value, here: usize, copies: usize) -> Value {
        if let Some(&found) = self.found.get(&(value, here)) {
            return found;
        }
        let node = self.function[value];
        let home = self.home(value);
        let inst = if self.is_copied(value) && copies < MAX_COPIES {
            let args = self.function.args(value).to_vec();
            let copy = self.function.add_node(node.op, node.ty, &args);
            self.function[copy].flags = node.flags;
            self.mend_operands(copy, here, copies + 1);
            copy
        } else if node.ty.local_pointee().is_some()
            // In a shared loop a value may have to outlast the iteration that defines it.
            || !self.wiring.is_shared[home] && self.is_near(value, here, &mut { BUDGET })
        {
            return self.pass(value, here);
        } else {
            let local = *self.locals.entry(value).or_insert_with(|| {
                let local = self.function.add_local(node.ty);
                Builder::at(self.function, self.wiring.order[home]).store(local, value);
                local
            });
            let load = self.function.add_node(Op::Load, node.ty, &[local]);
            self.function[load].flags = node.flags;
            load
        };
        self.prefix.push(inst);
        self.define(inst, value, here)
    }

    fn define(&mut self, new: Value, value: Value, here: usize) -> Value {
        self.home.insert(new, here as u32);
        self.found.insert((value, here), new);
        new
    }

    /// Whether `value` is a pointer or a handle that is computed from its operands alone.
    fn is_copied(&self, value: Value) -> bool {
        let ty = self.types.get(self.types.innermost(self.function[value].ty));
        match (ty, self.function[value].op) {
            (_, Op::Param | Op::Call(_)) => false,
            (TypeData::Pointer(StorageClass::PhysicalStorageBuffer, _), op) => op == Op::Access,
            (TypeData::Pointer(..), op) => op != Op::Load,
            (ty, _) => ty.is_opaque(),
        }
    }

    /// Finds the join at which paths from the definition of `value` meet paths around it, among the
    /// dominators of `here`. Returns that block and its predecessors.
    fn join(&self, value: Value, here: usize) -> Option<(usize, impl Iterator<Item = usize>)> {
        let home = self.home(value);
        let join = self.tree.at_depth(here, self.tree.depth(self.tree.common(home, here)) + 1);
        let sources = self.wiring.incoming[self.wiring.order[join]].iter();
        (join > home).then(|| (join, sources.map(|edge| self.rank[edge.0] as usize)))
    }

    /// Whether [`Self::pass`] would stay within a budget of parameters and arguments.
    fn is_near(&self, value: Value, here: usize, budget: &mut Budget) -> bool {
        if self.reaches(value, here) {
            return true;
        }
        let Some((join, mut sources)) = self.join(value, here) else { return true };
        let count = self.wiring.incoming[self.wiring.order[join]].len();
        if count == 1 || self.found.contains_key(&(value, join)) {
            return true;
        }
        match (budget.params.checked_sub(1), budget.args.checked_sub(count)) {
            (Some(params), Some(args)) => *budget = Budget { params, args },
            _ => return false,
        }
        sources.all(|source| source >= join || self.is_near(value, source, budget))
    }

    /// Brings `value` to the block `here` through parameters.
    fn pass(&mut self, value: Value, here: usize) -> Value {
        if self.reaches(value, here) {
            return value;
        }
        let node = self.function[value];
        let join = self.join(value, here).map(|(join, _)| (join, self.wiring.order[join]));
        let Some((join, block)) = join.filter(|&(_, block)| self.wiring.incoming[block].len() > 1)
        else {
            return self.function.leaf(Op::Undef, node.ty);
        };
        if let Some(&found) = self.found.get(&(value, join)) {
            return found;
        }
        let param = self.function.add_param(block, node.ty);
        self.function[param].flags = node.flags;
        self.define(param, value, join);
        for edge in self.wiring.incoming[block].clone() {
            let source = self.rank[edge.0] as usize;
            let arg = if source >= join { param } else { self.pass(value, source) };
            edge_mut(self.function, edge).args.push(arg);
        }
        param
    }

    /// Maps each parameter that only ever gets one value or `undef` to that value, and the rest to themselves.
    fn find_needless_params(&self) -> Table<Value, Value> {
        /// A further round finds the parameters of outer loops that those of inner loops had hidden.
        const ROUNDS: usize = 3;
        let mut same: Table<Value, Value> = self.function.values().collect();
        for _ in 0..ROUNDS {
            let mut changed = false;
            for (here, &block) in self.wiring.order.iter().enumerate().skip(1) {
                let function = &*self.function;
                let incoming = &self.wiring.incoming[block];
                for (index, &param) in function.blocks[block].params.iter().enumerate() {
                    let arg = |&(from, edge): &(Block, u32)| {
                        resolve(
                            &same,
                            function.blocks[from].terminator.edges()[edge as usize].args[index],
                        )
                    };
                    let open = if same[param] == param { &incoming[..] } else { &[] };
                    let mut args = open.iter().map(arg).filter(|&arg| arg != param);
                    let Some(mut only) = args.next() else {
                        continue;
                    };
                    let is_one = args.all(|arg| {
                        let is_undef = |value: Value| {
                            self.home(value) == 0 && matches!(function[value].op, Op::Undef)
                        };
                        only = if arg != only && is_undef(only) { arg } else { only };
                        arg == only || is_undef(arg)
                    });
                    if is_one && self.home(only) != here && self.reaches(only, here) {
                        same[param] = only;
                        changed |= incoming.iter().any(|edge| self.rank[edge.0] as usize >= here);
                    }
                }
            }
            if !changed {
                break;
            }
        }
        same
    }
}
