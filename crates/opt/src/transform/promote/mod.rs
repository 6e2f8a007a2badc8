//! `promote`: turns local variables into SSA values.
//!
//! This is the construction of Cytron et al. ("Efficiently Computing Static Single Assignment Form
//! and the Control Dependence Graph", 1991): a variable gets a parameter in the iterated dominance
//! frontier of its stores, and one walk of the dominator tree renames its loads. It needs no
//! liveness, whose size is the product of variables and blocks.

mod frontier;

use raddle_ir::cfg::{Cfg, Dominators};
use raddle_ir::entity::Table;
use raddle_ir::{Block, Builder, Function, Op, Value};
use rustc_hash::FxHashMap;

use super::dead_code;
use crate::map_uses_in_block;
use frontier::Frontiers;

/// Replaces each local that is only loaded and stored whole by the values stored in it. A load
/// that no store reaches gives `undef`. Unused block parameters are removed too.
pub fn promote(function: &mut Function) {
    promote_within(function, Budget::UNLIMITED);
}

/// As [`promote`], but the function may grow only in proportion to its size. Further locals stay in memory.
pub fn promote_cheaply(function: &mut Function) {
    /// The edges of any function may have this many arguments. Both parts of the budget are choices.
    const BASE_BUDGET: usize = 1 << 18;
    /// They may have this many more for each instruction.
    const BUDGET_PER_INSTRUCTION: usize = 32;
    let mut budget = BASE_BUDGET;
    let mut spent = 0;
    for data in function.blocks.values() {
        budget += BUDGET_PER_INSTRUCTION * data.insts.len();
        spent += data.terminator.edges().iter().map(|edge| edge.args.len()).sum::<usize>();
    }
    promote_within(function, Budget { arguments: budget.saturating_sub(spent), allows_some: true });
}

/// As [`promote`], unless that would add more than so many `arguments` to edges. Then it changes
/// nothing and returns false.
pub fn try_promote(function: &mut Function, arguments: usize) -> bool {
    promote_within(function, Budget { arguments, allows_some: false })
}

/// What promotion may add to edges. The need can be as high as the product of variables and edges.
#[derive(Clone, Copy)]
struct Budget {
    arguments: usize,
    /// Whether to promote the locals that fit, if not all do.
    allows_some: bool,
}

impl Budget {
    const UNLIMITED: Self = Self { arguments: usize::MAX, allows_some: false };
}

/// Promotes the locals whose address does not escape. Returns whether the budget was enough.
fn promote_within(function: &mut Function, budget: Budget) -> bool {
    let mut chosen: Table<Value, bool> =
        function.values().map(|value| function[value].op == Op::Local).collect();
    for data in function.blocks.values() {
        for &inst in &data.insts {
            let escaping = match (function[inst].op, function.args(inst)) {
                (Op::Load, [_]) | (Op::Store, [_, _]) => &function.args(inst)[1..],
                (_, args) => args,
            };
            escaping.iter().for_each(|&arg| chosen[arg] = false);
        }
        data.terminator.uses().for_each(|value| chosen[value] = false);
    }
    if !chosen.values().any(|&chosen| chosen) {
        return true;
    }
    let cfg = Cfg::new(function);
    promote_chosen(function, &cfg, &Dominators::new(&cfg), chosen, budget)
}

/// Repairs the uses that their definition no longer dominates. It serves a pass that has added paths
/// around a definition which no run takes on its way to the use. Those paths bring `undef`.
pub fn repair_ssa(function: &mut Function) {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let home = definition_blocks(function);
    let mut locals = FxHashMap::<Value, Value>::default();
    let mut mend = |b: &mut Builder<'_>, value: Value| match home.get(value) {
        Some(&Some(home)) if !dominators.dominates(home, b.block) => {
            let ty = b.function[value].ty;
            let local = *locals.entry(value).or_insert_with(|| b.function.add_local(ty));
            b.load_local(local)
        }
        _ => value,
    };
    for &block in &cfg.order {
        map_uses_in_block(function, block, &mut mend);
    }
    if locals.is_empty() {
        return;
    }
    let mut chosen = Table::filled(function.value_count(), false);
    for (value, block) in home.iter().filter_map(|(value, home)| Some((value, (*home)?))) {
        if let Some(&local) = locals.get(&value) {
            chosen[local] = true;
            Builder::at(function, block).store(local, value);
        }
    }
    promote_chosen(function, &cfg, &dominators, chosen, Budget::UNLIMITED);
}

/// The block of each parameter and instruction.
pub fn definition_blocks(function: &Function) -> Table<Value, Option<Block>> {
    let mut home = Table::filled(function.value_count(), None);
    for (block, data) in function.blocks.iter() {
        data.params.iter().chain(&data.insts).for_each(|&value| home[value] = Some(block));
    }
    home
}

/// Where a variable is used.
#[derive(Clone, Default)]
struct Usage {
    /// The blocks that store to it.
    stores: Vec<Block>,
    /// The block of the first access in dominator order, if that is a store and dominates all the
    /// others. The variable is then dead outside that block's subtree.
    scope: Option<Block>,
    is_accessed: bool,
    /// Whether some block loads it before storing to it. Otherwise it needs no parameter.
    crosses_blocks: bool,
}

