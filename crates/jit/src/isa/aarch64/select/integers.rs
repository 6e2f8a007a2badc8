//! Instructions on vectors of integers.
//!
//! Sums, products and shifts can widen half of a vector's lanes as they go. So an operand that is an
//! [`Op::Widen`] mostly needs no instruction of its own.

use raddle_ir::Alu;
use regalloc2::VReg;

use super::super::opcodes::{self as op, Opcode};
use super::Selector;
use crate::lane::{Class, Inst, Lane, Op, Reg};

/// Half of the lanes of a vector, which stand for the same numbers at twice the width.
#[derive(Clone, Copy)]
struct Half {
    source: Reg,
    lane: Lane,
    upper: bool,
    /// Whether they are to be read as signed, unless they read the same either way.
    signed: Option<bool>,
}

impl Half {
    fn opcode(self, opcode: Opcode) -> Opcode {
        opcode.lanes(self.lane).upper(self.upper).unsigned(self.signed != Some(true))
    }

    /// Itself as it must be read if one instruction widens `other` too.
    fn beside(self, other: Self) -> Option<Self> {
        let agree = self.signed.zip(other.signed).is_none_or(|(a, b)| a == b);
        (agree && self.upper == other.upper)
            .then_some(Self { signed: self.signed.or(other.signed), ..self })
    }
}

/// The second factor of a widening product.
#[derive(Clone, Copy)]
enum Factor {
    Vector(Reg),
    Constant(i32),
}

