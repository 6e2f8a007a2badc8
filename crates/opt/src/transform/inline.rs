//! `inline`: copies functions into their callers.
//!
//! Inlining everything can take exponential space, and drivers inline what they want to anyway. So the
//! functions are decided on from the leaves up, and one stays a function if its copies would not fit what
//! is left of a budget. The copying then goes from the callers down, so that each instruction of the
//! result is copied just once.

use raddle_ir::cfg::Cfg;
use raddle_ir::copy::Copier;
use raddle_ir::edit::with_function;
use raddle_ir::entity::Table;
use raddle_ir::spirv::FunctionControl;
use raddle_ir::{
    Block, Builder, Edge, Func, Function, Intrinsic, Module, Node, Op, Terminator, Type, Value,
};

use crate::regions::Dialect;
use crate::structurize::restructure;
use crate::transform::simplify::resolve;

/// Inlining may add this many instructions to any module. Both parts of the budget are choices.
const BASE_BUDGET: usize = 100;
/// It may add this many more for each instruction that the module has.
const BUDGET_PER_INSTRUCTION: usize = 2;

/// Inlines among the functions of `order`, which has callees first. Returns those that remain.
pub(crate) fn inline(module: &mut Module, order: &[Func]) -> Vec<Func> {
    inline_chosen(module, order, &choose(module, order))
}

/// Inlines exactly these functions, none of which may be an entry point, a callback or recursive.
pub(crate) fn inline_chosen(
    module: &mut Module,
    order: &[Func],
    is_inlined: &Table<Func, bool>,
) -> Vec<Func> {
    // Give each callee a single return, which can become a jump to the code after the call.
    let mut orders = Table::filled(module.functions.len(), Vec::new());
    for &func in order.iter().filter(|&&func| is_inlined[func]) {
        let function = &mut module.functions[func];
        if join_returns(function) {
            // The caller's code will follow the return, so that must not stay inside a loop.
            restructure(&module.types, function, Dialect::SpirV);
        }
        orders[func] = Cfg::new(function).order;
    }

    // Expand the calls in the functions that remain, including the calls in the copies.
    let remaining: Vec<Func> = order.iter().copied().filter(|&func| !is_inlined[func]).collect();
    for &func in &remaining {
        with_function(module, func, |module, into| {
            Inliner { module, orders: &orders, into, results: Table::new() }.expand_all();
        });
    }
    remaining
}

/// Decides which functions are inlined. `order` has callees first.
fn choose(module: &Module, order: &[Func]) -> Table<Func, bool> {
    let count = module.functions.len();
    let mut sizes = Table::filled(count, 0);
    let mut uses = Table::filled(count, 0usize);
    let mut must_stay = Table::filled(count, false);
    for &func in order {
        sizes[func] =
            module.functions[func].blocks.values().map(|block| block.insts.len() + 1).sum();
        module.functions[func].callees().for_each(|callee| uses[callee] += 1);
        module.functions[func].callbacks().for_each(|callback| must_stay[callback] = true);
    }

    let mut budget = BASE_BUDGET + BUDGET_PER_INSTRUCTION * sizes.values().sum::<usize>();
    let mut is_inlined = Table::filled(count, false);
    let mut is_decided = Table::filled(count, false);
    module.entry_points.iter().for_each(|entry| must_stay[entry.function] = true);
    for &func in order {
        let function = &module.functions[func];
        // A call of a function that comes later is recursive. Only SPIR-V from elsewhere has such calls.
        function.callees().for_each(|callee| must_stay[callee] |= !is_decided[callee]);
        sizes[func] += function
            .callees()
            .filter(|&callee| is_inlined[callee])
            .map(|callee| sizes[callee])
            .sum::<usize>();
        // Each copy saves a call and a return, and the first one replaces the function itself.
        let growth = sizes[func].saturating_sub(2).saturating_mul(uses[func].saturating_sub(1));
        is_inlined[func] = !must_stay[func]
            && !function.control.contains(FunctionControl::DONT_INLINE)
            && growth <= budget;
        is_decided[func] = true;
        budget -= if is_inlined[func] { growth } else { 0 };
    }
    is_inlined
}

