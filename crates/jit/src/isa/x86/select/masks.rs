//! Instructions whose result is a mask: a mask register in AVX-512, and a vector in AVX2.

use iced_x86::Code::*;
use iced_x86::Register;
use raddle_ir::{Alu, Signature};
use regalloc2::VReg;

use super::Selector;
use crate::isa::x86::codes;
use crate::isa::x86::inst::{Arg, Width};
use crate::lane::{Class, Inst, Lane, Op, Reg};

/// In the immediate of a comparison, this bit negates it.
const NEGATED: u8 = 4;

impl<'a> Selector<'a> {
    pub(super) fn mask_width(&self) -> Width {
        if self.machine.has_mask_registers { Width::Mask } else { self.full() }
    }

    /// Selects the instructions for `inst`, whose result is a mask.
    pub(super) fn mask(&mut self, result: VReg, inst: &Inst) {
        let lane = inst.lane;
        let args = &inst.args[..];
        let has_registers = self.machine.has_mask_registers;
        let def = Arg::Def(result, self.mask_width());
        match (inst.op, args) {
            (Op::Broadcast, &[truth]) => self.broadcast_truth(result, truth),
            (Op::Alu(Alu::And), &[a, b]) => self.and(result, lane, a, b),
            (Op::Alu(alu @ (Alu::Or | Alu::Xor)), &[a, b]) => {
                let operands = [self.register(a), self.register(b)];
                self.logic(result, alu, lane, operands);
            }
            (Op::Alu(Alu::Not), &[mask]) => match self.comparison(mask) {
                Some((comparison, negated)) => {
                    self.compare_lanes(result, comparison, !negated, None)
                }
                None => {
                    let mask = self.register(mask);
                    self.not(result, lane, mask);
                }
            },
            (Op::Alu(_), _) => self.compare_lanes(result, inst, false, None),
            (Op::SkipLanes(count), &[mask]) => {
                let mask = Arg::Use(self.register(mask), Width::Mask);
                self.emit(VEX_Kshiftrq_kr_kr_imm8, &[def, mask, Arg::Imm8(count)]);
            }
            (Op::Pack { .. }, &[low, high]) if has_registers => {
                let [high, low] =
                    [high, low].map(|mask| Arg::Use(self.register(mask), Width::Mask));
                self.emit(
                    if lane == Lane::B32 { VEX_Kunpckwd_kr_kr_kr } else { VEX_Kunpckdq_kr_kr_kr },
                    &[def, high, low],
                );
            }
            (Op::Pack { .. }, _) => {
                // AVX2 packs within groups of 16 bytes, so the middle quarters must then be swapped.
                let interleaved = self.temporary(Class::Mask);
                self.vector(interleaved, inst);
                self.emit(
                    VEX_Vpermq_ymm_ymmm256_imm8,
                    &[def, Arg::Use(interleaved, self.full()), Arg::Imm8(0b11_01_10_00)],
                );
            }
            _ => self.vector(result, inst),
        }
    }

    pub(super) fn constant_mask(&mut self, result: VReg, truth: bool) {
        if self.machine.has_mask_registers {
            let code = if truth { VEX_Kxnorq_kr_kr_kr } else { VEX_Kxorq_kr_kr_kr };
            let any = Arg::Fixed(Register::K0);
            return self.emit(code, &[Arg::Def(result, Width::Mask), any, any]);
        }
        let bits = self.splat(-i32::from(truth));
        self.pair(codes::LOAD, &[Arg::Def(result, self.full()), bits]);
    }

    /// Fills a mask from a scalar that is 0 or 1. Negating that sets all of its bits or none.
    fn broadcast_truth(&mut self, result: VReg, truth: Reg) {
        if let Some(constant) = self.program.int(truth) {
            return self.constant_mask(result, constant != 0);
        }
        let truth = self.register(truth);
        let bits = self.temporary(Class::Scalar);
        if self.machine.has_mask_registers {
            self.emit(Neg_rm64, &[Arg::Tied(bits, truth, Width::Qword)]);
            self.emit(
                VEX_Kmovq_kr_r64,
                &[Arg::Def(result, Width::Mask), Arg::Use(bits, Width::Qword)],
            );
        } else {
            self.emit(Neg_rm32, &[Arg::Tied(bits, truth, Width::Dword)]);
            self.broadcast(result, bits, Lane::B32);
        }
    }

    /// If `mask` is a comparison or its negation and can be folded into its user, returns that comparison
    /// and whether it is negated.
    fn comparison(&self, mask: Reg) -> Option<(&'a Inst, bool)> {
        let inst = self.foldable(mask)?;
        let (inst, negated) = if inst.op == Op::Alu(Alu::Not) {
            (self.foldable(inst.args[0])?, true)
        } else {
            (inst, false)
        };
        let Op::Alu(alu) = inst.op else { return None };
        alu.is_comparison().then_some((inst, negated))
    }

