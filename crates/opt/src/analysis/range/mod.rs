//! Range analysis of pixel kernels: bounds on every value, and whether floats are whole.
//!
//! It is abstract interpretation over intervals. Within the blocks that a branch leads to, the
//! comparisons that it tested bound their operands; that is how a loop counter gets its limits.
//! The whole function is walked until no parameter changes, with bounds that grow along a back
//! edge widened at once, and then walked again to take back what widening overshot.
//!
//! A range holds only for runs that reach its value. Code that runs a value for other lanes, or
//! ahead of its branch, must not rely on it for safety.

mod interval;

use raddle_ir::cfg::{Cfg, Dominators};
use raddle_ir::compute::ComputeOp;
use raddle_ir::dispatch::SUBGROUP_SIZE;
use raddle_ir::entity::Table;
use raddle_ir::kernel::{Kernel, MAX_SIDE, Size, Storage};
use raddle_ir::{Alu, Block, Function, Math, Op, PixelOp, Terminator, Type, Value};

pub use interval::Range;

/// After this many walks, nothing is assumed about the values that loops carry. The limit is a choice
/// that keeps the time linear.
const MAX_WALKS: usize = 12;
/// How many walks take back what widening overshot. The number is a choice.
const NARROWING_WALKS: usize = 2;
/// How deep into `and`, `or` and `not` a condition is searched for comparisons. The limit is a choice.
const MAX_CONDITION_DEPTH: u32 = 4;

/// The range of each value of `kernel`, when it runs over a plane of `size`.
pub fn ranges(kernel: &Kernel, size: Option<Size>) -> Table<Value, Range> {
    let function = kernel.function();
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let initial = |value| match function[value].op {
        Op::Literal(bits) => Range::literal(function[value].ty, bits),
        _ => Range::full(function[value].ty),
    };
    let mut analysis = Analysis {
        kernel,
        function,
        size: size.unwrap_or(Size { width: MAX_SIDE, height: MAX_SIDE }),
        order: dominators.preorder(),
        ranges: function.values().map(initial).collect(),
        arrived: Table::filled(function.value_count(), None),
        bounds: Table::filled(function.value_count(), None),
        undo: Vec::new(),
        cfg,
        dominators,
    };
    analysis.solve();
    analysis.ranges
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// Parameters only grow.
    Widen,
    /// Parameters of loop headers are held at ranges that are known to be safe, and the rest is recomputed.
    Narrow,
}

struct Analysis<'a> {
    kernel: &'a Kernel,
    function: &'a Function,
    size: Size,
    cfg: Cfg,
    dominators: Dominators,
    order: Vec<Block>,
    ranges: Table<Value, Range>,
    /// For each parameter, what its edges have brought.
    arrived: Table<Value, Option<Range>>,
    /// What the branches above the current block say of each value.
    bounds: Table<Value, Option<Range>>,
    /// The earlier entries of `bounds`, each with the block in whose subtree it was replaced.
    undo: Vec<(Block, Value, Option<Range>)>,
}

