//! Chooses machine instructions for the lane IR.
//!
//! The program is walked backward, and an instruction is emitted only if a later one has asked for
//! its register. So one that was folded into its user, such as a comparison into a branch, gets no code.
//!
//! The most used vector constants are *resident*: they stay in the registers that are free. The rest are
//! read from the constant pool at each use.

mod atomics;
mod bitwise;
mod doubles;
mod masks;
mod scalars;
mod vectors;

use iced_x86::{Code, Register};
use raddle_ir::Block;
use raddle_ir::entity::{Entity, Table};
use raddle_ir::order::sort_by_key;
use regalloc2::{InstRange, RegClass, VReg};
use rustc_hash::FxHashMap;

use super::Isa;
use super::allocate::{FRAME, PINNED};
use super::codes::{self, Pair};
use super::inst::{Arg, Base, BlockData, Function, Inst, Width};
use crate::lane::{self, Address, Class, Exit, Op, Program, Reg};

/// Vector registers that are kept free of constants, for temporaries. This is an estimate.
const SPARE_REGISTERS: u32 = 2;

/// Selects instructions for `program`, whose varying values need about `pressure` vector registers.
pub(super) fn select(mut program: Program, isa: Isa, pressure: u32) -> Function {
    let constants = std::mem::take(&mut program.constants);
    let program = &program;
    let count = program.insts.len();
    let uses = use_counts(program);
    let mut selector = Selector {
        program,
        isa,
        full: Width::vector(isa.vector_bytes()),
        is_resident: residents(
            program,
            &uses,
            isa.vector_registers().saturating_sub(pressure + SPARE_REGISTERS),
        ),
        uses,
        is_needed: Table::filled(count, false),
        register_count: count,
        constants,
        splats: FxHashMap::default(),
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
                selector.instruction(reg, &program.insts[reg]);
                reversed.extend(selector.out.drain(..).rev());
            }
        }
        lengths.push(reversed.len() - start);
    }
    reversed.reverse();
    let blocks = selector.blocks(lengths.into_iter().rev());
    Function {
        isa,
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
fn residents(program: &Program, uses: &Table<Reg, u32>, free: u32) -> Table<Reg, bool> {
    let is_hoisted = |inst: &lane::Inst| program.layout[..2].contains(&inst.block);
    let mut weights = Table::filled(program.insts.len(), 0_u32);
    let is_hot = |inst: &lane::Inst| !is_hoisted(inst) && !program.blocks[inst.block].is_cold;
    for (_, inst) in program.insts.iter().filter(|&(reg, inst)| is_hot(inst) && uses[reg] > 0) {
        inst.args.iter().for_each(|&arg| weights[arg] += 1);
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

struct Selector<'a> {
    program: &'a Program,
    isa: Isa,
    /// The width of a whole vector.
    full: Width,
    uses: Table<Reg, u32>,
    is_resident: Table<Reg, bool>,
    /// Whether an instruction that comes later has asked for the register.
    is_needed: Table<Reg, bool>,
    register_count: usize,
    constants: Vec<Vec<u8>>,
    splats: FxHashMap<i32, u32>,
    block: Block,
    /// The machine instructions for the current instruction of the lane IR, in order.
    out: Vec<Inst>,
}

impl<'a> Selector<'a> {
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
                insts: InstRange::new(
                    regalloc2::Inst::new(start),
                    regalloc2::Inst::new(start + length),
                ),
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
                    let compared = |pair: &[Reg]| {
                        let first = Arg::Use(self.register(pair[0]), Width::Dword);
                        let constant = self.program.int(pair[1]).map(Arg::Imm32);
                        [
                            first,
                            constant.unwrap_or_else(|| {
                                Arg::UseAnywhere(self.register(pair[1]), Width::Dword)
                            }),
                        ]
                    };
                    Inst::BranchIfBelow(args.chunks(2).map(compared).collect())
                }
                _ => Inst::Branch(self.test(*condition)),
            },
            Exit::Return(code) => Inst::Return(*code),
        };
        self.out.push(inst);
    }

    /// Asks for the argument of a jump. A constant mask is made on the spot, since mask registers are too
    /// few to keep one live.
    fn edge_argument(&mut self, arg: Reg) -> VReg {
        let inst = &self.program.insts[arg];
        if inst.op == Op::Broadcast && self.program.int(inst.args[0]).is_some() {
            let copy = self.temporary(inst.class);
            self.mask(copy, inst);
            return copy;
        }
        self.register(arg)
    }

    fn instruction(&mut self, reg: Reg, inst: &lane::Inst) {
        let result = self.name(reg);
        match (inst.op, inst.class) {
            (Op::Call, _) => {
                let call = Inst::Call([self.register(inst.args[0]), self.register(inst.args[1])]);
                self.out.push(call);
            }
            (Op::Pin, _) => {
                let address = Arg::UseAnywhere(self.register(inst.args[0]), Width::Qword);
                self.emit(
                    Code::Mov_r64_rm64,
                    &[Arg::Fixed(Register::RAX + PINNED as u32), address],
                );
            }
            (Op::Yield { resume, next }, _) => self.out.push(Inst::Yield { resume, next }),
            (Op::Store(bytes, address), _) => self.store(bytes, address, &inst.args),
            (Op::StoreMasked(address), _) => self.store_masked(address, &inst.args),
            (Op::Scatter { scale }, _) => {
                let [indices, mask] = [1, 3].map(|position| self.register(inst.args[position]));
                let index = Some((indices, self.full, scale));
                let place = Arg::Memory { base: self.base(inst.args[0]), index, offset: 0 };
                let operands = [
                    place,
                    self.first(inst.args[2]),
                    Arg::MaskConsumed(self.temporary(Class::Mask), mask),
                ];
                self.emit(Code::EVEX_Vpscatterdd_vm32z_k1_zmm, &operands);
            }
            (Op::StoreGroup(0, address), _) => self.store(16, address, &inst.args),
            (Op::StoreGroup(group, address), _) => {
                let value = self.first(inst.args[address.operands()]);
                let place = self.memory(address, &inst.args);
                self.pair(codes::EXTRACT_GROUP, &[place, value, Arg::Imm8(group)]);
            }
            (Op::StoreNonTemporal(bytes, address), _) => {
                let value = Arg::Use(self.register(inst.args[2]), Width::vector(bytes.into()));
                let place = self.memory(address, &inst.args);
                self.pair(codes::store_non_temporal(bytes), &[place, value]);
            }
            (Op::Prefetch(address), _) => {
                let place = self.memory(address, &inst.args);
                self.emit(Code::Prefetcht0_m8, &[place]);
            }
            (op, Class::Scalar) if op.has_effect() => self.atomic(result, inst),
            (_, Class::Scalar) => self.scalar(result, inst),
            (_, Class::Vector) => self.vector(result, inst),
            (_, Class::Mask) => self.mask(result, inst),
        }
    }

    fn store(&mut self, bytes: u8, address: Address, args: &[Reg]) {
        let place = self.memory(address, args);
        let value = args[args.len() - 1];
        let (code, width) = match (self.program.insts[value].class, bytes) {
            (Class::Scalar, 1) => (Code::Mov_rm8_r8, Width::Byte),
            (Class::Scalar, 2) => (Code::Mov_rm16_r16, Width::Word),
            (Class::Scalar, _) => (Code::Mov_rm32_r32, Width::Dword),
            _ => (self.code(codes::store(bytes)), Width::vector(bytes.into())),
        };
        let value = Arg::Use(self.register(value), width);
        self.emit(code, &[place, value]);
    }

    fn store_masked(&mut self, address: Address, args: &[Reg]) {
        let place = self.memory(address, args);
        let value = self.first(args[address.operands()]);
        let mask = self.register(args[address.operands() + 1]);
        if self.isa.has_mask_registers() {
            self.emit(Code::EVEX_Vmovups_zmmm512_k1z_zmm, &[place, value, Arg::Masked(mask)]);
        } else {
            self.emit(
                Code::VEX_Vmaskmovps_m256_ymm_ymm,
                &[place, Arg::Use(mask, self.full), value],
            );
        }
    }

    fn emit(&mut self, code: Code, args: &[Arg]) {
        self.out.push(Inst::Plain(code, args.into()));
    }

    fn code(&self, pair: Pair) -> Code {
        pair[self.isa.index()]
    }

    fn register_class(&self, class: Class) -> RegClass {
        match class {
            Class::Scalar => RegClass::Int,
            Class::Mask if self.isa.has_mask_registers() => RegClass::Float,
            Class::Mask | Class::Vector => RegClass::Vector,
        }
    }

    /// The virtual register of `reg`. Unlike [`Self::register`], this does not ask for its instruction.
    fn name(&self, reg: Reg) -> VReg {
        VReg::new(reg.index(), self.register_class(self.program.insts[reg].class))
    }

    fn temporary(&mut self, class: Class) -> VReg {
        self.register_count += 1;
        VReg::new(self.register_count - 1, self.register_class(class))
    }

    /// Asks for `reg` in a register. A constant that is not resident is loaded into a temporary here.
    fn register(&mut self, reg: Reg) -> VReg {
        let inst = &self.program.insts[reg];
        if matches!(inst.op, Op::Int(_)) || self.pooled(reg).is_some() {
            let copy = self.temporary(inst.class);
            if inst.class == Class::Scalar {
                self.scalar(copy, inst)
            } else {
                self.vector(copy, inst)
            }
            return copy;
        }
        self.is_needed[reg] = true;
        self.name(reg)
    }

    /// The memory operand for `reg`, if it is a constant that is read from the pool.
    fn pooled(&self, reg: Reg) -> Option<Arg> {
        let inst = &self.program.insts[reg];
        match inst.op {
            // One that is not hoisted was put where it is to be loaded there.
            Op::Constant(index) if !self.is_resident[reg] && inst.block == Block::ENTRY => {
                Some(Arg::Constant(index))
            }
            _ => None,
        }
    }

    /// Asks for a whole vector in a register.
    fn first(&mut self, reg: Reg) -> Arg {
        Arg::Use(self.register(reg), self.full)
    }

    /// Asks for a whole vector as a last operand, which may be in memory.
    fn last(&mut self, reg: Reg) -> Arg {
        self.pooled(reg).unwrap_or_else(|| Arg::UseAnywhere(self.register(reg), self.full))
    }

    /// A constant with these 32 bits in every lane.
    fn splat(&mut self, bits: i32) -> Arg {
        Arg::Constant(*self.splats.entry(bits).or_insert_with(|| {
            self.constants.push(bits.to_le_bytes().repeat(self.isa.vector_bytes() as usize / 4));
            self.constants.len() as u32 - 1
        }))
    }

    /// The instruction of `reg`, if it can be merged into its only user.
    fn foldable(&self, reg: Reg) -> Option<&'a lane::Inst> {
        let inst = &self.program.insts[reg];
        (self.uses[reg] == 1 && inst.block == self.block).then_some(inst)
    }

    /// Asks for the base of an address.
    fn base(&mut self, reg: Reg) -> Base {
        match self.program.insts[reg].op {
            Op::Frame => Base::Reserved(FRAME),
            Op::Pinned => Base::Reserved(PINNED),
            _ => Base::Virtual(self.register(reg)),
        }
    }

    fn memory(&mut self, address: Address, args: &[Reg]) -> Arg {
        let index = address.scale.map(|scale| (self.register(args[1]), Width::Qword, scale));
        Arg::Memory { base: self.base(args[0]), index, offset: address.offset }
    }
}
