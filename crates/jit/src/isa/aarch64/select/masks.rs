//! Instructions that make or use masks, which are vectors whose lanes are all ones or 0.

use raddle_ir::Alu;
use regalloc2::VReg;

use super::super::opcodes::{self as op, Opcode};
use super::super::registers::ZERO;
use super::{Selector, Shared};
use crate::isa::function::Base;
use crate::lane::{Class, Inst, Lane, Op, Reg};

/// In each 32-bit lane, the bit that stands for it.
const LANE_BITS: [u8; 16] = [1, 0, 0, 0, 2, 0, 0, 0, 4, 0, 0, 0, 8, 0, 0, 0];

impl Selector<'_> {
    /// Selects the instructions for `alu`, whose result is a mask.
    pub(super) fn mask(&mut self, result: VReg, alu: Alu, lane: Lane, args: &[Reg]) {
        match (alu, args) {
            (Alu::Not, &[mask]) => match self.foldable(mask).and_then(opposite) {
                Some((opposite, inst)) => self.mask(result, opposite, inst.lane, &inst.args),
                None => self.apply(op::MVN, result, args),
            },
            (Alu::And | Alu::Or, &[a, b]) => {
                let [plain, negating] =
                    if alu == Alu::And { [op::AND, op::BIC] } else { [op::ORR, op::ORN] };
                let [a, b] = if self.is_negation(a) { [b, a] } else { [a, b] };
                let (a, (b, is_negated)) = (self.register(a), self.positive(b));
                self.emit(if is_negated { negating } else { plain }, result, &[a, b]);
            }
            (Alu::Xor, _) => self.apply(op::EOR, result, args),
            _ => self.compare_lanes(result, alu, args, |opcode, is_float| {
                if is_float { opcode } else { opcode.lanes(lane) }
            }),
        }
    }

    /// Emits a comparison. `sized` gives the width to an instruction for floats or for integers.
    pub(super) fn compare_lanes(
        &mut self,
        result: VReg,
        alu: Alu,
        args: &[Reg],
        sized: impl Fn(Opcode, bool) -> Opcode,
    ) {
        use Alu::*;
        let opcode = match alu {
            IEq | INe => op::CMEQ,
            SGt | SLt => op::CMGT,
            SGe | SLe => op::CMGE,
            UGt | ULt => op::CMHI,
            UGe | ULe => op::CMHS,
            FEq | FNe => op::FCMEQ,
            FGt | FLt => op::FCMGT,
            FGe | FLe => op::FCMGE,
            _ => unreachable!("{alu:?} is no comparison"),
        };
        let opcode = sized(opcode, alu.signature() == raddle_ir::Signature::CompareFloat);
        match alu {
            SLt | SLe | ULt | ULe | FLt | FLe => self.apply(opcode, result, &[args[1], args[0]]),
            INe | FNe => {
                let equal = self.temporary(Class::Mask);
                self.apply(opcode, equal, args);
                self.emit(op::MVN, result, &[equal]);
            }
            _ => self.apply(opcode, result, args),
        }
    }

    /// Whether the last instruction for `mask` would only negate it, which its user can do for free.
    fn is_negation(&self, mask: Reg) -> bool {
        self.without(Alu::Not, mask).1
            || self
                .foldable(mask)
                .is_some_and(|inst| matches!(inst.op, Op::Alu(Alu::INe | Alu::FNe)))
    }

    /// Asks for `mask` or for its negation, whichever is cheaper, and returns true with the latter.
    fn positive(&mut self, mask: Reg) -> (VReg, bool) {
        if self.is_negation(mask)
            && let Some((equal, inst)) = opposite(&self.program.insts[mask])
        {
            let result = self.temporary(Class::Mask);
            self.mask(result, equal, inst.lane, &inst.args);
            return (result, true);
        }
        let (mask, is_negated) = self.without(Alu::Not, mask);
        (self.register(mask), is_negated)
    }

    /// Emits a select. There is an instruction to overwrite each operand, so it takes one that is not needed later.
    pub(super) fn select(&mut self, result: VReg, args: &[Reg]) {
        let frees_mask = self.is_free(self.without(Alu::Not, args[0]).0);
        let (mask, is_negated) = self.positive(args[0]);
        let [yes, no] = if is_negated { [args[2], args[1]] } else { [args[1], args[2]] };
        for (opcode, kept, other, bits) in
            [(op::AND, yes, no, 0), (op::BIC, no, yes, 0), (op::ORR, no, yes, -1)]
        {
            if self.program.splat(other) == Some(bits) {
                let kept = self.register(kept);
                return self.emit(opcode, result, &[kept, mask]);
            }
        }
        let is_spent = |reg: Reg| self.is_free(reg) && self.pooled(reg).is_none();
        let (opcode, old, other) = match frees_mask {
            _ if is_spent(no) => (op::BIT, no, yes),
            _ if is_spent(yes) => (op::BIF, yes, no),
            false => (op::BIT, no, yes),
            true => {
                let arms = [yes, no].map(|arm| self.register(arm));
                return self.update(op::BSL, result, mask, &arms);
            }
        };
        let (old, other) = (self.consumed(old), self.register(other));
        self.update(opcode, result, old, &[other, mask]);
    }

    /// Emits an [`Op::Broadcast`]. Negating a truth value sets all of its bits or none.
    pub(super) fn broadcast(&mut self, result: VReg, inst: &Inst) {
        let scalar = inst.args[0];
        match (inst.class, self.program.int(scalar)) {
            (Class::Mask, Some(truth)) => {
                let index = self.splat_constant(-i32::from(truth != 0));
                self.load_constant(result, index);
            }
            (Class::Mask, None) => {
                let (bits, truth) = (self.temporary(Class::Scalar), self.register(scalar));
                self.emit_on(op::S_SUB, bits, &[Base::Reserved(ZERO), Base::Virtual(truth)]);
                self.emit(op::DUP_WORD, result, &[bits]);
            }
            _ => self.apply(
                [op::DUP_BYTE, op::DUP_HALF, op::DUP_WORD][inst.lane as usize],
                result,
                &[scalar],
            ),
        }
    }

    /// Sets the flags from the union of `masks`.
    pub(super) fn test_any(&mut self, masks: &[Reg]) {
        let mut masks: Vec<VReg> = masks.iter().map(|&mask| self.register(mask)).collect();
        while let [a, b, ..] = masks[..] {
            masks.drain(..2);
            masks.push(self.compute(op::ORR, Class::Mask, &[a, b]));
        }
        let halved = self.compute(op::UMAXP.lanes(Lane::B32), Class::Mask, &[masks[0]; 2]);
        let bits = self.compute(op::LOWER_HALF, Class::Scalar, &[halved]);
        self.effect(op::S_CMP_IMMEDIATE.wide(), &[Base::Virtual(bits)]);
    }

    /// Emits an [`Op::MaskBits`].
    pub(super) fn mask_bits(&mut self, result: VReg, mask: Reg) {
        let index = self.add_constant(LANE_BITS.into());
        let operands = [self.register(mask), self.shared(Shared::Constant(index))];
        let bits = self.compute(op::AND, Class::Vector, &operands);
        let sum = self.compute(op::ADDV.lanes(Lane::B32), Class::Vector, &[bits]);
        self.emit(op::FIRST_WORD, result, &[sum]);
    }
}

/// The comparison that holds exactly where `inst` does not, with `inst` for its operands.
fn opposite(inst: &Inst) -> Option<(Alu, &Inst)> {
    let Op::Alu(alu) = inst.op else { return None };
    Some((alu.negated()?, inst))
}
