//! Orders each block's instructions so that few values are live at once.
//!
//! Each value is computed just before its first use, and the deepest operand goes first. An
//! instruction that is the last use of an operand goes as soon as it can, since it frees a register for
//! the one that it takes. That keeps the minimum and maximum of a sorting network's step together.
//!
//! If a kernel computes several rows or outputs, they go either one after another or interleaved, whichever keeps
//! fewer values live.

use std::collections::VecDeque;

use raddle_ir::compute::ComputeOp;
use raddle_ir::entity::Table;
use raddle_ir::{Effect, Function, Op, PixelOp, Value};
use raddle_opt::use_counts;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// The most stores whose values are computed together. Four sums keep the multipliers busy, and leave registers.
const MAX_INTERLEAVED_STORES: usize = 4;

/// How the results of a block take turns.
#[derive(Clone, Copy, PartialEq)]
enum Turns {
    /// Each is finished before the next starts.
    None,
    /// All advance together, so their effects may come in any order.
    All,
    /// The values of a few stores that follow one another advance together, and are then stored in order.
    Stores,
}

/// Reorders the instructions of a kernel, which [is weighted](super::Plan::is_weighted) or not.
pub(super) fn schedule(function: &mut Function, is_weighted: bool) {
    let mut scheduler = Scheduler::new(function);
    for block in function.blocks.keys() {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let mut order = scheduler.block(
            function,
            &insts,
            if is_weighted { Turns::Stores } else { Turns::None },
        );
        let effects = insts.iter().filter(|&&inst| function[inst].op.effect() != Effect::Pure);
        let is_write = |&inst: &Value| matches!(function[inst].op, Op::Pixel(PixelOp::Write(_)));
        if effects.clone().count() > 1 && effects.clone().all(is_write) {
            function.blocks[block].insts = insts.clone();
            let interleaved = Scheduler::new(function).block(function, &insts, Turns::All);
            if most_live(function, &interleaved) < most_live(function, &order) {
                order = interleaved;
            }
        }
        function.blocks[block].insts = order;
    }
}

/// The most values of a block that are live at once, not counting coordinates.
fn most_live(function: &Function, order: &[Value]) -> usize {
    let mut live = FxHashSet::<Value>::default();
    let mut most = 0;
    for &inst in order.iter().rev() {
        live.remove(&inst);
        if let Op::Alu(_) | Op::Pixel(PixelOp::Write(_)) = function[inst].op {
            live.extend(function.args(inst).iter().filter(|&&arg| !function[arg].op.is_leaf()));
        }
        most = most.max(live.len());
    }
    most
}

struct Scheduler {
    uses_left: Table<Value, u32>,
    /// The users within a value's own block.
    users: Table<Value, SmallVec<[Value; 2]>>,
    /// The length of the longest chain of instructions that leads to each.
    height: Table<Value, u32>,
    /// Whether an instruction of the current block has yet to be placed.
    is_pending: Table<Value, bool>,
    order: Vec<Value>,
}

impl Scheduler {
    fn new(function: &Function) -> Self {
        let count = function.value_count();
        Self {
            uses_left: use_counts(function),
            users: Table::filled(count, SmallVec::new()),
            height: Table::filled(count, 0),
            is_pending: Table::filled(count, false),
            order: Vec::new(),
        }
    }

    /// Returns `insts` in their new order.
    fn block(&mut self, function: &Function, insts: &[Value], turns: Turns) -> Vec<Value> {
        for &inst in insts {
            self.is_pending[inst] = true;
            for &arg in function.args(inst).iter().filter(|&&arg| self.is_pending[arg]) {
                self.users[arg].push(inst);
                self.height[inst] = self.height[inst].max(self.height[arg] + 1);
            }
        }

        // From each effect or result, walk the operands depth first, and place them in postorder.
        let is_root = |&inst: &Value| {
            function[inst].op.effect() != Effect::Pure || self.users[inst].is_empty()
        };
        let roots: Vec<_> = insts.iter().copied().filter(is_root).collect();
        let is_store = |inst: Value| matches!(function[inst].op, Op::Compute(ComputeOp::Store(..)));
        let runs = roots.chunk_by(|&a, &b| turns != Turns::Stores || is_store(a) == is_store(b));
        for run in runs {
            if turns != Turns::Stores || !is_store(run[0]) {
                self.walk(function, run.iter().copied(), turns == Turns::All);
                continue;
            }
            for stores in run.chunks(MAX_INTERLEAVED_STORES) {
                self.walk(function, stores.iter().map(|&store| function.args(store)[2]), true);
                self.walk(function, stores.iter().copied(), false);
            }
        }
        std::mem::take(&mut self.order)
    }

    /// Places `roots` after their operands. With `interleaved` they take turns, one arithmetic instruction at a time.
    fn walk(&mut self, function: &Function, roots: impl Iterator<Item = Value>, interleaved: bool) {
        let mut stacks: VecDeque<Vec<Value>> = roots.map(|root| vec![root]).collect();
        while let Some(mut stack) = stacks.pop_front() {
            while let Some(&top) = stack.last() {
                let waiting = function.args(top).iter().filter(|&&arg| self.is_pending[arg]);
                if let Some(&arg) = waiting.max_by_key(|&&arg| self.height[arg]) {
                    stack.push(arg);
                    continue;
                }
                stack.pop();
                self.place(function, top);
                if interleaved && matches!(function[top].op, Op::Alu(_)) {
                    stacks.push_back(std::mem::take(&mut stack));
                }
            }
        }
    }

    /// Appends `first`, and then each instruction that has become ready and frees a register.
    fn place(&mut self, function: &Function, first: Value) {
        let mut ready: SmallVec<[Value; 8]> = SmallVec::from_slice(&[first]);
        while let Some(inst) = ready.pop() {
            if !std::mem::take(&mut self.is_pending[inst]) {
                continue;
            }
            self.order.push(inst);
            function.args(inst).iter().for_each(|&arg| self.uses_left[arg] -= 1);
            let nearly_dead = function.args(inst).iter().filter(|&&arg| self.uses_left[arg] == 1);
            let candidates = nearly_dead.chain([&inst]).flat_map(|&value| &self.users[value]);
            ready.extend(candidates.copied().filter(|&user| self.frees_a_register(function, user)));
        }
    }

    /// Whether `inst` is arithmetic that is ready to run, and is the last use of an operand.
    fn frees_a_register(&self, function: &Function, inst: Value) -> bool {
        let args = function.args(inst);
        matches!(function[inst].op, Op::Alu(_))
            && args.iter().all(|&arg| !self.is_pending[arg])
            && args.iter().any(|&arg| self.uses_left[arg] == 1 && !function[arg].op.is_leaf())
    }
}
