//! `split-spans`: gives each region that conditions on the position mark out a copy of the kernel.
//!
//! ```text
//! write(X >= 100 & Y < 50 ? y : x)    =>    if the lanes straddle column 100 { the kernel as it was }
//!                                           else if first >= 100 & Y < 50    { span; write(y) }
//!                                           else                             { span; write(x) }
//! ```
//!
//! A condition on the column changes only at a few [`cuts`]. The columns between two cuts are a *span*,
//! and there the condition is uniform. A tree of branches on such conditions, and on those of the row,
//! leads to a *variant* of the kernel in which they are constants. A variant reads only what it needs,
//! and is often just a copy or a fill. Lowering makes it a loop that runs to the end of the span.

mod cuts;

use raddle_ir::copy::Copier;
use raddle_ir::entity::Table;
use raddle_ir::kernel::{Kernel, Size};
use raddle_ir::{Alu, Block, Builder, Effect, Function, Op, PixelOp, Type, Value};
use raddle_opt::pipeline::kernel::{PixelKernel, REFINE};
use raddle_opt::{Varying, rewrite, simplify};

use super::{cost, leading_to};
use crate::machine::Machine;

/// In a narrower plane, nearly every iteration would straddle a cut. This is two of the longest iterations.
const MIN_WIDTH: u32 = 128;
/// The [`cost`] that a read counts as. A kernel that is worth splitting mostly waits for memory. This is
/// an estimate.
const READ_COST: u32 = 4;
/// Some variant must cost less than this share of the kernel. This is an estimate.
const MAX_COST_SHARE: f32 = 0.8;

// The next two limits are choices that bound the compile time.

/// The most variants of a kernel.
const MAX_VARIANTS: usize = 8;
/// The most instructions of all variants together, if none were any shorter than the kernel.
const MAX_INSTRUCTIONS: usize = 500;

/// Splits a kernel that is a single block, if that makes some variant much cheaper.
pub(crate) fn split_spans(kernel: &mut Kernel, size: Size, machine: Machine) {
    let function = kernel.function();
    let entry = &function.blocks[Block::ENTRY];
    let is_plain = |&inst: &Value| {
        function[inst].op.effect() == Effect::Pure && function[inst].op != Op::Access
            || matches!(function[inst].op, Op::Pixel(PixelOp::Write(_)))
    };
    let variants = (MAX_INSTRUCTIONS / entry.insts.len().max(1)).min(MAX_VARIANTS);
    if size.width < MIN_WIDTH
        || variants < 2
        || !entry.terminator.edges().is_empty()
        || !entry.insts.iter().all(is_plain)
        || !entry.insts.iter().any(|&inst| function[inst].ty == Type::BOOL)
    {
        return;
    }
    let (between_cuts, cuts) = cuts::find(function, size.width);
    if cuts.is_empty() && condition_to_decide(function).is_none() {
        return;
    }

    // Find the next cut. One that is behind wraps around to a great distance.
    let mut split = Function::new(Type::VOID);
    let mut b = Builder::new(&mut split);
    let first = b.pixel(PixelOp::FirstColumn, Type::I32, &[]);
    let mut room = b.i32(size.width.cast_signed());
    for &cut in &cuts {
        let column = cut.emit(&mut b, function);
        let distance = b.alu(Alu::ISub, &[column, first]);
        room = b.alu(Alu::UMin, &[distance, room]);
    }
    let end = b.alu(Alu::IAdd, &[first, room]);

    // An iteration that reaches it takes the kernel as it was.
    if !cuts.is_empty() {
        let last = b.pixel(PixelOp::LastColumn, Type::I32, &[]);
        let fits = b.alu(Alu::SLt, &[last, end]);
        let [inside, across] = [(); 2].map(|()| b.function.add_block());
        b.branch(fits, inside, across);
        b.block = across;
        let nowhere = b.i32(0);
        append_span(&mut b, function, nowhere);
        b.block = inside;
    }
    let mut tree = Tree { b, end, spare_variants: variants - 1, least_cost: u32::MAX };
    tree.grow(between_cuts);
    if tree.least_cost as f32 <= MAX_COST_SHARE * varying_cost(function) as f32 {
        *kernel.function_mut() = split;
        *kernel = PixelKernel::new(kernel.clone(), Some(size), machine.math()).after(&REFINE);
    }
}

