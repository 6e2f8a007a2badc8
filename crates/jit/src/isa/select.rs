//! Chooses machine instructions for the lane IR, as far as all architectures do it alike.
//!
//! The program is walked backward, and an instruction is emitted only if a later one has asked for
//! its register. So one that was folded into its user, such as a comparison into a branch, gets no code.
//!
//! The most used vector constants are *resident*: they stay in the registers that are free. The rest are
//! *pooled*, and are read from the constant pool where they are used.

use raddle_ir::entity::{Entity, Table};
use raddle_ir::order::sort_by_key;
use raddle_ir::{Alu, Block};
use regalloc2::{RegClass, VReg};
use rustc_hash::FxHashMap;

use super::function::{Base, BlockData, Condition, Function, Inst, inst_range};
use crate::lane::{self, Class, Exit, Op, Program, Reg};
use crate::machine::Machine;

/// Vector registers that are kept free of constants, for temporaries. This is an estimate.
const SPARE_REGISTERS: u32 = 2;

/// An architecture's part in selection, and the state that it keeps for that.
pub(super) trait Backend: Default {
    type Inst;
    /// The registers for the addresses of [`Op::Frame`] and [`Op::Pinned`].
    const FRAME: usize;
    const PINNED: usize;

    /// What it saves if the constant at `position` among the operands of `user` is resident.
    fn residence_gain(user: &lane::Inst, position: usize) -> u32;

