//! A function of machine instructions over virtual registers, as selection hands it to the allocator.
//!
//! Control flow has one form on all architectures. `I` is the type of all other instructions.

use raddle_ir::Alu;
use regalloc2::{Block, InstRange, VReg};
use smallvec::SmallVec;

use crate::machine::Machine;

/// A test of the flags, named by the comparison of integers that it would find true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Condition(pub(super) Alu);

impl Condition {
    /// The condition under which a comparison holds, or a minimum or maximum takes its first operand.
    pub(super) fn of(alu: Alu) -> Self {
        Self(match alu {
            Alu::SMin => Alu::SLt,
            Alu::SMax => Alu::SGt,
            Alu::UMin => Alu::ULt,
            Alu::UMax => Alu::UGt,
            comparison => comparison,
        })
    }
}

impl std::ops::Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.negated().expect("an integer comparison has an opposite"))
    }
}

/// The base of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Base {
    /// The general register with this number, which the allocator does not hand out.
    Reserved(usize),
    Virtual(VReg),
}

impl Base {
    pub(super) fn allocated(self) -> Option<VReg> {
        if let Self::Virtual(reg) = self { Some(reg) } else { None }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Inst<I> {
    Plain(I),
    /// Calls a function with one argument.
    Call([VReg; 2]),
    /// See [`Op::Yield`](crate::lane::Op::Yield). Only the reserved registers keep their values.
    Yield {
        resume: i32,
        next: i32,
    },
    /// Goes to the block's one successor with these arguments.
    Jump(Vec<VReg>),
    /// Goes to the block's first successor if the flags say so, else to its second.
    Branch(Condition),
    /// Goes to the first successor if each of these comparisons finds "below", else to the second.
    BranchIfBelow(Vec<I>),
    Return(u32),
}

pub(super) struct BlockData {
    pub(super) params: Vec<VReg>,
    pub(super) insts: InstRange,
    pub(super) successors: SmallVec<[Block; 2]>,
    pub(super) predecessors: SmallVec<[Block; 2]>,
    pub(super) is_cold: bool,
}

/// A function whose blocks are in the order of the code.
pub(super) struct Function<I> {
    pub(super) machine: Machine,
    pub(super) blocks: Vec<BlockData>,
    pub(super) insts: Vec<Inst<I>>,
    pub(super) register_count: usize,
    /// Whether it keeps an address in the pinned register.
    pub(super) pins: bool,
    pub(super) constants: Vec<Vec<u8>>,
}

impl<I> Function<I> {
    /// The instructions other than control flow, in the order of the code.
    pub(super) fn plain_insts(&self) -> impl Iterator<Item = &I> {
        self.insts
            .iter()
            .filter_map(|inst| if let Inst::Plain(it) = inst { Some(it) } else { None })
    }

    /// Removes those of them that `keep` refuses. It is asked in the order of the code.
    pub(super) fn retain(&mut self, mut keep: impl FnMut(&I) -> bool) {
        let mut all = std::mem::take(&mut self.insts).into_iter();
        for data in &mut self.blocks {
            let start = self.insts.len();
            let own = all.by_ref().take(data.insts.len());
            self.insts.extend(own.filter(|inst| !matches!(inst, Inst::Plain(it) if !keep(it))));
            data.insts = inst_range(start, self.insts.len());
        }
    }
}

pub(super) fn inst_range(start: usize, end: usize) -> InstRange {
    InstRange::new(regalloc2::Inst::new(start), regalloc2::Inst::new(end))
}
