//! Instructions whose result is in a general register. Those on 32 bits clear its upper half.

use raddle_ir::Alu;
use regalloc2::VReg;

use super::super::opcodes::{self as op, Opcode};
use super::super::registers::ZERO;
use super::{Neon, Selector, Shared};
use crate::isa::function::{Base, Condition};
use crate::isa::select::Backend;
use crate::lane::{Class, Inst, Op, Reg};

impl Selector<'_> {
    /// Selects the instructions for `inst`, whose result is a scalar.
    pub(super) fn scalar(&mut self, result: VReg, inst: &Inst) {
        match (inst.op, &inst.args[..]) {
            (Op::RowAddress, &[origin, stride, row]) => {
                let [origin, stride, row] = [origin, stride, row].map(|arg| self.register(arg));
                let row = self.compute(op::S_SXTW, Class::Scalar, &[row]);
                self.emit(op::S_MADD.wide(), result, &[row, stride, origin]);
            }
            (Op::MulHigh, args) => {
                let product = self.temporary(Class::Scalar);
                self.apply(op::S_UMULL, product, args);
                self.emit(op::S_HIGH, result, &[product]);
            }
            (Op::Locate, &[base, offset, bound, other]) => {
                let sum =
                    Shared::Sum { base: self.base(base), index: self.register(offset), shift: 0 };
                let choices = [self.shared(sum), self.register(other)];
                let comparison = Neon::compare_integers(self, offset, bound);
                self.push(comparison);
                self.emit(op::S_CSEL.wide().selects_if(Condition(Alu::ULt)), result, &choices);
            }
            (Op::Join, halves) => self.apply(op::S_ORR.wide().shifted(32), result, halves),
            (Op::MaskBits, &[mask]) => self.mask_bits(result, mask),
            (Op::LowestBit, bits) => {
                let reversed = self.temporary(Class::Scalar);
                self.apply(op::S_RBIT, reversed, bits);
                self.emit(op::S_CLZ, result, &[reversed]);
            }
            (Op::First, vector) => self.apply(op::FIRST_WORD, result, vector),
            (Op::Alu(alu), args) if !alu.is_comparison() => {
                self.scalar_arithmetic(result, alu, args)
            }
            _ => {
                let condition = self.compare(inst);
                self.emit(op::S_CSET_UNLESS.selects_if(!condition), result, &[]);
            }
        }
    }

    fn scalar_arithmetic(&mut self, result: VReg, alu: Alu, args: &[Reg]) {
        use Alu::*;
        let constant =
            if alu == Not { Some(1) } else { args.get(1).and_then(|&arg| self.program.int(arg)) };
        if let Some(opcode) = constant.and_then(|constant| with_constant(alu, constant)) {
            return self.apply(opcode, result, &args[..1]);
        }
        let opcode = match (alu, args) {
            (Select | SMin | SMax | UMin | UMax, &[.., yes, no]) => {
                let choices = [yes, no].map(|arg| self.register(arg));
                let condition = if alu == Select {
                    self.test(args[0])
                } else {
                    self.effect(op::S_CMP, &choices.map(Base::Virtual));
                    Condition::of(alu)
                };
                return self.emit(op::S_CSEL.selects_if(condition), result, &choices);
            }
            (INeg | BitNot, &[value]) => {
                let sources = [Base::Reserved(ZERO), Base::Virtual(self.register(value))];
                return self.emit_on(
                    if alu == INeg { op::S_SUB } else { op::S_ORN },
                    result,
                    &sources,
                );
            }
            (IMul, &[a, b]) => {
                let [a, b] = [a, b].map(|arg| Base::Virtual(self.register(arg)));
                return self.emit_on(op::S_MADD, result, &[a, b, Base::Reserved(ZERO)]);
            }
            (IAdd, _) => op::S_ADD,
            (ISub, _) => op::S_SUB,
            (UDiv, _) => op::S_UDIV,
            (BitAnd | And, _) => op::S_AND,
            (BitOr | Or, _) => op::S_ORR,
            (BitXor | Xor, _) => op::S_EOR,
            (Shl, _) => op::S_LSL,
            (UShr, _) => op::S_LSR,
            (SShr, _) => op::S_ASR,
            _ => unreachable!("{alu:?} has no scalar form"),
        };
        self.apply(opcode, result, args);
    }
}

/// The instruction for `alu` that holds its second operand, if one can.
fn with_constant(alu: Alu, constant: i32) -> Option<Opcode> {
    use Alu::*;
    let bits = constant.cast_unsigned();
    let count = bits % 32;
    match alu {
        IAdd | ISub if (alu == IAdd) == (constant >= 0) => {
            op::S_ADD_IMMEDIATE.immediate(constant.unsigned_abs())
        }
        IAdd | ISub => op::S_SUB_IMMEDIATE.immediate(constant.unsigned_abs()),
        IMul if bits.is_power_of_two() => with_constant(Shl, bits.ilog2().cast_signed()),
        BitAnd | And => op::S_AND_IMMEDIATE.bit_run(bits),
        BitOr | Or => op::S_ORR_IMMEDIATE.bit_run(bits),
        BitXor | Xor | Not => op::S_EOR_IMMEDIATE.bit_run(bits),
        Shl => Some(op::S_UBFM.bit_field(32 - count, 31 - count)),
        UShr => Some(op::S_UBFM.bit_field(count, 31)),
        SShr => Some(op::S_SBFM.bit_field(count, 31)),
        _ => None,
    }
}