    /// Emits `a & b`: as a masked comparison if it can, else as an and-not, else as a plain and.
    fn and(&mut self, result: VReg, lane: Lane, a: Reg, b: Reg) {
        for (mask, other) in [(b, a), (a, b)] {
            if self.machine.has_mask_registers
                && let Some((comparison, negated)) = self.comparison(mask)
            {
                return self.compare_lanes(result, comparison, negated, Some(other));
            }
        }
        for (mask, other) in [(b, a), (a, b)] {
            if let Inst { op: Op::Alu(Alu::Not), args, .. } = &self.program.insts[mask] {
                let code = self.code([codes::AND_NOT[0], codes::MASK_AND_NOT[lane as usize]]);
                let [a, b] =
                    [args[0], other].map(|mask| Arg::Use(self.register(mask), self.mask_width()));
                return self.emit(code, &[Arg::Def(result, self.mask_width()), a, b]);
            }
        }
        let operands = [self.register(a), self.register(b)];
        self.logic(result, Alu::And, lane, operands);
    }

    pub(super) fn logic(&mut self, result: VReg, alu: Alu, lane: Lane, operands: [VReg; 2]) {
        let in_registers = match alu {
            Alu::And => codes::MASK_AND,
            Alu::Or => codes::MASK_OR,
            _ => codes::MASK_XOR,
        };
        let in_vectors = codes::plain(alu, lane).expect("bitwise operations exist for all lanes");
        let [a, b] = operands.map(|mask| Arg::Use(mask, self.mask_width()));
        self.pair(
            [in_vectors[0], in_registers[lane as usize]],
            &[Arg::Def(result, self.mask_width()), a, b],
        );
    }

    fn not(&mut self, result: VReg, lane: Lane, mask: VReg) {
        let def = Arg::Def(result, self.mask_width());
        let mask = Arg::Use(mask, self.mask_width());
        if self.machine.has_mask_registers {
            return self.emit(codes::MASK_NOT[lane as usize], &[def, mask]);
        }
        let ones = self.splat(-1);
        self.emit(VEX_Vpxor_ymm_ymm_ymmm256, &[def, mask, ones]);
    }

    /// Emits a comparison or its negation, in AVX-512 perhaps only for the lanes of `within`.
    fn compare_lanes(&mut self, result: VReg, inst: &Inst, negated: bool, within: Option<Reg>) {
        use Alu::*;
        let (Op::Alu(alu), &[a, b]) = (inst.op, &inst.args[..]) else {
            unreachable!("{inst:?} is no comparison")
        };
        let code = match alu {
            _ if alu.signature() == Signature::CompareFloat => self.code(codes::COMPARE_FLOATS),
            _ if !self.machine.has_mask_registers => {
                let alu = if negated {
                    alu.negated().expect("an integer comparison has an opposite")
                } else {
                    alu
                };
                return self.compare_integers(result, alu, inst.lane, a, b);
            }
            ULt | ULe | UGt | UGe => codes::COMPARE_UNSIGNED[inst.lane as usize],
            _ => codes::COMPARE_SIGNED[inst.lane as usize],
        };
        let predicate = predicate(alu);
        let predicate = Arg::Imm8(if negated { predicate ^ NEGATED } else { predicate });
        let mut operands =
            vec![Arg::Def(result, self.mask_width()), self.first(a), self.last(b), predicate];
        operands.extend(within.map(|mask| Arg::Masked(self.register(mask))));
        self.emit(code, &operands);
    }

    /// Compares integers in AVX2, which has only `==` and signed `>`. An unsigned `a <= b` is
    /// `min(a, b) == a`, and the rest are negations.
    fn compare_integers(&mut self, result: VReg, alu: Alu, lane: Lane, a: Reg, b: Reg) {
        use Alu::*;
        let equal = codes::EQUAL[lane as usize];
        match alu {
            IEq => self.in_order([equal, INVALID], result, &[a, b], None),
            SGt => self.in_order([codes::GREATER[lane as usize], INVALID], result, &[a, b], None),
            SLt => self.compare_integers(result, SGt, lane, b, a),
            ULe | UGe => {
                let extreme = self.temporary(Class::Vector);
                let pick = codes::plain(if alu == ULe { UMin } else { UMax }, lane)
                    .expect("all lanes have both");
                self.in_order(pick, extreme, &[a, b], None);
                let operands =
                    [Arg::Def(result, self.full()), Arg::Use(extreme, self.full()), self.last(a)];
                self.emit(equal, &operands);
            }
            _ => {
                let opposite = self.temporary(Class::Mask);
                self.compare_integers(
                    opposite,
                    alu.negated().expect("an integer comparison has an opposite"),
                    lane,
                    a,
                    b,
                );
                self.not(result, lane, opposite);
            }
        }
    }
}

/// The immediate of `vcmpps` or `vpcmp` for a comparison. 13 and 14 are the ordered `>=` and `>`.
pub(super) fn predicate(alu: Alu) -> u8 {
    use Alu::*;
    match alu {
        IEq | FEq => 0,
        SLt | ULt | FLt => 1,
        SLe | ULe | FLe => 2,
        INe | FNe => NEGATED,
        SGe | UGe => NEGATED | 1,
        SGt | UGt => NEGATED | 2,
        FGe => 13,
        _ => 14,
    }
}