/// Emits the branches that lead to the variants.
struct Tree<'a> {
    b: Builder<'a>,
    /// The column at which the current span ends.
    end: Value,
    /// How many more branches there may be.
    spare_variants: usize,
    /// The [`varying_cost`] of the cheapest variant so far.
    least_cost: u32,
}

impl Tree<'_> {
    /// Emits `variant`, with a branch for each condition that can still be decided. Each call of itself
    /// takes a spare variant, which bounds the recursion.
    fn grow(&mut self, mut variant: Function) {
        simplify(&mut variant);
        let Some(condition) = condition_to_decide(&variant).filter(|_| self.spare_variants > 0)
        else {
            self.least_cost = self.least_cost.min(varying_cost(&variant));
            return append_span(&mut self.b, &variant, self.end);
        };
        self.spare_variants -= 1;
        let holds = copy_value(&mut self.b, &variant, condition);
        let [yes, no] = [(); 2].map(|()| self.b.function.add_block());
        self.b.branch(holds, yes, no);
        // Conditions mostly mark exceptions, such as a border, so the other side gets the spare variants first.
        for (block, truth) in [(no, false), (yes, true)] {
            let mut decided = variant.clone();
            rewrite(&mut decided, |b, inst| (inst == condition).then(|| b.bool(truth)));
            self.b.block = block;
            self.grow(decided);
        }
    }
}

/// Appends a span up to the column `end`, which runs `variant` and returns.
fn append_span(b: &mut Builder<'_>, variant: &Function, end: Value) {
    b.pixel(PixelOp::Span, Type::VOID, &[end]);
    let mut copier = Copier::out_of(variant);
    for &inst in &variant.blocks[Block::ENTRY].insts {
        copier.append(b, inst);
    }
    b.ret(None);
}

/// Appends the code of another function's `value`, and returns the copy.
fn copy_value(b: &mut Builder<'_>, source: &Function, value: Value) -> Value {
    let mut copier = Copier::out_of(source);
    for inst in leading_to(source, &source.blocks[Block::ENTRY].insts, value, |_| false) {
        copier.append(b, inst);
    }
    copier.value(b.function, value)
}

/// How often a value changes as the kernel goes over the plane, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pace {
    Never,
    /// It follows the row or the span, and a comparison of it seldom changes.
    Slowly,
    /// It differs between lanes, or may alternate between rows. A variant could then not tell what to
    /// prefetch for the next row.
    Often,
}

/// The last condition that changes [`Pace::Slowly`], and that a select or a varying instruction uses.
fn condition_to_decide(function: &Function) -> Option<Value> {
    use Alu::*;
    let insts = &function.blocks[Block::ENTRY].insts;
    let mut paces = Table::filled(function.value_count(), Pace::Never);
    for &inst in insts {
        let inherited = function.args(inst).iter().map(|&arg| paces[arg]).max();
        paces[inst] = match (function[inst].op, inherited.unwrap_or(Pace::Never)) {
            (Op::Pixel(PixelOp::Row | PixelOp::FirstColumn), _) => Pace::Slowly,
            (Op::Pixel(PixelOp::Column), _) => Pace::Often,
            (_, Pace::Never) => Pace::Never,
            (Op::Alu(BitAnd | BitOr | BitXor | UMod | Bitcast), _) => Pace::Often,
            (Op::Alu(_), pace) => pace,
            _ => Pace::Often,
        };
    }
    let is_user =
        |&&inst: &&Value| function[inst].op == Op::Alu(Select) || paces[inst] == Pace::Often;
    let mut operands = insts.iter().rev().filter(is_user).flat_map(|&inst| function.args(inst));
    operands.find(|&&arg| function[arg].ty == Type::BOOL && paces[arg] == Pace::Slowly).copied()
}

/// The [`cost`] of what is computed for each sample.
fn varying_cost(function: &Function) -> u32 {
    let varying = Varying::new(function);
    let costs = function.blocks[Block::ENTRY].insts.iter().map(|&inst| match function[inst].op {
        _ if !varying.contains(inst) => 0,
        Op::Pixel(PixelOp::Read(..)) => cost(function, inst).max(READ_COST),
        _ => cost(function, inst),
    });
    costs.sum()
}
