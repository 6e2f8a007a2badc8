//! Lowers arithmetic: on scalars where the plan has them, and else part by part.

use raddle_ir::{Alu, Signature, Type, Value};

use super::division::Reciprocal;
use super::{Lowerer, Parts};
use crate::Unsupported;
use crate::lane::{Class, Lane, Op, Reg};
use crate::plan::Dot;
use crate::x86::Isa;

/// The least float that no `i32` holds.
const INT_LIMIT: f32 = 2_147_483_648.0;

impl Lowerer<'_> {
    pub(super) fn arithmetic(
        &mut self,
        inst: Value,
        alu: Alu,
        args: &[Value],
    ) -> Result<(), Unsupported> {
        use Alu::*;
        let plan = self.plan;
        let literal = args.get(1).and_then(|&arg| plan.function.literal_i32(arg));
        let has_scalar_form = match alu {
            Shl | UShr | SShr => literal.is_some(),
            SAbs | USubSat | Xnor | SDiv | UDiv | SRem | SMod | UMod => false,
            _ => args.iter().all(|&arg| self.is_scalar(arg)),
        };
        if self.is_scalar(inst) && has_scalar_form && alu != Bitcast {
            let operands: Parts = args.iter().map(|&arg| self.scalar(arg)).collect();
            self.scalars[inst] = Some(self.b.alu(alu, Lane::B32, &operands));
            return Ok(());
        }
        if let (UDiv | UMod, Some(divisor @ 2..), true) = (alu, literal, plan.runs_once()) {
            let reciprocal = Reciprocal::new(divisor, plan.ranges[args[0]], Lane::B32);
            let (dividend, divide) =
                (self.scalar(args[0]), [Reciprocal::remainder, Reciprocal::quotient]);
            self.scalars[inst] =
                Some(divide[usize::from(alu == UDiv)](reciprocal, &mut self.b, dividend));
            return Ok(());
        }
        if self.is_scalar(inst) && matches!(alu, FLt | FLe | FGt | FGe) {
            let operands = [args[0], args[1]].map(|arg| self.vector(arg, Lane::B32)[0]);
            self.scalars[inst] =
                Some(self.b.pure(Op::Alu(alu), Class::Scalar, Lane::B32, &operands));
            return Ok(());
        }
        let lane = if plan.varying.contains(inst) { plan.lanes[inst] } else { Lane::B32 };
        let operands = plan.ranges[args[0]].join(plan.ranges[args[args.len() - 1]]);
        if let Some(sides) = self.as_distance(inst).filter(|_| lane == Lane::B32) {
            let parts = self.for_parts(&sides, lane, |this, it| {
                let difference = this.b.alu(ISub, lane, it);
                this.b.alu(SAbs, lane, &[difference])
            });
            self.define(inst, lane, parts);
            return Ok(());
        }
        let parts = match (alu, literal) {
            (Bitcast, _) => self.vector(args[0], lane),
            (FToS | FToSSat | FToU, _) => {
                let (float, op) = self.conversion(args[0]);
                self.for_parts(&[float], lane, |this, it| this.float_to_int(alu, op, it[0]))
            }
            (USubSat, _) if lane == Lane::B32 => self.for_parts(args, lane, |this, it| {
                let greater = this.b.alu(UMax, lane, it);
                this.b.alu(ISub, lane, &[greater, it[1]])
            }),
            (UToF, _) => self.for_parts(args, lane, |this, it| this.unsigned_to_float(it[0])),
            (UDiv | UMod, Some(divisor @ 2..)) => {
                let reciprocal = Reciprocal::new(divisor, plan.ranges[args[0]], lane);
                self.for_parts(&args[..1], lane, |this, it| match alu {
                    UDiv => reciprocal.quotient(&mut this.b, it[0]),
                    _ => reciprocal.remainder(&mut this.b, it[0]),
                })
            }
            (IMul, Some(factor)) if factor > 0 && factor.count_ones() == 1 => {
                self.for_parts(&args[..1], lane, |this, it| match factor {
                    2 => this.b.alu(IAdd, lane, &[it[0], it[0]]),
                    _ => this.b.with(Shl, lane, it[0], factor.ilog2().cast_signed()),
                })
            }
            (Shl | UShr | SShr, Some(count)) => {
                let alu = if alu == SShr && plan.ranges[args[0]].lo >= 0.0 { UShr } else { alu };
                self.for_parts(&args[..1], lane, |this, it| {
                    this.b.with(alu, lane, it[0], count & 31)
                })
            }
            (Select, _) if plan.function[inst].ty == Type::BOOL => {
                self.for_parts(args, lane, |this, it| {
                    let otherwise = this.b.alu(Not, lane, &it[..1]);
                    let arms = [[it[0], it[1]], [otherwise, it[2]]]
                        .map(|pair| this.b.alu(And, lane, &pair));
                    this.b.alu(Or, lane, &arms)
                })
            }
            (Xnor | SDiv | UDiv | SRem | SMod | UMod | FConvert | SConvert | UConvert, _) => {
                return Err(Unsupported(alu.name().into()));
            }
            (Exponent | Mantissa | Scale, _) if matches!(plan.isa, Isa::Avx2) => {
                return Err(Unsupported(alu.name().into()));
            }
            _ => {
                let is_ordering = matches!(alu, SMin | SMax | UMin | UMax)
                    || alu.signature() == Signature::CompareInt;
                let is_free = is_ordering && (operands.lo >= 0.0 || lane != Lane::B32);
                let alu =
                    if is_free { with_signedness(alu, lane.holds_signed(operands)) } else { alu };
                self.for_parts(args, lane, |this, it| this.b.alu(alu, lane, it))
            }
        };
        self.define(inst, lane, parts);
        Ok(())
    }

    /// The two numbers that `inst` is the distance of, written for narrow lanes, which saturate.
    fn as_distance(&self, inst: Value) -> Option<[Value; 2]> {
        let function = self.plan.function;
        let sides: [Value; 2] = function.match_alu(inst, Alu::UMax)?;
        let [a, b] = function.match_alu(sides[0], Alu::USubSat)?;
        let is_natural = self.plan.ranges[a].join(self.plan.ranges[b]).lo >= 0.0;
        (is_natural && function.match_alu(sides[1], Alu::USubSat)? == [b, a]).then_some([a, b])
    }

    /// Interleaving leaves the samples out of order, so that is mended once, for the whole sum.
    pub(super) fn dot(&mut self, inst: Value, dot: &Dot) {
        let (short, wide) = (Lane::B16, Lane::B32);
        let mut sums: Option<Parts> = None;
        let ones = Parts::from_elem(self.b.constant(short, |_| 1), self.parts(short));
        for (alu, pairs) in [Alu::IAdd, Alu::ISub].into_iter().zip(&dot.pairs) {
            for &[(a, b), (c, d)] in pairs {
                let [a, b, c, d] = [Some(a), b, Some(c), d]
                    .map(|factor| factor.map_or(ones.clone(), |it| self.vector(it, short)));
                let add = |half: usize| {
                    let (part, op) = (half / 2, Op::Interleave { upper: half % 2 == 1 });
                    let factors = [[&a, &c], [&b, &d]]
                        .map(|it| self.b.like(op, short, &it.map(|it| it[part])));
                    let products = self.b.like(Op::Dot, short, &factors);
                    match (&sums, alu) {
                        (Some(sums), _) => self.b.alu(alu, wide, &[sums[half], products]),
                        (None, Alu::IAdd) => products,
                        (None, _) => self.b.alu(Alu::INeg, wide, &[products]),
                    }
                };
                sums = Some((0..2 * a.len()).map(add).collect());
            }
        }
        let (sums, lanes) = (sums.expect("a dot product has a pair"), self.lanes_per_part(wide));
        let in_order = |half: usize| {
            let (upper, [low, high]) = (half % 2 == 1, [sums[half & !1], sums[half | 1]]);
            if self.b.vector_bytes == 32 {
                return self.b.like(Op::Halves { upper }, wide, &[low, high]);
            }
            let first = if upper { lanes } else { 0 };
            let order =
                self.b.constant(wide, |at| (first + at) / 8 * 4 + at % 4 + at / 4 % 2 * lanes);
            self.b.like(Op::Permute, wide, &[order, low, high])
        };
        let mut totals: Parts = (0..sums.len()).map(in_order).collect();
        for (alu, terms) in [Alu::IAdd, Alu::ISub].into_iter().zip(&dot.others) {
            for &term in terms {
                for (total, part) in totals.iter_mut().zip(self.vector(term, wide)) {
                    *total = self.b.alu(alu, wide, &[*total, part]);
                }
            }
        }
        self.define(inst, wide, totals);
    }

    /// The float to convert in place of `float`, and the instruction that does it.
    pub(super) fn conversion(&self, float: Value) -> (Value, Op) {
        match self.plan.function.match_alu(float, Alu::RoundEven) {
            Some([unrounded]) => (unrounded, Op::RoundToInt),
            None => (float, Op::Alu(Alu::FToS)),
        }
    }

    /// The machine's conversions give `i32::MIN` for whatever does not fit.
    fn float_to_int(&mut self, alu: Alu, op: Op, float: Reg) -> Reg {
        let (b, lane) = (&mut self.b, Lane::B32);
        let plain = b.like(op, lane, &[float]);
        if alu == Alu::FToS {
            return plain;
        }
        let limit = b.float(INT_LIMIT);
        let is_large = b.alu(Alu::FGe, lane, &[float, limit]);
        if alu == Alu::FToU {
            let excess = b.alu(Alu::FSub, lane, &[float, limit]);
            let low_bits = b.like(op, lane, &[excess]);
            let large = b.with(Alu::BitXor, lane, low_bits, i32::MIN);
            return b.alu(Alu::Select, lane, &[is_large, large, plain]);
        }
        let [greatest, zero] = [i32::MAX, 0].map(|value| b.constant(lane, |_| value));
        let saturated = b.alu(Alu::Select, lane, &[is_large, greatest, plain]);
        let is_nan = b.alu(Alu::FNe, lane, &[float, float]);
        b.alu(Alu::Select, lane, &[is_nan, zero, saturated])
    }

    fn unsigned_to_float(&mut self, value: Reg) -> Reg {
        let (b, lane) = (&mut self.b, Lane::B32);
        let halves = [b.with(Alu::UShr, lane, value, 16), b.with(Alu::BitAnd, lane, value, 0xffff)];
        let [high, low] = halves.map(|half| b.alu(Alu::SToF, lane, &[half]));
        let weight = b.float(65536.0);
        b.alu(Alu::Fma, lane, &[high, weight, low])
    }
}

fn with_signedness(alu: Alu, signed: bool) -> Alu {
    use Alu::*;
    let pairs = [[UMin, SMin], [UMax, SMax], [ULt, SLt], [ULe, SLe], [UGt, SGt], [UGe, SGe]];
    pairs.iter().find(|pair| pair.contains(&alu)).map_or(alu, |pair| pair[usize::from(signed)])
}
