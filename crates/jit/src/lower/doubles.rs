//! Lowers arithmetic on 64-bit floats, and the division of integers, which goes through those.
//!
//! A kernel holds a double as two words. Interleaving their vectors gives two vectors of doubles: the
//! first has lanes 0, 1, 4, 5 and so on, and the second has the others. A result is taken apart again,
//! but that gets no code where only another such operation uses it.

use raddle_ir::compute::DoubleOp;
use raddle_ir::{Alu, Value};
use smallvec::SmallVec;

use super::Lowerer;
use crate::lane::{EVEN, Inst, Lane, ODD, Op, Reg};

const WIDE: Lane = Lane::B32;
/// What flipping the sign bit takes from an unsigned integer, which can then be converted as a signed one.
const BIAS: f64 = -(i32::MIN as f64);

/// The doubles of one part.
type Doubles = [Reg; 2];

impl Lowerer<'_> {
    /// Lowers `inst`, which gives the high or the low half of the result of `op`, or all of a narrower one.
    pub(super) fn double(&mut self, inst: Value, op: DoubleOp, is_high: bool) {
        let parts = self.for_parts(self.plan.function.args(inst), WIDE, |this, words| {
            let doubles = match op {
                DoubleOp::FromFloat | DoubleOp::FromInt => this.widened(op, words[0]),
                DoubleOp::ToFloat | DoubleOp::ToInt => {
                    let doubles = this.joined(words);
                    return this.narrowed_doubles(op, doubles);
                }
                DoubleOp::Alu(alu) => {
                    let operands: SmallVec<[_; 3]> =
                        words.chunks(2).map(|pair| this.joined(pair)).collect();
                    this.double_alu(alu, &operands)
                }
            };
            let half = this.b.like(Op::Pick(if is_high { ODD } else { EVEN }), WIDE, &doubles);
            match op {
                DoubleOp::Alu(alu) if alu.is_comparison() => this.b.with(Alu::SLt, WIDE, half, 0),
                _ => half,
            }
        });
        self.define(inst, WIDE, parts);
    }

    /// The unsigned quotients of two vectors.
    ///
    /// With a half added to the dividend, the true quotient is at least `2^-33` of itself away from any
    /// integer. That is far more than the error of a product with the reciprocal, which is computed only
    /// once for a divisor that a loop does not change.
    pub(super) fn divide(&mut self, dividend: Reg, divisor: Reg) -> Reg {
        let [dividend, divisor] = [(dividend, BIAS + 0.5), (divisor, BIAS)].map(|(words, bias)| {
            let signed = self.b.with(Alu::BitXor, WIDE, words, i32::MIN);
            let operands = [self.widened(DoubleOp::FromInt, signed), self.double_constant(bias)];
            self.double_alu(Alu::FAdd, &operands)
        });
        let [one, bias] = [1.0, BIAS].map(|number| self.double_constant(number));
        let reciprocal = self.double_alu(Alu::FDiv, &[one, divisor]);
        let quotient = self.double_alu(Alu::FMul, &[dividend, reciprocal]);
        let whole = self.double_alu(Alu::Floor, &[quotient]);
        let signed = self.double_alu(Alu::FSub, &[whole, bias]);
        let words = self.narrowed_doubles(DoubleOp::ToInt, signed);
        self.b.with(Alu::BitXor, WIDE, words, i32::MIN)
    }

    fn double_constant(&mut self, number: f64) -> Doubles {
        [self.b.constant(WIDE, |lane| (number.to_bits() >> (lane % 2 * 32)) as i32); 2]
    }

    fn double_alu(&mut self, alu: Alu, operands: &[Doubles]) -> Doubles {
        [0, 1].map(|half| {
            let args: SmallVec<[Reg; 3]> = operands.iter().map(|doubles| doubles[half]).collect();
            self.b.like(Op::Double(DoubleOp::Alu(alu)), WIDE, &args)
        })
    }

    /// The doubles whose low and high words are these two vectors.
    fn joined(&mut self, words: &[Reg]) -> Doubles {
        let [low, high] = [0, 1].map(|half| self.b.program.insts[words[half]].clone());
        let is_pair = |high: &Inst| {
            (low.op, high.op) == (Op::Pick(EVEN), Op::Pick(ODD)) && low.args == high.args
        };
        if is_pair(&high) {
            return [low.args[0], low.args[1]];
        }
        if let [Some(low), Some(high)] = [0, 1].map(|half| self.b.program.splat(words[half])) {
            return [self.b.constant(WIDE, |lane| if lane % 2 == 0 { low } else { high }); 2];
        } else if [low.op, high.op] == [Op::Broadcast; 2] {
            return [self.b.like(Op::Interleave { upper: false }, WIDE, &words[..2]); 2];
        }
        // A negation or a magnitude changes only the high word, and can be done on the doubles as well.
        if let (Op::Alu(alu @ (Alu::BitXor | Alu::BitAnd)), &[inner, bits]) =
            (high.op, &high.args[..])
            && is_pair(&self.b.program.insts[inner])
        {
            let neutral = self.b.constant(WIDE, |_| -i32::from(alu == Alu::BitAnd));
            let bits = self.joined(&[neutral, bits]);
            return [0, 1].map(|half| self.b.alu(alu, WIDE, &[low.args[half], bits[half]]));
        }
        [false, true].map(|upper| self.b.like(Op::Interleave { upper }, WIDE, &words[..2]))
    }

    fn widened(&mut self, conversion: DoubleOp, words: Reg) -> Doubles {
        let count = self.lanes_per_part(WIDE) as usize / 2;
        [0, 2].map(|first| {
            let pick = |lane: usize| (lane < count).then_some((0, lane / 2 * 4 + first + lane % 2));
            let picked = self.assemble(&[words], pick);
            self.b.like(Op::Double(conversion), WIDE, &[picked])
        })
    }

    fn narrowed_doubles(&mut self, conversion: DoubleOp, doubles: Doubles) -> Reg {
        let halves = doubles.map(|half| self.b.like(Op::Double(conversion), WIDE, &[half]));
        self.assemble(&halves, |lane| Some((lane / 2 % 2, lane / 4 * 2 + lane % 2)))
    }
}