/// Leads all returns to one block, unless the only one is outside all constructs already. Returns
/// whether it did, which leaves the function unstructured.
fn join_returns(function: &mut Function) -> bool {
    let is_return =
        |block: &Block| matches!(function.blocks[*block].terminator, Terminator::Return(_));
    let returns: Vec<Block> = Cfg::new(function).order.into_iter().filter(is_return).collect();
    // Step over whole constructs to find the last block that is outside all of them.
    let next = |&block: &Block| match (
        &function.blocks[block].merge,
        &function.blocks[block].terminator,
    ) {
        (Some(merge), _) => Some(merge.block),
        (None, Terminator::Jump(edge)) => Some(edge.target),
        _ => None,
    };
    let last = std::iter::successors(Some(Block::ENTRY), next).take(function.blocks.len()).last();
    if returns.is_empty() || returns == last.as_slice() {
        return false;
    }
    let exit = function.add_block();
    let result = (function.result != Type::VOID).then(|| function.add_param(exit, function.result));
    for block in returns {
        let terminator = &mut function.blocks[block].terminator;
        *terminator = Terminator::Jump(Edge::new(exit, terminator.operands()));
    }
    function.blocks[exit].terminator = Terminator::Return(result);
    true
}

struct Inliner<'a> {
    module: &'a Module,
    /// For each function that is inlined, its blocks in order. For the others, nothing.
    orders: &'a Table<Func, Vec<Block>>,
    into: &'a mut Function,
    /// For each call that is gone, its result.
    results: Table<Value, Option<Value>>,
}

impl Inliner<'_> {
    fn expand_all(&mut self) {
        let mut pending = Cfg::new(self.into).order;
        while let Some(block) = pending.pop() {
            self.expand(block, &mut pending);
        }
        self.into.map_uses(|value| resolve(&mut self.results, value));
    }

    /// Replaces the calls in `first` by copies, whose blocks join `pending`.
    fn expand(&mut self, first: Block, pending: &mut Vec<Block>) {
        let callee_of = |this: &Self, inst: Value| match this.into[inst].op {
            Op::Call(callee) if !this.orders[callee].is_empty() => Some(callee),
            _ => None,
        };
        if self.into.blocks[first].insts.iter().all(|&inst| callee_of(self, inst).is_none()) {
            return;
        }
        let data = &mut self.into.blocks[first];
        let insts = std::mem::take(&mut data.insts);
        let terminator = std::mem::take(&mut data.terminator);
        // Back edges still lead to the first block, so a loop's hint stays there.
        let selection = data.merge.take_if(|merge| merge.continuing.is_none());
        let mut block = first;
        for inst in insts {
            if let Some(callee) = callee_of(self, inst) {
                block = self.copy(callee, inst, block, pending);
                continue;
            }
            if block != first {
                self.combine_images_again(inst, block);
            }
            self.into.blocks[block].insts.push(inst);
        }
        self.into.blocks[block].terminator = terminator;
        self.into.blocks[block].merge = selection;
    }

    /// Repeats each `OpSampledImage` that `user` takes. SPIR-V wants it in the block that uses it, and an
    /// inlined call may have split that block.
    fn combine_images_again(&mut self, user: Value, block: Block) {
        for position in 0..self.into.args(user).len() {
            let combined = self.into.args(user)[position];
            if let (
                node @ Node { op: Op::Intrinsic(Intrinsic::SampledImage), .. },
                &[image, sampler],
            ) = (self.into[combined], self.into.args(combined))
            {
                let again = Builder::at(self.into, block).inst(node.op, node.ty, &[image, sampler]);
                self.into[again].flags = node.flags;
                self.into.args_mut(user)[position] = again;
            }
        }
    }

    /// Ends `from` with a jump into a copy of `callee`, and returns the block after the copy.
    fn copy(&mut self, callee: Func, call: Value, from: Block, pending: &mut Vec<Block>) -> Block {
        let source = &self.module.functions[callee];
        let after = self.into.add_block();
        let mut copier = Copier::out_of(source);
        for (&param, &arg) in source.params().iter().zip(self.into.args(call)) {
            copier.substitute(param, arg);
        }
        let mut result = None;
        for &block in &self.orders[callee] {
            let copy = copier.block(self.into, block);
            copier.fill_block(self.into, block, copy);
            // `join_returns` has left at most one return.
            let terminator = &mut self.into.blocks[copy].terminator;
            if let Terminator::Return(value) = *terminator {
                result = value;
                *terminator = Terminator::Jump(after.into());
            }
            pending.push(copy);
        }
        let entry = copier.block(self.into, Block::ENTRY);
        self.into.blocks[from].terminator = Terminator::Jump(entry.into());
        let result = result.unwrap_or_else(|| self.into.leaf(Op::Undef, source.result));
        self.results.insert(call, Some(result));
        after
    }
}
