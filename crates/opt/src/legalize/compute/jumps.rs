//! `count-jumps`: makes an invocation trap once it has taken too many back edges.
//!
//! Each loop counts its own trips, from 0 at each entry. All invocations that are still in the loop have
//! made as many, so that count is one scalar in SIMD code. Only where a loop is left does it join the
//! invocation's total, which a function with a single loop does not need.

use raddle_ir::entity::Table;
use raddle_ir::query::line_of;
use raddle_ir::{
    Alu, Block, Builder, Edge, Function, Line, PixelOp, Terminator, Type, Types, Value,
};

use crate::regions::{Dialect, Region};
use crate::structurize;

/// Structurizes `function` and adds the counters. Returns the line of the loop for each trap's code.
pub(super) fn count_jumps(types: &Types, function: &mut Function, limit: u32) -> Vec<Option<Line>> {
    let tree = structurize(types, function, Dialect::SpirV);
    let mut nest = Nest::default();
    nest.read(function, &tree);
    let Nest { loops, returns, .. } = nest;

    let zero = Builder::new(function).i32(0);
    let limit = Builder::new(function).i32(limit.cast_signed());
    let trap_past_limit = |b: &mut Builder<'_>, count: Value, code: usize| {
        let is_past = b.alu(Alu::UGt, &[count, limit]);
        b.pixel(PixelOp::Trap(code as u32), Type::VOID, &[is_past]);
    };

    // The totals come first, because they put blocks on edges that may lead to further loops.
    let exits = if loops.len() > 1 { split_exits(function, &loops) } else { Vec::new() };
    let trips: Vec<Value> =
        loops.iter().map(|it| function.add_param(it.header, Type::I32)).collect();
    if !exits.is_empty() {
        let total = function.add_local(Type::I32);
        Builder::new(function).store(total, zero);
        for (block, code) in exits.into_iter().zip(0..).chain(returns) {
            let mut b = Builder::at(function, block);
            let before = b.load_local(total);
            let sum = b.alu(Alu::IAdd, &[before, trips[code]]);
            b.store(total, sum);
            trap_past_limit(&mut b, sum, code);
        }
    }

    let mut back_edges = Table::filled(function.blocks.len(), None);
    for (code, (&Loop { header, latch, .. }, &trips)) in loops.iter().zip(&trips).enumerate() {
        let mut b = Builder::at(function, latch);
        let one = b.i32(1);
        let next = b.alu(Alu::IAdd, &[trips, one]);
        back_edges[header] = Some((latch, next));
        // A latch that may leave the loop does not know yet whether it jumps back, but the header does.
        match b.function.blocks[latch].terminator {
            Terminator::Jump(_) => trap_past_limit(&mut b, next, code),
            _ => trap_past_limit(&mut Builder::at(function, header), trips, code),
        }
    }
    for block in function.blocks.keys() {
        for edge in function.blocks[block].terminator.edges_mut() {
            let count = |(latch, next)| if latch == block { next } else { zero };
            edge.args.extend(back_edges[edge.target].map(count));
        }
    }
    loops.iter().map(|it| it.line).collect()
}

/// Gives each loop a new merge block that leads to the old one, which may head another loop.
fn split_exits(function: &mut Function, loops: &[Loop]) -> Vec<Block> {
    let mut detours = Table::filled(function.blocks.len(), None);
    let mut latches = Table::filled(function.blocks.len(), None);
    let blocks = function.blocks.keys();
    let split = |&Loop { header, latch, .. }: &Loop| {
        let exit = function.add_block();
        let hint = function.blocks[header].merge.as_mut().expect("a loop has a hint");
        let merge = std::mem::replace(&mut hint.block, exit);
        let params = function.blocks[merge].params.clone();
        let args =
            params.iter().map(|&param| function.add_param(exit, function[param].ty)).collect();
        Builder::at(function, exit).jump(Edge { target: merge, args });
        detours[merge] = Some(exit);
        latches[header] = Some(latch);
        exit
    };
    let exits = loops.iter().map(split).collect();
    for block in blocks {
        let edges = function.blocks[block].terminator.edges_mut().iter_mut();
        for edge in edges.filter(|edge| latches[edge.target] != Some(block)) {
            edge.target = detours[edge.target].unwrap_or(edge.target);
        }
    }
    exits
}

struct Loop {
    header: Block,
    /// The block with the back edge.
    latch: Block,
    /// The line of its first instruction that has one.
    line: Option<Line>,
}

/// The loops of a region tree.
#[derive(Default)]
struct Nest {
    loops: Vec<Loop>,
    /// Each block that ends the invocation, once with the number of each loop around it.
    returns: Vec<(Block, usize)>,
    /// The numbers of the loops around the region that is being read.
    enclosing: Vec<usize>,
}

impl Nest {
    fn read(&mut self, function: &Function, sequence: &[Region]) {
        for region in sequence {
            match region {
                &Region::Code(block) => self.read_block(function, block),
                Region::Edge { .. } => {}
                Region::If { arms, .. } => arms.iter().for_each(|arm| self.read(function, arm)),
                Region::Switch { cases, .. } => {
                    cases.iter().for_each(|case| self.read(function, &case.body));
                }
                &Region::Loop { header, ref body, ref continuing } => {
                    let depth = self.enclosing.len();
                    if let Some(
                        &(Region::Edge { from: latch, .. } | Region::If { block: latch, .. }),
                    ) = continuing.last()
                    {
                        self.enclosing.push(self.loops.len());
                        self.loops.push(Loop { header, latch, line: None });
                    }
                    self.read(function, body);
                    self.read(function, continuing);
                    self.enclosing.truncate(depth);
                }
            }
        }
    }

    fn read_block(&mut self, function: &Function, block: Block) {
        let data = &function.blocks[block];
        let line = data.insts.iter().find_map(|&inst| line_of(function, inst));
        for &number in self.enclosing.iter().rev() {
            self.loops[number].line = self.loops[number].line.or(line);
            if data.terminator.edges().is_empty() {
                self.returns.push((block, number));
            }
        }
    }
}