impl Analysis<'_> {
    fn solve(&mut self) {
        // Find the loop headers, which are the targets of edges that lead backward in the walk.
        let mut position = Table::filled(self.function.blocks.len(), 0);
        self.order.iter().enumerate().for_each(|(index, &block)| position[block] = index);
        let mut is_header = Table::filled(self.function.blocks.len(), false);
        for &block in &self.order {
            is_header[block] =
                self.cfg.predecessors[block].iter().any(|&from| position[from] >= position[block]);
        }

        // Widen until nothing changes. `walks` is `None` if that took too long.
        let walks = (0..MAX_WALKS).position(|_| !self.walk(Phase::Widen, &position, &is_header));
        if !is_header.values().any(|&is_header| is_header) {
            return;
        }

        // Narrow: restart each loop from what its edges brought in the last walk.
        for _ in 0..NARROWING_WALKS {
            for &block in self.order.iter().filter(|&&block| is_header[block]) {
                for &param in &self.function.blocks[block].params {
                    let settled = self.arrived[param].filter(|_| walks.is_some());
                    self.ranges[param] = settled.unwrap_or(Range::full(self.function[param].ty));
                }
            }
            self.arrived.values_mut().for_each(|range| *range = None);
            self.walk(Phase::Narrow, &position, &is_header);
        }
    }

    /// Computes every range once, in dominator order. Returns whether a back edge brought something new.
    fn walk(
        &mut self,
        phase: Phase,
        position: &Table<Block, usize>,
        is_header: &Table<Block, bool>,
    ) -> bool {
        let function = self.function;
        let mut changed = false;
        for index in 0..self.order.len() {
            let block = self.order[index];
            let data = &function.blocks[block];

            // Keep the bounds from dominating branches, and add those from the edge that leads here.
            let in_force =
                self.undo.iter().rposition(|&(scope, ..)| self.dominators.dominates(scope, block));
            self.forget(in_force.map_or(0, |last| last + 1));
            if let [from] = self.cfg.predecessors[block][..] {
                let edges = function.blocks[from].terminator.edges();
                self.assume_edge(block, from, usize::from(edges[0].target != block));
            }

            // Compute the ranges of the block's values.
            for &param in data.params.iter().filter(|_| phase == Phase::Widen || !is_header[block])
            {
                self.ranges[param] = self.arrived[param].unwrap_or(Range::full(function[param].ty));
            }
            for &inst in &data.insts {
                self.ranges[inst] = self.instruction(block, inst);
            }

            // Pass the arguments along each edge, under that edge's condition.
            for (edge_index, edge) in data.terminator.edges().iter().enumerate() {
                let mark = self.undo.len();
                let is_back = position[edge.target] <= index;
                self.assume_edge(block, block, edge_index);
                for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                    let grew = self.arrive(param, arg, is_back && phase == Phase::Widen);
                    changed |= grew && is_back;
                }
                self.forget(mark);
            }
        }
        self.forget(0);
        changed
    }

    /// Joins the range of `arg` into what has arrived at `param`. Returns whether that grew.
    fn arrive(&mut self, param: Value, arg: Value, widen: bool) -> bool {
        if self.function[arg].op == Op::Undef {
            return false;
        }
        let old = self.arrived[param];
        let mut range = self.range(arg);
        if let Some(old) = old {
            if widen {
                range = self.bounded(arg, range.widened(old, self.function[param].ty));
            }
            range = range.join(old);
        }
        self.arrived[param] = Some(range);
        old != Some(range)
    }

    /// The range of `value` in the current block, where branches may have bounded it further.
    fn range(&self, value: Value) -> Range {
        self.bounded(value, self.ranges[value])
    }

    fn bounded(&self, value: Value, range: Range) -> Range {
        self.bounds[value].map_or(range, |bounds| range.meet(bounds))
    }

    fn instruction(&mut self, block: Block, inst: Value) -> Range {
        let node = self.function[inst];
        let args = self.function.args(inst);
        let below = |limit: u32| Range::integers(0.0, f64::from(limit) - 1.0);
        match (node.op, args) {
            (Op::Alu(Alu::Select), &[condition, yes, no]) => {
                let [yes, no] = [(yes, true), (no, false)].map(|(arm, holds)| {
                    let mark = self.undo.len();
                    self.assume(block, condition, holds, 0);
                    let range = self.range(arm);
                    self.forget(mark);
                    range
                });
                yes.join(no)
            }
            // The rules for a cast take one side for an `i32` and the other for an `f32`.
            (Op::Alu(Alu::Bitcast), &[from])
                if !matches!(
                    (self.function[from].ty, node.ty),
                    (Type::I32, Type::F32) | (Type::F32, Type::I32)
                ) =>
            {
                Range::full(node.ty)
            }
            (Op::Alu(alu), _) => {
                let operands =
                    std::array::from_fn(|index| self.range(args[index.min(args.len() - 1)]));
                let range = Range::apply(alu, node.ty, operands, args.get(1) == args.first());
                self.as_rounding_rest(alu, args, range).unwrap_or(range)
            }
            (Op::Math(Math::Rem), &[a, b]) => self.range(a).remainder(self.range(b)),
            (Op::Pixel(PixelOp::Column | PixelOp::FirstColumn | PixelOp::LastColumn), _) => {
                below(self.size.width)
            }
            (Op::Pixel(PixelOp::Choose), &[_, first, ref others @ ..]) => {
                others.iter().fold(self.ranges[first], |range, &it| range.join(self.ranges[it]))
            }
            (Op::Pixel(PixelOp::Row), _) => below(self.size.height),
            (Op::Pixel(PixelOp::Width | PixelOp::Height), _) => {
                Range::integers(1.0, MAX_SIDE.into())
            }
            // A sample may be greater than its depth allows, so only the container bounds it.
            (Op::Pixel(PixelOp::Read(input, _)), _) => {
                match self.kernel.inputs[input as usize].format {
                    Storage::U8 => below(1 << 8),
                    Storage::U16 => below(1 << 16),
                    _ => Range::full(node.ty),
                }
            }
            (Op::Compute(ComputeOp::Load(_, bytes @ (1 | 2))), _) => below(1 << (8 * bytes)),
            (Op::Compute(ComputeOp::Ballot), _) => below(1 << SUBGROUP_SIZE),
            _ => Range::full(node.ty),
        }
    }

    /// Narrows the `range` of `x - round(x)` or of `a * b - round(a * b)`. Intervals alone do not see that
    /// the terms nearly cancel.
    fn as_rounding_rest(&self, alu: Alu, args: &[Value], range: Range) -> Option<Range> {
        let function = self.function;
        let (whole, error) = match (alu, args) {
            (Alu::FSub, &[_, whole]) => (whole, 0.0),
            (Alu::Fma, &[.., term]) => (function.match_alu::<1>(term, Alu::FNeg)?[0], f32::EPSILON),
            _ => return None,
        };
        let (Op::Alu(rounding), &[source]) = (function[whole].op, function.args(whole)) else {
            return None;
        };
        let cancels = match alu {
            Alu::FSub => source == args[0],
            _ => function.match_alu(source, Alu::FMul) == Some([args[0], args[1]]),
        };
        cancels.then(|| range.rounding_rest(rounding, self.range(source), error.into()))
    }

    fn assume_edge(&mut self, scope: Block, from: Block, edge: usize) {
        if let Terminator::Branch(condition, _) = self.function.blocks[from].terminator {
            self.assume(scope, condition, edge == 0, 0);
        }
    }

    /// Records the bounds that follow if `condition` equals `holds`, for the blocks that `scope` dominates.
    fn assume(&mut self, scope: Block, condition: Value, holds: bool, depth: u32) {
        let Op::Alu(alu) = self.function[condition].op else { return };
        match (alu, self.function.args(condition)) {
            _ if depth > MAX_CONDITION_DEPTH => {}
            (Alu::Not, &[a]) => self.assume(scope, a, !holds, depth + 1),
            (Alu::And | Alu::Or, &[a, b]) if holds == (alu == Alu::And) => {
                self.assume(scope, a, holds, depth + 1);
                self.assume(scope, b, holds, depth + 1);
            }
            (_, &[a, b]) => {
                for (value, comparison, other) in [(a, Some(alu), b), (b, alu.swapped(), a)] {
                    let found = comparison
                        .and_then(|comparison| self.range(other).bounds_from(comparison, holds));
                    let Some(new) = found else { continue };
                    let old = self.bounds[value];
                    self.bounds[value] = Some(old.map_or(new, |old| old.meet(new)));
                    self.undo.push((scope, value, old));
                }
            }
            _ => {}
        }
    }

    /// Undoes all but the first `keep` assumptions.
    fn forget(&mut self, keep: usize) {
        for (_, value, old) in self.undo.drain(keep..).rev() {
            self.bounds[value] = old;
        }
    }
}