    /// Emits the instruction `reg`, and has it define `result` if it gives one.
    fn instruction(selector: &mut Selector<'_, Self>, result: VReg, reg: Reg);

    /// A register with a scalar constant or a pooled one, which is loaded here or shortly before.
    fn constant(selector: &mut Selector<'_, Self>, reg: Reg) -> VReg;

    /// The instruction that sets the flags from two integers.
    fn compare_integers(selector: &mut Selector<'_, Self>, a: Reg, b: Reg) -> Self::Inst;

    /// Sets the flags from the first lanes of two vectors. Returns the condition for `greater > less`,
    /// which is false for a NaN, or for `>=` with `or_equal`.
    fn compare_floats(
        selector: &mut Selector<'_, Self>,
        operands: [Reg; 2],
        or_equal: bool,
    ) -> Condition;

    /// Sets the flags so that "not equal" means that a lane is set in the masks of an [`Op::Any`].
    fn test_masks(selector: &mut Selector<'_, Self>, any: &lane::Inst);

    /// Sets the flags so that "not equal" means that a scalar is not 0.
    fn test_scalar(selector: &mut Selector<'_, Self>, scalar: VReg);
}

/// Selects instructions for `program`, whose varying values need about `pressure` vector registers.
pub(super) fn select<B: Backend>(
    program: &Program,
    machine: Machine,
    pressure: u32,
) -> Function<B::Inst> {
    let count = program.insts.len();
    let uses = use_counts(program);
    let free = machine.vector_registers.saturating_sub(pressure + SPARE_REGISTERS);
    let mut selector = Selector {
        program,
        machine,
        backend: B::default(),
        is_resident: residents::<B>(program, &uses, free),
        uses,
        is_needed: Table::filled(count, false),
        register_count: count,
        constants: program.constants.clone(),
        added: FxHashMap::default(),
        block: Block::ENTRY,
        out: Vec::new(),
    };

    // Walk the program backward, and reverse the code at the end.
    let mut reversed = Vec::with_capacity(2 * count);
    let mut lengths = Vec::new();
    for &block in program.layout.iter().rev() {
        let start = reversed.len();
        selector.block = block;
        selector.exit(&program.blocks[block].exit);
        reversed.extend(selector.out.drain(..).rev());
        for &reg in program.blocks[block].insts.iter().rev() {
            if selector.is_needed[reg] || program.insts[reg].op.has_effect() {
                selector.instruction(reg);
                reversed.extend(selector.out.drain(..).rev());
            }
        }
        lengths.push(reversed.len() - start);
    }
    reversed.reverse();
    let blocks = selector.blocks(lengths.into_iter().rev());
    Function {
        machine,
        blocks,
        insts: reversed,
        register_count: selector.register_count,
        pins: program.insts.values().any(|inst| inst.op == Op::Pin),
        constants: selector.constants,
    }
}

/// How often each value is used by instructions that are not dead.
fn use_counts(program: &Program) -> Table<Reg, u32> {
    let mut uses = Table::filled(program.insts.len(), 0);
    for data in program.layout.iter().rev().map(|&block| &program.blocks[block]) {
        match &data.exit {
            Exit::Jump(_, args) => args.iter().for_each(|&arg| uses[arg] += 1),
            Exit::Branch(condition, _) => uses[*condition] += 1,
            Exit::Return(_) => {}
        }
        for &reg in data.insts.iter().rev() {
            if uses[reg] > 0 || program.insts[reg].op.has_effect() {
                program.insts[reg].args.iter().for_each(|&arg| uses[arg] += 1);
            }
        }
    }
    uses
}

/// Picks the resident constants. They get what other hoisted vectors leave of the `free` registers.
fn residents<B: Backend>(program: &Program, uses: &Table<Reg, u32>, free: u32) -> Table<Reg, bool> {
    let is_hoisted = |inst: &lane::Inst| program.layout[..2].contains(&inst.block);
    let mut weights = Table::filled(program.insts.len(), 0_u32);
    let is_hot = |inst: &lane::Inst| !is_hoisted(inst) && !program.blocks[inst.block].is_cold;
    for (_, inst) in program.insts.iter().filter(|&(reg, inst)| is_hot(inst) && uses[reg] > 0) {
        for (position, &arg) in inst.args.iter().enumerate() {
            let is_constant = matches!(program.insts[arg].op, Op::Constant(_));
            weights[arg] += if is_constant { B::residence_gain(inst, position) } else { 1 };
        }
    }
    let invariants = program
        .insts
        .iter()
        .filter(|&(reg, inst)| weights[reg] > 0 && is_hoisted(inst) && inst.class == Class::Vector);
    let (mut constants, others): (Vec<_>, Vec<_>) =
        invariants.partition(|(_, inst)| matches!(inst.op, Op::Constant(_)));
    sort_by_key(&mut constants, |&(reg, _)| std::cmp::Reverse(weights[reg]));
    let mut is_resident = Table::filled(program.insts.len(), false);
    constants
        .iter()
        .take((free as usize).saturating_sub(others.len()))
        .for_each(|&(reg, _)| is_resident[reg] = true);
    is_resident
}

pub(super) struct Selector<'a, B: Backend> {
    pub(super) program: &'a Program,
    pub(super) machine: Machine,
    pub(super) backend: B,
    pub(super) uses: Table<Reg, u32>,
    /// The program's constants, and after them those that selection has added.
    pub(super) constants: Vec<Vec<u8>>,
    pub(super) block: Block,
    /// Whether an instruction that comes later has asked for the register.
    pub(super) is_needed: Table<Reg, bool>,
    is_resident: Table<Reg, bool>,
    register_count: usize,
    added: FxHashMap<Vec<u8>, u32>,
    /// The machine instructions for the current instruction of the lane IR, in order.
    out: Vec<Inst<B::Inst>>,
}

impl<'a, B: Backend> Selector<'a, B> {
    /// Builds the control flow graph for the allocator, given the number of instructions in each block.
    fn blocks(&self, lengths: impl Iterator<Item = usize>) -> Vec<BlockData> {
        let mut positions = Table::filled(self.program.blocks.len(), regalloc2::Block::invalid());
        for (position, &block) in self.program.layout.iter().enumerate() {
            positions[block] = regalloc2::Block::new(position);
        }
        let mut blocks = Vec::new();
        let mut start = 0;
        for (data, length) in
            self.program.layout.iter().map(|&block| &self.program.blocks[block]).zip(lengths)
        {
            blocks.push(BlockData {
                params: data.params.iter().map(|&param| self.name(param)).collect(),
                insts: inst_range(start, start + length),
                successors: data.exit.targets().iter().map(|&block| positions[block]).collect(),
                predecessors: smallvec::SmallVec::new(),
                is_cold: data.is_cold,
            });
            start += length;
        }
        for position in 0..blocks.len() {
            for successor in blocks[position].successors.clone() {
                blocks[successor.index()].predecessors.push(regalloc2::Block::new(position));
            }
        }
        blocks
    }

    fn exit(&mut self, exit: &Exit) {
        let inst = match exit {
            Exit::Jump(_, args) => {
                Inst::Jump(args.iter().map(|&arg| self.edge_argument(arg)).collect())
            }
            Exit::Branch(condition, _) => match &self.program.insts[*condition] {
                lane::Inst { op: Op::AllBelow, args, .. } => {
                    let compare = |pair: &[Reg]| B::compare_integers(self, pair[0], pair[1]);
                    Inst::BranchIfBelow(args.chunks(2).map(compare).collect())
                }
                _ => Inst::Branch(self.test(*condition)),
            },
            Exit::Return(code) => Inst::Return(*code),
        };
        self.out.push(inst);
    }

    /// Asks for the argument of a jump. A constant mask is made on the spot, which is cheaper than keeping
    /// one live.
    fn edge_argument(&mut self, arg: Reg) -> VReg {
        let inst = &self.program.insts[arg];
        if inst.op == Op::Broadcast && self.program.int(inst.args[0]).is_some() {
            let copy = self.temporary(inst.class);
            B::instruction(self, copy, arg);
            return copy;
        }
        self.register(arg)
    }

    fn instruction(&mut self, reg: Reg) {
        let inst = &self.program.insts[reg];
        match inst.op {
            Op::Call => {
                let call = Inst::Call([self.register(inst.args[0]), self.register(inst.args[1])]);
                self.out.push(call);
            }
            Op::Yield { resume, next } => self.out.push(Inst::Yield { resume, next }),
            _ => B::instruction(self, self.name(reg), reg),
        }
    }

    /// Sets the flags from a truth value, and returns the condition that means true. The allocator's
    /// moves do not change the flags, so they may come between this and its user.
    pub(super) fn test(&mut self, truth: Reg) -> Condition {
        match self.foldable(truth).map(|inst| (inst.op, inst)) {
            Some((Op::Any, inst)) => self.compare(inst),
            Some((Op::Alu(alu), inst)) if alu.is_comparison() => self.compare(inst),
            _ => {
                let truth = self.register(truth);
                B::test_scalar(self, truth);
                Condition(Alu::INe)
            }
        }
    }

    /// Emits a comparison or an [`Op::Any`] into the flags, and returns the condition that means true.
    pub(super) fn compare(&mut self, inst: &lane::Inst) -> Condition {
        match (inst.op, &inst.args[..]) {
            (Op::Alu(alu @ (Alu::FGt | Alu::FGe)), &[a, b])
            | (Op::Alu(alu @ (Alu::FLt | Alu::FLe)), &[b, a]) => {
                B::compare_floats(self, [a, b], matches!(alu, Alu::FGe | Alu::FLe))
            }
            (Op::Alu(alu), &[a, b]) => {
                let comparison = B::compare_integers(self, a, b);
                self.push(comparison);
                Condition(alu)
            }
            _ => {
                B::test_masks(self, inst);
                Condition(Alu::INe)
            }
        }
    }

    pub(super) fn push(&mut self, inst: B::Inst) {
        self.out.push(Inst::Plain(inst));
    }

    fn register_class(&self, class: Class) -> RegClass {
        match class {
            Class::Scalar => RegClass::Int,
            Class::Mask if self.machine.has_mask_registers => RegClass::Float,
            Class::Mask | Class::Vector => RegClass::Vector,
        }
    }

    /// The virtual register of `reg`. Unlike [`Self::register`], this does not ask for its instruction.
    fn name(&self, reg: Reg) -> VReg {
        VReg::new(reg.index(), self.register_class(self.program.insts[reg].class))
    }

    pub(super) fn temporary(&mut self, class: Class) -> VReg {
        self.register_count += 1;
        VReg::new(self.register_count - 1, self.register_class(class))
    }

    /// Asks for `reg` in a register. A constant that is not resident is loaded into a temporary.
    pub(super) fn register(&mut self, reg: Reg) -> VReg {
        if self.program.int(reg).is_some() || self.pooled(reg).is_some() {
            return B::constant(self, reg);
        }
        self.is_needed[reg] = true;
        self.name(reg)
    }

    /// The position of `reg` among the constants, if it is pooled.
    pub(super) fn pooled(&self, reg: Reg) -> Option<u32> {
        let inst = &self.program.insts[reg];
        match inst.op {
            // One that is not hoisted was put where it is to be loaded there.
            Op::Constant(index) if !self.is_resident[reg] && inst.block == Block::ENTRY => {
                Some(index)
            }
            _ => None,
        }
    }

    /// The position of a constant that selection needs.
    pub(super) fn add_constant(&mut self, bytes: Vec<u8>) -> u32 {
        *self.added.entry(bytes).or_insert_with_key(|bytes| {
            self.constants.push(bytes.clone());
            self.constants.len() as u32 - 1
        })
    }

    /// The same for one with these 32 bits in every lane.
    pub(super) fn splat_constant(&mut self, bits: i32) -> u32 {
        self.add_constant(bits.to_le_bytes().repeat(self.machine.lanes() as usize))
    }

    /// Whether the current instruction can overwrite the register of `reg` without a copy.
    pub(super) fn is_free(&self, reg: Reg) -> bool {
        self.pooled(reg).is_some()
            || !self.is_needed[reg] && self.program.insts[reg].block == self.block
    }

    /// The instruction of `reg`, if it can be merged into its only user.
    pub(super) fn foldable(&self, reg: Reg) -> Option<&'a lane::Inst> {
        let inst = &self.program.insts[reg];
        (self.uses[reg] == 1 && inst.block == self.block).then_some(inst)
    }

    /// The operand of `reg` and true if that is the unary operation `alu`, and otherwise itself and false.
    pub(super) fn without(&self, alu: Alu, reg: Reg) -> (Reg, bool) {
        let inst = &self.program.insts[reg];
        if inst.op == Op::Alu(alu) { (inst.args[0], true) } else { (reg, false) }
    }

    /// Asks for the base of an address.
    pub(super) fn base(&mut self, reg: Reg) -> Base {
        match self.program.insts[reg].op {
            Op::Frame => Base::Reserved(B::FRAME),
            Op::Pinned => Base::Reserved(B::PINNED),
            _ => Base::Virtual(self.register(reg)),
        }
    }
}