impl Selector<'_> {
    /// Selects the instructions for `alu` on integers.
    pub(super) fn integers(&mut self, result: VReg, alu: Alu, lane: Lane, args: &[Reg]) {
        use Alu::*;
        let opcode = match (alu, args) {
            (IAdd | ISub, &[a, b]) => return self.sum(result, alu == ISub, lane, [a, b]),
            (Shl | UShr | SShr, &[value, count]) => {
                return self.shift(result, alu, lane, value, count);
            }
            (IMul, _) => match self.widening_product(alu, lane, args) {
                Some((half, factor)) => {
                    let sources = self.factors(half, factor);
                    return self.emit(half.opcode(op::SMULL), result, &sources);
                }
                None => op::MUL.lanes(lane),
            },
            (BitAnd, _) => op::AND,
            (BitOr, _) => op::ORR,
            (BitXor, _) => op::EOR,
            (BitNot, _) => op::MVN,
            (INeg, _) => op::NEG.lanes(lane),
            (SAbs, _) => op::ABS.lanes(lane),
            (SMin, _) => op::SMIN.lanes(lane),
            (SMax, _) => op::SMAX.lanes(lane),
            (UMin, _) => op::UMIN.lanes(lane),
            (UMax, _) => op::UMAX.lanes(lane),
            (USubSat, _) => op::UQSUB.lanes(lane),
            _ => unreachable!("NEON has no {alu:?}"),
        };
        self.apply(opcode, result, args);
    }

    /// What `reg` widens, if it does that to lanes of this width.
    fn half(&self, reg: Reg, wide: Lane) -> Option<Half> {
        let &Inst { op: Op::Widen { signed, upper }, lane, ref args, .. } =
            &self.program.insts[reg]
        else {
            return None;
        };
        let inner = &self.program.insts[args[0]];
        let is_small = match inner.op {
            Op::Widen { signed, .. } => !signed && inner.lane < lane,
            Op::Load(from, _) => from < lane && inner.lane == lane,
            _ => false,
        };
        (lane.wider() == wide).then_some(Half {
            source: args[0],
            lane,
            upper,
            signed: (!is_small).then_some(signed),
        })
    }

    /// The factors of `alu`, if it is a product or a shift of narrower lanes.
    fn widening_product(&self, alu: Alu, lane: Lane, args: &[Reg]) -> Option<(Half, Factor)> {
        let constant = match alu {
            Alu::IMul => self.program.splat_of(args[1], lane),
            Alu::Shl => self.program.int(args[1]).map(|count| 1 << count),
            _ => return None,
        };
        let half = self.half(args[0], lane)?;
        let Some(constant) = constant else {
            let other = self.half(args[1], lane).filter(|_| alu == Alu::IMul)?;
            return Some((half.beside(other)?, Factor::Vector(other.source)));
        };
        let limit = 1 << (half.lane.bits() - 1);
        let signed = match constant {
            _ if !(-limit..2 * limit).contains(&constant) => return None,
            ..0 => Some(true),
            _ => (constant >= limit).then_some(false),
        };
        Some((half.beside(Half { signed, ..half })?, Factor::Constant(constant)))
    }

    fn factors(&mut self, half: Half, factor: Factor) -> [VReg; 2] {
        let second = match factor {
            Factor::Vector(reg) => self.register(reg),
            Factor::Constant(number) if half.lane == Lane::B8 => {
                self.filled(i32::from_le_bytes([number as u8; 4]))
            }
            Factor::Constant(number) => self.filled(number << 16 | number & 0xffff),
        };
        [self.register(half.source), second]
    }

    /// Emits a sum or a difference, together with as much of its operands as it can.
    fn sum(&mut self, result: VReg, subtracts: bool, lane: Lane, [a, b]: [Reg; 2]) {
        let pick = |opcodes: [Opcode; 2]| opcodes[usize::from(subtracts)];
        let orders = &[[a, b], [b, a]][..if subtracts { 1 } else { 2 }];
        if orders.iter().any(|&[sum, term]| self.accumulate(result, subtracts, lane, sum, term)) {
            return;
        }
        if let Some((first, second)) = self.half(a, lane).zip(self.half(b, lane))
            && let Some(both) = first.beside(second)
        {
            return self.apply(
                both.opcode(pick([op::SADDL, op::SSUBL])),
                result,
                &[first.source, second.source],
            );
        }
        match orders.iter().find_map(|&[wide, term]| Some((wide, self.half(term, lane)?))) {
            Some((wide, half)) => {
                self.apply(half.opcode(pick([op::SADDW, op::SSUBW])), result, &[wide, half.source])
            }
            None => self.apply(pick([op::ADD, op::SUB]).lanes(lane), result, &[a, b]),
        }
    }

    /// Emits one instruction that computes `term` and adds it to `sum` or subtracts it, if there is one.
    fn accumulate(
        &mut self,
        result: VReg,
        subtracts: bool,
        lane: Lane,
        sum: Reg,
        term: Reg,
    ) -> bool {
        let pick = |opcodes: [Opcode; 2]| opcodes[usize::from(subtracts)];
        let can_overwrite = self.is_free(sum) || self.program.splat(sum).is_some();
        let Some(&Inst { op: Op::Alu(alu), ref args, .. }) =
            self.foldable(term).filter(|inst| can_overwrite && inst.lane == lane)
        else {
            return false;
        };
        let count = args.get(1).and_then(|&count| self.program.int(count));
        let (opcode, sources) = match (self.widening_product(alu, lane, args), alu, count) {
            (Some((half, factor)), ..) => {
                (half.opcode(pick([op::SMLAL, op::SMLSL])), self.factors(half, factor).to_vec())
            }
            (_, Alu::IMul, _) => (
                pick([op::MLA, op::MLS]).lanes(lane),
                vec![self.register(args[0]), self.register(args[1])],
            ),
            (_, Alu::UShr | Alu::SShr, Some(count @ 1..)) if !subtracts => {
                (right_shift(op::SSRA, alu, lane, count), vec![self.register(args[0])])
            }
            _ => return false,
        };
        let sum = self.consumed(sum);
        self.update(opcode, result, sum, &sources);
        true
    }

    fn shift(&mut self, result: VReg, alu: Alu, lane: Lane, value: Reg, count: Reg) {
        match (alu, self.program.int(count)) {
            (Alu::Shl, Some(count)) if count >= lane.bits() => self.emit(op::ZEROS, result, &[]),
            (Alu::Shl, Some(count)) => match self
                .half(value, lane)
                .filter(|half| count < half.lane.bits())
            {
                Some(half) => {
                    let opcode = op::SSHLL.left(half.lane, count).upper(half.upper);
                    self.apply(opcode.unsigned(half.signed != Some(true)), result, &[half.source]);
                }
                None => self.apply(op::SHL.left(lane, count), result, &[value]),
            },
            (_, Some(count)) => {
                self.apply(right_shift(op::SSHR, alu, lane, count), result, &[value])
            }
            (Alu::Shl, None) => self.apply(op::USHL.lanes(lane), result, &[value, count]),
            // A negative count shifts to the right.
            (_, None) => {
                let [value, count] = [value, count].map(|arg| self.register(arg));
                let negated = self.compute(op::NEG.lanes(lane), Class::Vector, &[count]);
                let opcode = if alu == Alu::UShr { op::USHL } else { op::SSHL };
                self.emit(opcode.lanes(lane), result, &[value, negated]);
            }
        }
    }

    /// Emits the whole products of both halves, and takes the upper part of each.
    pub(super) fn multiply_high(&mut self, result: VReg, lane: Lane, args: &[Reg]) {
        let factors = [self.register(args[0]), self.register(args[1])];
        let products = [false, true].map(|upper| {
            self.compute(op::SMULL.lanes(lane).upper(upper).unsigned(true), Class::Vector, &factors)
        });
        self.emit(op::UZP2.lanes(lane), result, &products);
    }
}

/// A shift by the whole width already leaves only zeros or signs, so it serves for any greater count.
fn right_shift(opcode: Opcode, alu: Alu, lane: Lane, count: i32) -> Opcode {
    opcode.right(lane, count.min(lane.bits())).unsigned(alu == Alu::UShr)
}
