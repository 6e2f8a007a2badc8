//! Orders each block's instructions so that few values are live at once.
//!
//! Each result is computed just before its first use, deepest operand first. An instruction that
//! is the last use of an operand goes as soon as it can, as it frees what it takes; that keeps both
//! halves of a comparator together.

use raddle_ir::entity::Table;
use raddle_ir::{Effect, Function, Op, Value};
use raddle_opt::use_counts;
use smallvec::SmallVec;

pub(super) fn schedule(function: &mut Function) {
    let count = function.value_count();
    let mut scheduler = Scheduler {
        uses_left: use_counts(function),
        users: Table::filled(count, SmallVec::new()),
        height: Table::filled(count, 0),
        is_pending: Table::filled(count, false),
        order: Vec::new(),
    };
    for block in function.blocks.keys() {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        function.blocks[block].insts = scheduler.block(function, &insts);
    }
}

struct Scheduler {
    uses_left: Table<Value, u32>,
    /// The users within a value's own block.
    users: Table<Value, SmallVec<[Value; 2]>>,
    /// The length of the longest chain of instructions that leads to each.
    height: Table<Value, u32>,
    is_pending: Table<Value, bool>,
    order: Vec<Value>,
}

impl Scheduler {
    fn block(&mut self, function: &Function, insts: &[Value]) -> Vec<Value> {
        for &inst in insts {
            self.is_pending[inst] = true;
            for &arg in function.args(inst).iter().filter(|&&arg| self.is_pending[arg]) {
                self.users[arg].push(inst);
                self.height[inst] = self.height[inst].max(self.height[arg] + 1);
            }
        }
        for &inst in insts {
            let is_root = function[inst].op.effect() != Effect::Pure || self.users[inst].is_empty();
            let mut stack = if is_root { vec![inst] } else { continue };
            while let Some(&top) = stack.last() {
                let waiting = function.args(top).iter().filter(|&&arg| self.is_pending[arg]);
                match waiting.max_by_key(|&&arg| self.height[arg]) {
                    Some(&arg) => stack.push(arg),
                    None => self.place(function, stack.pop().unwrap_or(top)),
                }
            }
        }
        std::mem::take(&mut self.order)
    }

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

    fn frees_a_register(&self, function: &Function, inst: Value) -> bool {
        let args = function.args(inst);
        matches!(function[inst].op, Op::Alu(_))
            && args.iter().all(|&arg| !self.is_pending[arg])
            && args.iter().any(|&arg| self.uses_left[arg] == 1 && !function[arg].op.is_leaf())
    }
}
