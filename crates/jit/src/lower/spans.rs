//! Gives each [span](raddle_ir::PixelOp::Span) a loop of its own over the columns.
//!
//! The code that chooses among the spans then runs once for each, and not once for each iteration.

use raddle_ir::{Alu, Block, Op as IrOp, PixelOp, Value};

use super::Lowerer;
use crate::frame::Slot;
use crate::lane::{Class, Exit, Lane, Reg};

/// The loop of a span. Each return that the span leads to repeats it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct SpanLoop {
    header: Block,
    /// The column of its current iteration.
    column: Reg,
    /// An iteration fits the span if it starts before this column.
    limit: Reg,
}

impl Lowerer<'_> {
    /// Whether the kernel has spans. Each way through it then meets exactly one.
    pub(super) fn has_spans(&self) -> bool {
        let function = self.plan.function;
        let mut insts = self.plan.layout.iter().flat_map(|&block| &function.blocks[block].insts);
        insts.any(|&inst| function[inst].op == IrOp::Pixel(PixelOp::Span))
    }

    /// Starts the loop of a span in `block` that reaches up to the column `end`.
    pub(super) fn open_span(&mut self, block: Block, end: Value) {
        let plan = self.plan;
        // The rectangle bounds the loop too, so no store can stray whatever `end` is.
        let [end, right] = [self.scalar(end), self.argument(Slot::Edge(1))];
        let end = self.b.alu(Alu::UMin, Lane::B32, &[end, right]);
        let limit = self.b.with(Alu::IAdd, Lane::B32, end, 1 - plan.samples.cast_signed());
        let header = self.b.add_block();
        self.b.finish(Exit::Jump(header, vec![self.column]));
        self.b.start(header);
        self.column = self.b.param(header, Class::Scalar);

        // Every block that this one leads to belongs to the span, and to no other.
        let span = SpanLoop { header, column: self.column, limit };
        let mut blocks = Vec::new();
        let mut pending = vec![block];
        while let Some(block) = pending.pop() {
            match self.spans.insert(block, span) {
                Some(other) => assert!(other == span, "two spans meet in {block}"),
                None => {
                    blocks.push(block);
                    let edges = plan.function.blocks[block].terminator.edges();
                    pending.extend(edges.iter().map(|edge| edge.target));
                }
            }
        }
        self.prefetch(&blocks);
    }

    /// Makes the current column that of `block`, which is `outer` unless the block lies in a span.
    pub(super) fn enter_span(&mut self, block: Block, outer: Reg) {
        self.column = self.spans.get(&block).map_or(outer, |span| span.column);
    }

    /// Repeats a span while another iteration fits, and then ends the iteration that came to it.
    pub(super) fn close_span(&mut self, SpanLoop { header, column, limit }: SpanLoop) {
        self.repeat(header, column, self.plan.samples.cast_signed(), limit);
        self.b.finish(Exit::Jump(self.next, vec![column]));
    }
}
