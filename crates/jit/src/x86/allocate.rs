//! Hands a function to `regalloc2`.
//!
//! Its three register classes stand for general registers (`Int`), vectors (`Vector`) and the mask
//! registers of AVX-512 (`Float`).

use regalloc2::{
    Algorithm, Block, InstRange, MachineEnv, Operand, Output, PReg, PRegSet, RegClass,
    RegallocOptions, VReg,
};

use super::inst::{Function, Inst};
use crate::Unsupported;

/// The unit of spill slots.
pub(super) const SLOT_BYTES: usize = 8;
/// The frame's address stays in `rbx`.
pub(super) const FRAME: usize = 3;
/// `r15` is set aside too, in a function that [pins](crate::lane::Op::Pin) an address.
pub(super) const PINNED: usize = 15;
const STACK_POINTER: usize = 4;
/// `rax` and `rdx`, which some instructions use without naming them.
pub(super) const ACCUMULATOR: usize = 0;
pub(super) const DATA: usize = 2;
/// `rdi`, which holds a function's first argument.
pub(super) const ARGUMENT: usize = 7;
/// `rbx`, `rbp` and `r12` to `r15`.
pub(super) const CALLEE_SAVED: [usize; 6] = [3, 5, 12, 13, 14, 15];
/// A function with more instructions gets the single-pass allocator, which makes slower code but takes
/// linear time. The limit is a choice.
const MAX_BACKTRACKED: usize = 20_000;

/// Assigns a register or a spill slot to every operand of `function`.
pub(super) fn allocate(function: &Function) -> Result<Output, Unsupported> {
    // List the constraints of each instruction.
    let mut operands = Vec::with_capacity(3 * function.insts.len());
    let mut ends = vec![0];
    for inst in &function.insts {
        let first = operands.len();
        match inst {
            Inst::Plain(_, args) => {
                args.iter().for_each(|arg| arg.constraints(&mut operands, first))
            }
            Inst::BranchIfBelow(pairs) => {
                pairs.iter().flatten().for_each(|arg| arg.constraints(&mut operands, first))
            }
            Inst::Call([callee, argument]) => operands.extend([
                Operand::reg_fixed_use(*callee, PReg::new(ACCUMULATOR, RegClass::Int)),
                Operand::reg_fixed_use(*argument, PReg::new(ARGUMENT, RegClass::Int)),
            ]),
            Inst::Yield { .. } | Inst::Jump(_) | Inst::Branch(_) | Inst::Return(_) => {}
        }
        ends.push(operands.len());
    }

    // Describe the registers. `k0` is left out, because it cannot mask an instruction.
    let is_reserved =
        |number| number == FRAME || number == STACK_POINTER || number == PINNED && function.pins;
    let general = (0..16).filter(|&number| !is_reserved(number));
    let environment = MachineEnv {
        preferred_regs_by_class: [
            registers(general.clone(), RegClass::Int),
            registers(1..8, RegClass::Float),
            registers(0..function.isa.vector_registers() as usize, RegClass::Vector),
        ],
        non_preferred_regs_by_class: [PRegSet::empty(); 3],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    };
    let mut clobbered =
        registers(general.filter(|number| !CALLEE_SAVED.contains(number)), RegClass::Int);
    environment.preferred_regs_by_class[1..].iter().for_each(|&class| clobbered.union_from(class));

    let mut all = clobbered;
    all.union_from(environment.preferred_regs_by_class[0]);

    let algorithm =
        if function.insts.len() > MAX_BACKTRACKED { Algorithm::Fastalloc } else { Algorithm::Ion };
    let options =
        RegallocOptions { verbose_log: false, validate_ssa: cfg!(debug_assertions), algorithm };
    regalloc2::run(&Problem { function, operands, ends, clobbered, all }, &environment, &options)
        .map_err(|error| {
            Unsupported(format!("a kernel that defeats the register allocator ({error})"))
        })
}

fn registers(numbers: impl Iterator<Item = usize>, class: RegClass) -> PRegSet {
    numbers.fold(PRegSet::empty(), |set, number| set.with(PReg::new(number, class)))
}

/// A function as `regalloc2` sees it.
struct Problem<'a> {
    function: &'a Function,
    operands: Vec<Operand>,
    /// The operands of instruction `i` are `operands[ends[i]..ends[i + 1]]`.
    ends: Vec<usize>,
    /// The registers that a call overwrites, and all that are handed out.
    clobbered: PRegSet,
    all: PRegSet,
}

impl regalloc2::Function for Problem<'_> {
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
            RegClass::Vector => self.function.isa.vector_bytes() as usize / SLOT_BYTES,
            RegClass::Int | RegClass::Float => 1,
        }
    }
}
