//! Lays out the blocks of an allocated function, and has an architecture's assembler encode them.

use raddle_ir::Alu;
use regalloc2::{Allocation, Edit, Output, ProgPoint, RegClass};

use super::function::{Condition, Function, Inst};

/// The places of an instruction's operands, in the order of its constraints.
pub(super) struct Places<'a>(std::slice::Iter<'a, Allocation>);

impl Places<'_> {
    /// The register or the spill slot of the next operand.
    pub(super) fn take(&mut self) -> Allocation {
        *self.0.next().expect("each constraint has an allocation")
    }

    /// The number of the next operand's register.
    pub(super) fn register(&mut self) -> usize {
        self.take().as_reg().expect("a register was asked for").hw_enc()
    }
}

/// Encodes the instructions of one architecture, one after another.
pub(super) trait Assemble<I> {
    /// The position of the next instruction, at which a jump may then arrive.
    fn label(&mut self) -> usize;
    fn plain(&mut self, inst: &I, places: &mut Places<'_>);
    /// Emits one of the allocator's moves, spills or reloads, which must leave the flags alone.
    fn copy(&mut self, class: RegClass, from: Allocation, to: Allocation);
    fn call(&mut self);
    /// Records in the frame where to go on, and goes on where the next frame says.
    fn switch_frames(&mut self, resume: i32, next: i32);
    /// Emits a jump whose target is left open.
    fn jump(&mut self, condition: Option<Condition>);
    fn epilogue(&mut self, status: u32);
}

/// A jump that has yet to be patched.
pub(super) struct Jump {
    /// The position after it.
    pub(super) end: usize,
    pub(super) target: usize,
}

/// Emits each block that does more than jump, with the allocator's moves between its instructions.
/// Cold blocks come last.
pub(super) fn emit_blocks<I>(
    function: &Function<I>,
    allocation: &Output,
    assembler: &mut impl Assemble<I>,
) -> Vec<Jump> {
    let destinations = destinations(function, allocation);
    let (cold, mut kept): (Vec<usize>, Vec<usize>) = (0..function.blocks.len())
        .filter(|&block| destinations[block] == block)
        .partition(|&block| function.blocks[block].is_cold);
    kept.extend(cold);

    let mut starts = vec![0; function.blocks.len()];
    let mut jumps = Vec::new();
    for (position, &block) in kept.iter().enumerate() {
        let data = &function.blocks[block];
        let next = kept.get(position + 1).copied();
        let target = |index: usize| destinations[data.successors[index].index()];
        let mut jump =
            |assembler: &mut dyn Assemble<I>, condition: Option<Condition>, to: usize| {
                if condition.is_some() || Some(to) != next {
                    assembler.jump(condition);
                    jumps.push((assembler.label(), to));
                }
            };
        let earlier =
            allocation.edits.partition_point(|(point, _)| point.inst() < data.insts.first());
        let mut edits = allocation.edits[earlier..].iter().peekable();
        starts[block] = assembler.label();
        for inst in data.insts.iter() {
            while let Some(&(_, Edit::Move { from, to })) =
                edits.next_if(|(point, _)| *point <= ProgPoint::before(inst))
            {
                let register = from.as_reg().or(to.as_reg()).expect("no move is between two slots");
                assembler.copy(register.class(), from, to);
            }
            let places = &mut Places(allocation.inst_allocs(inst).iter());
            match &function.insts[inst.index()] {
                Inst::Plain(plain) => assembler.plain(plain, places),
                Inst::Call(_) => assembler.call(),
                &Inst::Yield { resume, next } => assembler.switch_frames(resume, next),
                Inst::Jump(_) => jump(assembler, None, target(0)),
                &Inst::Branch(condition) if Some(target(0)) == next => {
                    if target(1) != target(0) {
                        jump(assembler, Some(!condition), target(1));
                    }
                }
                &Inst::Branch(condition) => {
                    jump(assembler, Some(condition), target(0));
                    jump(assembler, None, target(1));
                }
                Inst::BranchIfBelow(comparisons) => {
                    for comparison in comparisons {
                        assembler.plain(comparison, places);
                        jump(assembler, Some(Condition(Alu::UGe)), target(1));
                    }
                    jump(assembler, None, target(0));
                }
                &Inst::Return(status) => assembler.epilogue(status),
            }
        }
    }
    jumps.into_iter().map(|(end, block)| Jump { end, target: starts[block] }).collect()
}

/// Jump threading: for each block, the one that a jump to it should go to. That is the block itself,
/// unless it does nothing but jump.
fn destinations<I>(function: &Function<I>, allocation: &Output) -> Vec<usize> {
    let mut has_moves = vec![false; function.insts.len()];
    allocation.edits.iter().for_each(|(point, _)| has_moves[point.inst().index()] = true);
    let skips = |block: usize| {
        let data = &function.blocks[block];
        let is_empty = block > 0 && data.insts.len() == 1 && !has_moves[data.insts.first().index()];
        match data.successors[..] {
            [target] if is_empty => Some(target.index()),
            _ => None,
        }
    };
    let mut destinations: Vec<usize> = (0..function.blocks.len()).collect();
    for block in (0..function.blocks.len()).rev() {
        match skips(block) {
            Some(target) if target > block => destinations[block] = destinations[target],
            Some(target) if skips(target).is_none() => destinations[block] = target,
            _ => {}
        }
    }
    destinations
}
