//! Hands a function to `regalloc2`.
//!
//! Its three register classes stand for general registers (`Int`), vectors (`Vector`) and mask
//! registers (`Float`).

use regalloc2::{
    Algorithm, Allocation, Block, InstRange, MachineEnv, Operand, Output, PReg, PRegSet, RegClass,
    RegallocOptions, VReg,
};

use super::function::{Function, Inst};
use crate::Unsupported;
use crate::frame::ALIGNMENT;

/// The unit of spill slots.
const SLOT_BYTES: usize = 8;
/// A function with more instructions gets the single-pass allocator, which makes slower code but takes
/// linear time. The limit is a choice.
const MAX_BACKTRACKED: usize = 20_000;

/// An instruction whose registers have yet to be assigned.
pub(super) trait Constrained {
    /// Appends what the allocator must provide. `out[first]` is the operand that it counts as 0.
    fn constraints(&self, out: &mut Vec<Operand>, first: usize);
}

/// The registers that the allocator may hand out, besides all vectors.
pub(super) struct Registers {
    pub(super) general: PRegSet,
    pub(super) masks: PRegSet,
    /// The general registers that a call leaves alone. It may overwrite all vectors and masks.
    pub(super) callee_saved: PRegSet,
    /// The general registers in which a call takes the function and its argument.
    pub(super) call: [usize; 2],
}

/// Assigns a register or a spill slot to every operand of `function`.
pub(super) fn allocate<I: Constrained>(
    function: &Function<I>,
    registers: &Registers,
) -> Result<Output, Unsupported> {
    // List the constraints of each instruction.
    let mut operands = Vec::with_capacity(3 * function.insts.len());
    let mut ends = vec![0];
    for inst in &function.insts {
        let first = operands.len();
        match inst {
            Inst::Plain(plain) => plain.constraints(&mut operands, first),
            Inst::BranchIfBelow(comparisons) => {
                comparisons.iter().for_each(|it| it.constraints(&mut operands, first))
            }
            Inst::Call(regs) => {
                operands.extend(regs.iter().zip(registers.call).map(|(&reg, number)| {
                    Operand::reg_fixed_use(reg, PReg::new(number, RegClass::Int))
                }))
            }
            Inst::Yield { .. } | Inst::Jump(_) | Inst::Branch(_) | Inst::Return(_) => {}
        }
        ends.push(operands.len());
    }

    // Describe the registers.
    let vectors = register_set(0..function.machine.vector_registers as usize, RegClass::Vector);
    let environment = MachineEnv {
        preferred_regs_by_class: [registers.general, registers.masks, vectors],
        non_preferred_regs_by_class: [PRegSet::empty(); 3],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    };
    let mut all = PRegSet::empty();
    environment.preferred_regs_by_class.iter().for_each(|&class| all.union_from(class));
    let mut clobbered = all;
    registers.callee_saved.into_iter().for_each(|reg| clobbered.remove(reg));

    let algorithm =
        if function.insts.len() > MAX_BACKTRACKED { Algorithm::Fastalloc } else { Algorithm::Ion };
    let options =
        RegallocOptions { verbose_log: false, validate_ssa: cfg!(debug_assertions), algorithm };
    regalloc2::run(&Problem { function, operands, ends, clobbered, all }, &environment, &options)
        .map_err(|error| {
            Unsupported(format!("a kernel that defeats the register allocator ({error})"))
        })
}

/// The bytes below the frame's address that the spill slots take.
pub(super) fn spill_bytes(allocation: &Output) -> usize {
    (allocation.num_spillslots * SLOT_BYTES).next_multiple_of(ALIGNMENT)
}

/// How many bytes above the lowest spill slot `place` lies. It must not be a register.
pub(super) fn spill_offset(place: Allocation) -> i32 {
    (place.as_stack().expect("an operand has a place").index() * SLOT_BYTES) as i32
}

/// The registers of `class` with these numbers.
pub(super) fn register_set(numbers: impl IntoIterator<Item = usize>, class: RegClass) -> PRegSet {
    numbers.into_iter().fold(PRegSet::empty(), |set, number| set.with(PReg::new(number, class)))
}

/// A function as `regalloc2` sees it.
struct Problem<'a, I> {
    function: &'a Function<I>,
    operands: Vec<Operand>,
    /// The operands of instruction `i` are `operands[ends[i]..ends[i + 1]]`.
    ends: Vec<usize>,
    /// The registers that a call overwrites, and all that are handed out.
    clobbered: PRegSet,
    all: PRegSet,
}

impl<I> regalloc2::Function for Problem<'_, I> {
    fn num_insts(&self) -> usize {
        self.function.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.function.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        self.function.blocks[block.index()].insts
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.function.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.function.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.function.blocks[block.index()].params
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.function.insts[inst.index()], Inst::Return(_))
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        matches!(
            self.function.insts[inst.index()],
            Inst::Jump(_) | Inst::Branch(_) | Inst::BranchIfBelow(_)
        )
    }

    fn branch_blockparams(&self, _: Block, inst: regalloc2::Inst, _: usize) -> &[VReg] {
        match &self.function.insts[inst.index()] {
            Inst::Jump(args) => args,
            _ => &[],
        }
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        &self.operands[self.ends[inst.index()]..self.ends[inst.index() + 1]]
    }

    fn inst_clobbers(&self, inst: regalloc2::Inst) -> PRegSet {
        match self.function.insts[inst.index()] {
            Inst::Call(_) => self.clobbered,
            Inst::Yield { .. } => self.all,
            _ => PRegSet::empty(),
        }
    }

    fn num_vregs(&self) -> usize {
        self.function.register_count
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        match class {
            RegClass::Vector => self.function.machine.vector_bytes as usize / SLOT_BYTES,
            RegClass::Int | RegClass::Float => 1,
        }
    }
}