fn accessed_local(function: &Function, chosen: &Table<Value, bool>, inst: Value) -> Option<Value> {
    let is_access = matches!(function[inst].op, Op::Load | Op::Store);
    is_access.then(|| function.args(inst)[0]).filter(|&local| chosen.get(local) == Some(&true))
}

/// Promotes the `chosen` locals. Returns whether the budget was enough for all of them.
fn promote_chosen(
    function: &mut Function,
    cfg: &Cfg,
    dominators: &Dominators,
    mut chosen: Table<Value, bool>,
    budget: Budget,
) -> bool {
    let preorder = dominators.preorder();

    // Find where each local is stored and loaded.
    let mut usages = FxHashMap::<Value, Usage>::default();
    for &block in &preorder {
        for &inst in &function.blocks[block].insts {
            let Some(local) = accessed_local(function, &chosen, inst) else { continue };
            let usage = usages.entry(local).or_default();
            let is_store = function[inst].op == Op::Store;
            if !std::mem::replace(&mut usage.is_accessed, true) && is_store {
                usage.scope = Some(block);
            }
            usage.scope = usage.scope.filter(|&scope| dominators.dominates(scope, block));
            match (is_store, usage.stores.last() == Some(&block)) {
                (true, false) => usage.stores.push(block),
                (false, false) => usage.crosses_blocks = true,
                _ => {}
            }
        }
    }

    // Find the blocks where each needs a parameter, until the budget runs out and `left` becomes `None`.
    let mut frontiers = Frontiers::new(function, dominators, &preorder);
    let mut placed = Vec::new();
    let mut left = Some(budget.arguments);
    for local in chosen.keys() {
        let Some(usage) = usages.get(&local).filter(|usage| usage.crosses_blocks) else { continue };
        let joins = left.map_or_else(Vec::new, |_| frontiers.iterate(&usage.stores, usage.scope));
        let cost = joins.iter().map(|&block| cfg.predecessors[block].len()).sum();
        left = left.and_then(|left| left.checked_sub(cost));
        chosen[local] = left.is_some();
        placed.extend(left.map(|_| (local, joins)));
    }
    if left.is_none() && !budget.allows_some {
        return false;
    }

    // Add the parameters, and replace the loads and stores.
    let mut added: Table<Block, Vec<Value>> = Table::filled(function.blocks.len(), Vec::new());
    for (local, joins) in placed {
        for block in joins {
            let ty = function[local].ty.local_pointee().expect("a local is a pointer");
            let param = function.add_param(block, ty);
            if let Some(annotations) = function.value_annotations.get(&local) {
                function.value_annotations.insert(param, annotations.clone());
            }
            added[block].push(local);
        }
    }

    let unreachable = function.blocks.keys().filter(|&block| !cfg.is_reachable(block));
    rename(function, dominators, &chosen, &added, preorder.iter().copied().chain(unreachable));
    dead_code::sweep(function, |_, _| true);
    left.is_some()
}

/// Replaces loads by the value stored last, and gives the `added` parameters their arguments.
fn rename(
    function: &mut Function,
    dominators: &Dominators,
    chosen: &Table<Value, bool>,
    added: &Table<Block, Vec<Value>>,
    order: impl Iterator<Item = Block>,
) {
    // `current` has what each local holds now, and `loaded` what each load gave. `overwritten` restores
    // `current` when the walk leaves a subtree of the dominator tree.
    let mut current: Table<Value, Option<Value>> = Table::filled(function.value_count(), None);
    let mut loaded = current.clone();
    let mut overwritten: Vec<(Block, Value, Option<Value>)> = Vec::new();
    let read = |function: &mut Function, held: Option<Value>, local: Value| {
        let ty = function[local].ty.local_pointee().expect("a local is a pointer");
        held.unwrap_or_else(|| function.leaf(Op::Undef, ty))
    };
    for block in order {
        while let Some((_, local, old)) =
            overwritten.pop_if(|&mut (scope, ..)| !dominators.dominates(scope, block))
        {
            current[local] = old;
        }
        let mut data = std::mem::take(&mut function.blocks[block]);
        for (&local, &param) in added[block].iter().rev().zip(data.params.iter().rev()) {
            overwritten.push((block, local, current[local].replace(param)));
        }
        data.insts.retain(|&inst| {
            let Some(local) = accessed_local(function, chosen, inst) else { return true };
            if let &[_, value] = function.args(inst) {
                let value = loaded.get(value).copied().flatten().unwrap_or(value);
                overwritten.push((block, local, current[local].replace(value)));
            } else {
                loaded[inst] = Some(read(function, current[local], local));
            }
            false
        });
        for edge in data.terminator.edges_mut() {
            edge.args.extend(
                added[edge.target].iter().map(|&local| read(function, current[local], local)),
            );
        }
        function.blocks[block] = data;
    }
    function.map_uses(|value| loaded.get(value).copied().flatten().unwrap_or(value));
}
