//! Functions, their blocks and their calls.
//!
//! Blocks are numbered in the order of the region tree. A merge block or a continue target then comes
//! after all the blocks of its construct, which is all that a run needs to make lanes meet there.

use std::borrow::Cow;

use raddle_ir::entity::{Entity, Table};
use raddle_ir::query::line_of;
use raddle_ir::{Block, Func, Intrinsic, Line, Terminator, Value, order};
use raddle_opt::regions::{Dialect, Region, regions};
use raddle_opt::structurize;
use rustc_hash::FxHashSet;

use super::{Decoder, Operand, Registers, Result, Unit};
use crate::program::{Edge, Label, Register, Step, Switch};

/// The most scalars that a function may compute with all its calls written out. Only back edges count
/// against the limit on jumps, and calls can multiply the work without any.
const MAX_EXPANDED_SCALARS: u64 = 1 << 28;

/// What a call needs to know of a function.
#[derive(Clone)]
pub(super) struct Routine {
    pub(super) entry: Label,
    params: Registers,
    result: Registers,
    /// The scalars that it computes, with all calls written out.
    size: u64,
}

/// Where the blocks of a function go.
struct Layout {
    labels: Table<Block, Option<Label>>,
    /// The first line that is known from each block on.
    lines: Table<Block, Option<Line>>,
}

impl Unit<'_> {
    /// Decodes a function. Its callees must have been decoded, unless they call it too.
    pub(super) fn function(&mut self, func: Func, is_entry_point: bool) -> Result<Routine> {
        let mut function = Cow::Borrowed(&self.module.functions[func]);
        let tree = regions(&function, Dialect::SpirV)
            .unwrap_or_else(|_| structurize(&self.module.types, function.to_mut(), Dialect::SpirV));
        let mut blocks = Vec::new();
        list_blocks(&tree, &mut blocks);
        let operands = Table::filled(function.value_count(), None);
        Decoder { unit: self, function: &function, operands, locals: Vec::new(), called: 0 }
            .body(&blocks, is_entry_point)
    }
}

fn list_blocks(sequence: &[Region], blocks: &mut Vec<Block>) {
    for region in sequence {
        match region {
            Region::Code(block) => blocks.push(*block),
            Region::Edge { .. } => {}
            Region::If { arms, .. } => arms.iter().for_each(|arm| list_blocks(arm, blocks)),
            Region::Loop { body, continuing, .. } => {
                list_blocks(body, blocks);
                list_blocks(continuing, blocks);
            }
            Region::Switch { cases, .. } => {
                cases.iter().for_each(|case| list_blocks(&case.body, blocks));
            }
        }
    }
}

impl Decoder<'_, '_> {
    fn body(mut self, blocks: &[Block], is_entry_point: bool) -> Result<Routine> {
        let function = self.function;
        let spent = self.unit.scalars;
        let entry = Label::new(self.unit.program.starts.len());
        let layout = self.lay_out(blocks, entry);
        for &block in blocks {
            self.unit.line = layout.lines[block];
            for &param in &function.blocks[block].params {
                let registers = self.unit.registers(function[param].ty)?;
                self.operands[param] = Some(Operand::Registers(registers));
            }
        }
        let result = self.unit.registers(function.result)?;

        let first_step = self.unit.program.steps.len();
        for &block in blocks {
            self.unit.program.starts.push(self.unit.program.steps.len());
            if block == Block::ENTRY {
                self.emit(Step::Clear(Vec::new()));
            }
            let data = &function.blocks[block];
            self.unit.spend(1 + data.insts.len() as u64)?;
            for &inst in &data.insts {
                self.unit.line = line_of(self.function, inst).or(self.unit.line);
                self.instruction(inst)?;
            }
            let step = match &data.terminator {
                Terminator::Return(_) if is_entry_point => {
                    Step::Exit { is_early: Some(&block) != blocks.last() }
                }
                _ => self.terminator(block, &layout, &result)?,
            };
            self.emit(step);
        }
        // Only now is it known which variables the code uses.
        self.unit.program.steps[first_step] = Step::Clear(std::mem::take(&mut self.locals));

        let params = self.concatenate(function.params())?.into();
        Ok(Routine { entry, params, result, size: self.unit.scalars - spent + self.called })
    }

