//! Instructions whose result is in a general register or in the flags.

use iced_x86::Code::{self, *};
use raddle_ir::Alu;
use regalloc2::VReg;

use super::Selector;
use crate::isa::function::{Base, Condition};
use crate::isa::x86::codes;
use crate::isa::x86::inst::Width::{Byte, Dword, Qword, Xmm};
use crate::isa::x86::inst::{self, Arg, conditional};
use crate::isa::x86::registers::{ACCUMULATOR, DATA};
use crate::lane::{Address, Class, Inst, Lane, Op, Reg};

impl Selector<'_> {
    /// Selects the instructions for `inst`, whose result is a scalar.
    pub(super) fn scalar(&mut self, result: VReg, inst: &Inst) {
        let def = Arg::Def(result, Dword);
        let args = &inst.args[..];
        match inst.op {
            Op::Int(value) => self.emit(Mov_r32_imm32, &[def, Arg::Imm32(value)]),
            Op::Load(lane, address) => {
                let place = self.memory(address, args);
                self.emit(
                    [Movzx_r32_rm8, Movzx_r32_rm16, Mov_r32_rm32][lane as usize],
                    &[def, place],
                );
            }
            Op::LoadAddress(address) => {
                let place = self.memory(address, args);
                self.emit(Mov_r64_rm64, &[Arg::Def(result, Qword), place]);
            }
            Op::RowAddress => {
                let [origin, stride, row] = [0, 1, 2].map(|index| self.register(args[index]));
                let [wide, offset] = [(); 2].map(|()| self.temporary(Class::Scalar));
                self.emit(Movsxd_r64_rm32, &[Arg::Def(wide, Qword), Arg::UseAnywhere(row, Dword)]);
                self.emit(
                    Imul_r64_rm64,
                    &[Arg::Tied(offset, wide, Qword), Arg::UseAnywhere(stride, Qword)],
                );
                self.emit(
                    Add_r64_rm64,
                    &[Arg::Tied(result, offset, Qword), Arg::UseAnywhere(origin, Qword)],
                );
            }
            Op::MulHigh => {
                let [a, b] = [0, 1].map(|index| self.register(args[index]));
                let product = self.temporary(Class::Scalar);
                self.emit(Imul_r64_rm64, &[Arg::Tied(product, a, Qword), Arg::Use(b, Qword)]);
                self.emit(Shr_rm64_imm8, &[Arg::Tied(result, product, Qword), Arg::Imm8(32)]);
            }
            Op::Locate => {
                let inside = self.temporary(Class::Scalar);
                let place = self.memory(Address::indexed(0), args);
                self.emit(Lea_r64_m, &[Arg::Def(inside, Qword), place]);
                let [offset, other] = [1, 3].map(|index| self.register(args[index]));
                self.binary([Cmp_r32_rm32, Cmp_rm32_imm32], Arg::Use(offset, Dword), args[2]);
                self.emit(
                    Cmovae_r64_rm64,
                    &[Arg::Tied(result, inside, Qword), Arg::UseAnywhere(other, Qword)],
                );
            }
            Op::Join => {
                let [low, high] = [0, 1].map(|index| self.register(args[index]));
                let moved = self.temporary(Class::Scalar);
                self.emit(Shl_rm64_imm8, &[Arg::Tied(moved, high, Qword), Arg::Imm8(32)]);
                self.emit(Or_r64_rm64, &[Arg::Tied(result, moved, Qword), Arg::Use(low, Qword)]);
            }
            Op::MaskBits => {
                let mask = Arg::Use(self.register(args[0]), self.mask_width());
                self.pair([VEX_Vmovmskps_r32_ymm, VEX_Kmovw_r32_kr], &[def, mask]);
            }
            Op::LowestBit => {
                let bits = Arg::UseAnywhere(self.register(args[0]), Dword);
                self.emit(Tzcnt_r32_rm32, &[def, bits]);
            }
            Op::First => {
                let vector = Arg::Use(self.register(args[0]), Xmm);
                self.emit(self.code(codes::FIRST), &[def, vector]);
            }
            Op::Alu(alu) if !alu.is_comparison() => self.scalar_arithmetic(result, alu, args),
            _ => {
                let condition = self.compare(inst);
                self.set_if(result, condition);
            }
        }
    }

    /// Turns a test of the flags into 0 or 1.
    pub(super) fn set_if(&mut self, result: VReg, condition: Condition) {
        let byte = self.temporary(Class::Scalar);
        self.emit(conditional(condition, Seto_rm8, 1), &[Arg::Def(byte, Byte)]);
        self.emit(Movzx_r32_rm8, &[Arg::Def(result, Dword), Arg::Use(byte, Byte)]);
    }

    fn scalar_arithmetic(&mut self, result: VReg, alu: Alu, args: &[Reg]) {
        use Alu::*;
        let constant = args.get(1).and_then(|&arg| self.program.int(arg));
        // A select, a minimum and a maximum are all conditional moves.
        if let Select | SMin | SMax | UMin | UMax = alu {
            let [yes, no] = [2, 1].map(|back| self.register(args[args.len() - back]));
            let condition = if alu == Select {
                self.test(args[0])
            } else {
                self.emit(Cmp_r32_rm32, &[Arg::Use(yes, Dword), Arg::UseAnywhere(no, Dword)]);
                Condition::of(alu)
            };
            return self.emit(
                conditional(condition, Cmovo_r32_rm32, 3),
                &[Arg::Tied(result, no, Dword), Arg::UseAnywhere(yes, Dword)],
            );
        }
        // `x & x - 1` clears the lowest bit, which is how a loop steps through the lanes of a mask.
        if let (BitAnd, &[lower, bits]) = (alu, args)
            && let Some(Inst { op: Op::Alu(IAdd), args, .. }) = self.foldable(lower)
            && (args[0], self.program.int(args[1])) == (bits, Some(-1))
        {
            let bits = Arg::UseAnywhere(self.register(bits), Dword);
            return self.emit(VEX_Blsr_r32_rm32, &[Arg::Def(result, Dword), bits]);
        }
        let first = self.register(args[0]);
        let def = Arg::Def(result, Dword);
        let tied = Arg::Tied(result, first, Dword);
        match (alu, constant) {
            (INeg, _) => self.emit(Neg_rm32, &[tied]),
            (BitNot, _) => self.emit(Not_rm32, &[tied]),
            (Not, _) => self.emit(Xor_rm32_imm32, &[tied, Arg::Imm32(1)]),
            (Shl, Some(count)) => self.emit(Shl_rm32_imm8, &[tied, Arg::Imm8(count as u8)]),
            (UShr, Some(count)) => self.emit(Shr_rm32_imm8, &[tied, Arg::Imm8(count as u8)]),
            (SShr, Some(count)) => self.emit(Sar_rm32_imm8, &[tied, Arg::Imm8(count as u8)]),
            (Shl | UShr | SShr, None) => {
                let code = match alu {
                    Shl => VEX_Shlx_r32_rm32_r32,
                    UShr => VEX_Shrx_r32_rm32_r32,
                    _ => VEX_Sarx_r32_rm32_r32,
                };
                let count = Arg::Use(self.register(args[1]), Dword);
                self.emit(code, &[def, Arg::UseAnywhere(first, Dword), count]);
            }
            (UDiv, _) => {
                let divisor = Arg::Use(self.register(args[1]), Dword);
                let [high, remainder] = [(); 2].map(|()| self.temporary(Class::Scalar));
                self.emit(Mov_r32_imm32, &[Arg::Def(high, Dword), Arg::Imm32(0)]);
                let operands = [
                    divisor,
                    Arg::HiddenUse(first, ACCUMULATOR),
                    Arg::HiddenUse(high, DATA),
                    Arg::HiddenDef(result, ACCUMULATOR),
                    Arg::HiddenDef(remainder, DATA),
                ];
                self.emit(Div_rm32, &operands);
            }
            (IAdd, Some(offset)) => self.emit(
                Lea_r32_m,
                &[def, Arg::Memory { base: Base::Virtual(first), index: None, offset }],
            ),
            (IMul, Some(factor)) => self.emit(
                Imul_r32_rm32_imm32,
                &[def, Arg::UseAnywhere(first, Dword), Arg::Imm32(factor)],
            ),
            (IAdd, _) => self.binary([Add_r32_rm32, Add_rm32_imm32], tied, args[1]),
            (ISub, _) => self.binary([Sub_r32_rm32, Sub_rm32_imm32], tied, args[1]),
            (IMul, _) => self.binary([Imul_r32_rm32, INVALID], tied, args[1]),
            (BitAnd | And, _) => self.binary([And_r32_rm32, And_rm32_imm32], tied, args[1]),
            (BitOr | Or, _) => self.binary([Or_r32_rm32, Or_rm32_imm32], tied, args[1]),
            (BitXor | Xor, _) => self.binary([Xor_r32_rm32, Xor_rm32_imm32], tied, args[1]),
            _ => unreachable!("{alu:?} has no scalar form"),
        }
    }

    /// The first code for a second operand in a register, or the second for a constant.
    pub(super) fn with_operand(&mut self, codes: [Code; 2], first: Arg, second: Reg) -> inst::Inst {
        let (code, second) = match self.program.int(second) {
            Some(value) => (codes[1], Arg::Imm32(value)),
            None => (codes[0], Arg::UseAnywhere(self.register(second), Dword)),
        };
        inst::Inst { code, args: [first, second][..].into() }
    }

    fn binary(&mut self, codes: [Code; 2], first: Arg, second: Reg) {
        let inst = self.with_operand(codes, first, second);
        self.push(inst);
    }

    /// Sets the flags from the union of `masks`.
    pub(super) fn any(&mut self, masks: &[Reg], lane: Lane) {
        let mut masks: Vec<VReg> = masks.iter().map(|&mask| self.register(mask)).collect();
        // `kortest` ors two masks by itself, so AVX-512 can stop at two.
        while masks.len() > 1 + usize::from(self.machine.has_mask_registers) {
            let union = self.temporary(Class::Mask);
            let pair = [masks.remove(0), masks.remove(0)];
            self.logic(union, Alu::Or, lane, pair);
            masks.push(union);
        }
        let code = if self.machine.has_mask_registers {
            codes::MASK_TEST[lane as usize]
        } else {
            VEX_Vptest_ymm_ymmm256
        };
        self.emit(
            code,
            &[masks[0], masks[masks.len() - 1]].map(|mask| Arg::Use(mask, self.mask_width())),
        );
    }
}
