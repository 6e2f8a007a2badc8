//! Chooses x86 instructions. This file has those without a result, and the forms of operands.

mod atomics;
mod bitwise;
mod doubles;
mod masks;
mod scalars;
mod vectors;

use iced_x86::{Code, Register};
use raddle_ir::Alu;
use regalloc2::VReg;

use super::codes::{self, Pair};
use super::inst::{Arg, Inst, Width};
use super::registers::{FRAME, PINNED};
use crate::isa::function::{Base, Condition};
use crate::isa::select::{self, Backend};
use crate::lane::{self, Address, Class, Op, Reg};

#[derive(Default)]
pub(super) struct X86;

type Selector<'a> = select::Selector<'a, X86>;

impl Backend for X86 {
    type Inst = Inst;
    const FRAME: usize = FRAME;
    const PINNED: usize = PINNED;

    fn residence_gain(_: &lane::Inst, _: usize) -> u32 {
        1
    }

    fn instruction(selector: &mut Selector<'_>, result: VReg, reg: Reg) {
        selector.any_instruction(result, &selector.program.insts[reg]);
    }

    fn constant(selector: &mut Selector<'_>, reg: Reg) -> VReg {
        let copy = selector.temporary(selector.program.insts[reg].class);
        Self::instruction(selector, copy, reg);
        copy
    }

    fn compare_integers(selector: &mut Selector<'_>, a: Reg, b: Reg) -> Inst {
        let first = Arg::Use(selector.register(a), Width::Dword);
        selector.with_operand([Code::Cmp_r32_rm32, Code::Cmp_rm32_imm32], first, b)
    }

    fn compare_floats(
        selector: &mut Selector<'_>,
        [greater, less]: [Reg; 2],
        or_equal: bool,
    ) -> Condition {
        let greater = Arg::Use(selector.register(greater), Width::Xmm);
        let less = selector.anywhere(less, Width::Xmm);
        selector.pair(codes::COMPARE_FIRST, &[greater, less]);
        // A NaN sets the flags as "below" does, so only tests for "above" are false for it.
        Condition(if or_equal { Alu::UGe } else { Alu::UGt })
    }

    fn test_masks(selector: &mut Selector<'_>, any: &lane::Inst) {
        selector.any(&any.args, any.lane);
    }

    fn test_scalar(selector: &mut Selector<'_>, scalar: VReg) {
        selector.emit(Code::Test_rm32_r32, &[Arg::Use(scalar, Width::Dword); 2]);
    }
}

impl Selector<'_> {
    fn any_instruction(&mut self, result: VReg, inst: &lane::Inst) {
        match (inst.op, inst.class) {
            (Op::Pin, _) => {
                let address = Arg::UseAnywhere(self.register(inst.args[0]), Width::Qword);
                self.emit(
                    Code::Mov_r64_rm64,
                    &[Arg::Fixed(Register::RAX + PINNED as u32), address],
                );
            }
            // x86 keeps loads and stores in the order that acquiring and releasing need.
            (Op::Fence, _) => {}
            (Op::Store(bytes, address), _) => self.store(bytes, address, &inst.args),
            (Op::StoreMasked(address), _) => self.store_masked(address, &inst.args),
            (Op::Scatter { scale }, _) => {
                let [indices, mask] = [1, 3].map(|position| self.register(inst.args[position]));
                let index = Some((indices, self.full(), scale));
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
        if self.machine.has_mask_registers {
            self.emit(Code::EVEX_Vmovups_zmmm512_k1z_zmm, &[place, value, Arg::Masked(mask)]);
        } else {
            self.emit(
                Code::VEX_Vmaskmovps_m256_ymm_ymm,
                &[place, Arg::Use(mask, self.full()), value],
            );
        }
    }

    fn emit(&mut self, code: Code, args: &[Arg]) {
        self.push(Inst { code, args: args.into() });
    }

    fn code(&self, pair: Pair) -> Code {
        pair[self.machine.isa.index()]
    }

    /// The width of a whole vector.
    fn full(&self) -> Width {
        Width::vector(self.machine.vector_bytes)
    }

    /// Asks for a whole vector in a register.
    fn first(&mut self, reg: Reg) -> Arg {
        Arg::Use(self.register(reg), self.full())
    }

    /// Asks for a whole vector as a last operand, which may be in memory.
    fn last(&mut self, reg: Reg) -> Arg {
        self.anywhere(reg, self.full())
    }

    fn anywhere(&mut self, reg: Reg, width: Width) -> Arg {
        self.in_memory(reg).unwrap_or_else(|| Arg::UseAnywhere(self.register(reg), width))
    }

    /// The place of `reg`, if its user should read it there: it is pooled, or is loaded only for that user.
    fn in_memory(&self, reg: Reg) -> Option<Arg> {
        match self.foldable(reg).map(|inst| inst.op) {
            Some(Op::Constant(index)) => Some(Arg::Constant(index)),
            Some(Op::Reload(Address { offset, .. })) => {
                Some(Arg::Memory { base: Base::Reserved(FRAME), index: None, offset })
            }
            _ => self.pooled(reg).map(Arg::Constant),
        }
    }

    /// A constant with these 32 bits in every lane.
    fn splat(&mut self, bits: i32) -> Arg {
        Arg::Constant(self.splat_constant(bits))
    }

    fn memory(&mut self, address: Address, args: &[Reg]) -> Arg {
        let index = address.scale.map(|scale| (self.register(args[1]), Width::Qword, scale));
        Arg::Memory { base: self.base(args[0]), index, offset: address.offset }
    }
}