    fn lay_out(&self, blocks: &[Block], first: Label) -> Layout {
        let count = self.function.blocks.len();
        let mut layout =
            Layout { labels: Table::filled(count, None), lines: Table::filled(count, None) };
        let mut line = None;
        for (position, &block) in blocks.iter().enumerate().rev() {
            let insts = &self.function.blocks[block].insts;
            line = insts.iter().find_map(|&inst| line_of(self.function, inst)).or(line);
            layout.labels[block] = Some(Label::new(first.index() + position));
            layout.lines[block] = line;
        }
        layout
    }

    fn terminator(&mut self, block: Block, layout: &Layout, result: &[Register]) -> Result<Step> {
        let function = self.function;
        let mut edge = |edge| self.edge(block, edge, layout);
        Ok(match &function.blocks[block].terminator {
            Terminator::Jump(only) => Step::Jump(Box::new(edge(only)?)),
            Terminator::Branch(condition, [yes, no]) => {
                let edges = Box::new([edge(yes)?, edge(no)?]);
                Step::Branch(self.value(*condition)?[0], edges)
            }
            Terminator::Switch { selector, cases, edges } => {
                let edges = edges.iter().map(edge).collect::<Result<_>>()?;
                let mut cases: Vec<_> = cases.iter().copied().zip(0..).collect();
                order::sort_by_key(&mut cases, |case| case.0);
                Step::Switch(Box::new(Switch { selector: self.value(*selector)?[0], cases, edges }))
            }
            Terminator::Return(value) => {
                let value = self.concatenate(value.as_slice())?;
                self.copy(result, &value);
                Step::Return
            }
            Terminator::Exit(Intrinsic::Kill | Intrinsic::TerminateInvocation, _)
                if self.unit.program.is_fragment =>
            {
                self.emit(Step::Demote);
                Step::Exit { is_early: true }
            }
            Terminator::Exit(intrinsic, _) => {
                return Err(format!("the instruction `{}`", intrinsic.name()));
            }
            Terminator::Unreachable => Step::Exit { is_early: true },
        })
    }

    fn edge(&mut self, from: Block, edge: &raddle_ir::Edge, layout: &Layout) -> Result<Edge> {
        let params = self.concatenate(&self.function.blocks[edge.target].params)?;
        let args = self.concatenate(&edge.args)?;

        // The arguments are copied all at once, so one that is itself a parameter is first set aside.
        let overwritten: FxHashSet<Register> = params.iter().copied().collect();
        let (mut moves, mut last_moves) = (Vec::new(), Vec::new());
        for (param, mut arg) in params.into_iter().zip(args).filter(|(param, arg)| param != arg) {
            if overwritten.contains(&arg) {
                let spare = self.unit.register();
                moves.push((spare, arg));
                arg = spare;
            }
            last_moves.push((param, arg));
        }
        moves.append(&mut last_moves);

        let target = layout.labels[edge.target].expect("the tree has each reachable block");
        let is_back = Some(target) <= layout.labels[from];
        Ok(Edge { target, moves: moves.into(), is_back, line: layout.lines[edge.target] })
    }

    pub(super) fn call(&mut self, callee: Func, args: &[Value]) -> Result<Vec<Register>> {
        let routine = self.unit.routines.get(&callee).ok_or("a recursive call")?.clone();
        self.called += routine.size;
        if self.called > MAX_EXPANDED_SCALARS {
            return Err(format!(
                "calls that expand to more than {MAX_EXPANDED_SCALARS} operations"
            ));
        }
        let args = self.concatenate(args)?;
        self.copy(&routine.params, &args);
        self.emit(Step::Call(routine.entry));
        // The next call of the same function overwrites its result.
        let result: Vec<_> = routine.result.iter().map(|_| self.unit.register()).collect();
        self.copy(&result, &routine.result);
        Ok(result)
    }
}
