//! Lowers arithmetic.
//!
//! An operation runs in a general register if the plan makes its result a scalar and it has a scalar
//! form. Otherwise it runs in vectors, once for each part.

use raddle_ir::{Alu, Op as IrOp, Signature, Type, Value};
use raddle_opt::{MathTarget, Range};

use super::division::Reciprocal;
use super::{Lowerer, Parts};
use crate::Unsupported;
use crate::lane::{Class, Lane, Op, Reg};
use crate::plan::{Dot, has_scalar_form, weight_of};

impl Lowerer<'_> {
    /// Lowers `inst`, which applies `alu` to `args`.
    pub(super) fn arithmetic(
        &mut self,
        inst: Value,
        alu: Alu,
        args: &[Value],
    ) -> Result<(), Unsupported> {
        if let Some(scalar) = self.scalar_arithmetic(inst, alu, args) {
            self.scalars[inst] = Some(scalar);
            return Ok(());
        }
        let lane = if self.plan.varying.contains(inst) { self.plan.lanes[inst] } else { Lane::B32 };
        let shares_weight =
            self.plan.is_weighted && self.plan.varying.contains(inst) && self.parts(Lane::B32) > 1;
        let parts = match weight_of(self.plan.function, inst).filter(|_| shares_weight) {
            Some(position) => self.weighted_product(alu, args, position),
            None => self.vector_arithmetic(inst, alu, args, lane)?,
        };
        self.define(inst, lane, parts);
        Ok(())
    }

    /// Computes a product with the constant at `position`, which is loaded once for all parts.
    fn weighted_product(&mut self, alu: Alu, args: &[Value], position: usize) -> Parts {
        let constant = self.vector(args[position], Lane::B32)[0];
        let weight =
            self.b.effect(self.b.program.insts[constant].op, Class::Vector, Lane::B32, &[]);
        self.for_parts(args, Lane::B32, |this, regs| {
            let mut regs = Parts::from_slice(regs);
            regs[position] = weight;
            this.b.alu(alu, Lane::B32, &regs)
        })
    }

    /// Computes `inst` straight into a general register, if that can be done.
    fn scalar_arithmetic(&mut self, inst: Value, alu: Alu, args: &[Value]) -> Option<Reg> {
        use Alu::*;
        let plan = self.plan;
        if has_scalar_form(alu) && args.iter().chain([&inst]).all(|&value| self.is_scalar(value)) {
            let operands: Parts = args.iter().map(|&arg| self.scalar(arg)).collect();
            return Some(self.scalar_alu(alu, &operands, plan.ranges[args[0]]));
        }

        // Uniform floats live in vectors, but their first lanes can be compared into the flags.
        if self.is_scalar(inst) && matches!(alu, FLt | FLe | FGt | FGe) {
            let operands = [args[0], args[1]].map(|arg| self.vector(arg, Lane::B32)[0]);
            return Some(self.b.pure(Op::Alu(alu), Class::Scalar, Lane::B32, &operands));
        }
        None
    }

    /// Emits an operation that [has a scalar form](has_scalar_form). `first` is the range of its first operand.
    pub(super) fn scalar_alu(&mut self, alu: Alu, operands: &[Reg], first: Range) -> Reg {
        let lane = Lane::B32;
        match (alu, operands) {
            (Alu::UMulHigh, _) => self.b.like(Op::MulHigh, lane, operands),
            (Alu::UDiv | Alu::UMod, &[dividend, divisor]) => {
                let literal = self.b.program.int(divisor);
                self.division(alu, [dividend, divisor], literal, first, lane)
            }
            _ => self.b.alu(alu, lane, operands),
        }
    }

    /// Emits `udiv` or `umod` on scalars or on vectors. `literal` is the divisor, if that is constant.
    fn division(
        &mut self,
        alu: Alu,
        [dividend, divisor]: [Reg; 2],
        literal: Option<i32>,
        dividends: Range,
        lane: Lane,
    ) -> Reg {
        let b = &mut self.b;
        let quotient = match (alu, literal) {
            (Alu::UDiv, Some(power)) if power.count_ones() == 1 => {
                return b.with(Alu::UShr, lane, dividend, power.trailing_zeros().cast_signed());
            }
            (_, Some(power)) if power.count_ones() == 1 => {
                return b.with(Alu::BitAnd, lane, dividend, power.wrapping_sub(1));
            }
            (_, Some(number @ 2..)) => {
                Reciprocal::new(number, dividends, lane).quotient(b, dividend)
            }
            _ if b.class(dividend) == Class::Scalar => {
                let safe = b.with(Alu::UMax, lane, divisor, 1);
                b.alu(Alu::UDiv, lane, &[dividend, safe])
            }
            _ => self.divide(dividend, divisor),
        };
        if alu == Alu::UDiv {
            return quotient;
        }
        let whole = self.b.alu(Alu::IMul, lane, &[quotient, divisor]);
        self.b.alu(Alu::ISub, lane, &[dividend, whole])
    }

    /// Converts half floats, one in each 32-bit lane, to floats.
    pub(super) fn half_to_float(&mut self, halves: Reg) -> Reg {
        let packed = self.narrow(Parts::from_slice(&[halves]), Lane::B32, Lane::B16, true);
        self.b.like(Op::FromHalf, Lane::B32, &packed)
    }

    /// Computes `inst` in vectors of `lane`, and expands the operations that no machine has.
    pub(super) fn vector_arithmetic(
        &mut self,
        inst: Value,
        alu: Alu,
        args: &[Value],
        lane: Lane,
    ) -> Result<Parts, Unsupported> {
        use Alu::*;
        let plan = self.plan;
        let literal = args.get(1).and_then(|&arg| plan.function.literal_i32(arg));
        if let Some(sides) = self.as_absolute_difference(inst) {
            return Ok(
                self.for_parts(&sides, lane, |this, regs| this.b.like(Op::Distance, lane, regs))
            );
        }
        Ok(match (alu, literal) {
            (Bitcast, _) => self.vector(args[0], lane),
            (FToS | FToSSat | FToU, _) => {
                let (float, op) = self.conversion(alu, args[0]);
                self.for_parts(&[float], lane, |this, regs| this.b.like(op, lane, regs))
            }
            (FMin | FMax, _) => {
                let op = self.extreme(alu, args[0], args[1]);
                self.for_parts(args, lane, |this, regs| this.b.like(op, lane, regs))
            }
            (UDiv | UMod, _) => self.for_parts(args, lane, |this, regs| {
                this.division(alu, [regs[0], regs[1]], literal, plan.ranges[args[0]], lane)
            }),
            (UMulHigh, _) => {
                self.for_parts(args, lane, |this, regs| this.b.like(Op::MulHigh, lane, regs))
            }
            (HalfToF, _) => self.for_parts(args, lane, |this, regs| this.half_to_float(regs[0])),
            (FToHalf, _) => self.for_parts(args, lane, |this, regs| {
                let halves = this.b.like(Op::ToHalf, lane, regs);
                this.b.like(Op::Widen { signed: false, upper: false }, Lane::B16, &[halves])
            }),
            (Xnor, _) => self.for_parts(args, lane, |this, regs| {
                let differ = this.b.alu(Xor, lane, regs);
                this.b.alu(Not, lane, &[differ])
            }),
            (IMul, Some(factor)) if factor > 0 && factor.count_ones() == 1 => {
                self.for_parts(&args[..1], lane, |this, regs| match factor {
                    2 => this.b.alu(IAdd, lane, &[regs[0], regs[0]]),
                    _ => this.b.with(Shl, lane, regs[0], factor.ilog2().cast_signed()),
                })
            }
            (Shl | UShr | SShr, Some(count)) => {
                let alu = if alu == SShr && plan.ranges[args[0]].lo >= 0.0 { UShr } else { alu };
                self.for_parts(&args[..1], lane, |this, regs| {
                    this.b.with(alu, lane, regs[0], count & 31)
                })
            }
            (Select, _) if plan.function[inst].ty == Type::BOOL => {
                self.for_parts(args, lane, |this, regs| {
                    let otherwise = this.b.alu(Not, lane, &regs[..1]);
                    let arms = [[regs[0], regs[1]], [otherwise, regs[2]]]
                        .map(|pair| this.b.alu(And, lane, &pair));
                    this.b.alu(Or, lane, &arms)
                })
            }
            (SDiv | SRem | SMod | FConvert | SConvert | UConvert, _) => {
                return Err(Unsupported(alu.name().into()));
            }
            (Exponent | Mantissa | Scale, _)
                if plan.machine.math() != MathTarget::CpuWithExponents =>
            {
                return Err(Unsupported(alu.name().into()));
            }
            _ => {
                // A narrow lane is signed or unsigned as its range needs, whatever the operation says.
                // Where both would do, signed is taken, since AVX2 has only signed comparisons.
                let operands = plan.ranges[args[0]].join(plan.ranges[args[args.len() - 1]]);
                let is_ordering = matches!(alu, SMin | SMax | UMin | UMax)
                    || alu.signature() == Signature::CompareInt;
                let is_free = is_ordering && (operands.lo >= 0.0 || lane != Lane::B32);
                let alu =
                    if is_free { with_signedness(alu, lane.holds_signed(operands)) } else { alu };
                self.for_parts(args, lane, |this, regs| this.b.alu(alu, lane, regs))
            }
        })
    }

    /// The operation for the minimum or maximum of two floats. The IR's gives `b` for a NaN on either side and for
    /// two zeros, but some machines have only IEEE's, which mostly does as well.
    fn extreme(&self, alu: Alu, a: Value, b: Value) -> Op {
        let [first, second] = [a, b].map(|value| self.plan.ranges[value]);
        let [negative, positive] = if alu == Alu::FMin { [first, second] } else { [second, first] };
        let zeros_matter = negative.negative_zero && positive.lo <= 0.0 && positive.hi >= 0.0;
        // IEEE's skips only a quiet NaN, and arithmetic gives no other.
        let is_quiet = matches!(
            self.plan.function[a].op,
            IrOp::Alu(Alu::FAdd | Alu::FSub | Alu::FMul | Alu::FDiv | Alu::Fma | Alu::Sqrt)
        );
        match zeros_matter || first.nan && (second.nan || !is_quiet) {
            true => Op::Alu(alu),
            false => Op::Extreme { alu, skips_nan: first.nan },
        }
    }

    /// If `inst` is `abs(a - b)` in the form that the `saturate` pass writes, returns `a` and `b`.
    fn as_absolute_difference(&self, inst: Value) -> Option<[Value; 2]> {
        let function = self.plan.function;
        let sides: [Value; 2] = function.match_alu(inst, Alu::UMax)?;
        let [a, b] = function.match_alu(sides[0], Alu::USubSat)?;
        let is_natural = self.plan.ranges[a].join(self.plan.ranges[b]).lo >= 0.0;
        (is_natural && function.match_alu(sides[1], Alu::USubSat)? == [b, a]).then_some([a, b])
    }

    /// Lowers a sum that the plan has made a dot product.
    pub(super) fn dot(&mut self, inst: Value, dot: &Dot) {
        let short = Lane::B16;
        let wide = Lane::B32;

        // Accumulate the pairs of products.
        let mut sums: Option<Parts> = None;
        let ones = Parts::from_elem(self.b.constant(short, |_| 1), self.parts(short));
        for (alu, pairs) in [Alu::IAdd, Alu::ISub].into_iter().zip(&dot.pairs) {
            for &[(a, b), (c, d)] in pairs {
                let [a, b, c, d] = [Some(a), b, Some(c), d]
                    .map(|factor| factor.map_or(ones.clone(), |value| self.vector(value, short)));
                let add = |half: usize| {
                    let factors = [&a, &b, &c, &d].map(|parts| parts[half / 2]);
                    let products = self.b.like(Op::Dot { upper: half % 2 == 1 }, short, &factors);
                    match (&sums, alu) {
                        (Some(sums), _) => self.b.alu(alu, wide, &[sums[half], products]),
                        (None, Alu::IAdd) => products,
                        (None, _) => self.b.alu(Alu::INeg, wide, &[products]),
                    }
                };
                sums = Some((0..2 * a.len()).map(add).collect());
            }
        }

        // Put the samples back in order once, for the whole sum.
        let sums = sums.expect("a dot product has a pair");
        let in_order = |half: usize| {
            let op = Op::OrderDots { upper: half % 2 == 1 };
            self.b.like(op, wide, &[sums[half & !1], sums[half | 1]])
        };
        let mut totals: Parts = (0..sums.len()).map(in_order).collect();

        // Add and subtract the terms that are not in a pair.
        for (alu, terms) in [Alu::IAdd, Alu::ISub].into_iter().zip(&dot.others) {
            for &term in terms {
                for (total, part) in totals.iter_mut().zip(self.vector(term, wide)) {
                    *total = self.b.alu(alu, wide, &[*total, part]);
                }
            }
        }
        self.define(inst, wide, totals);
    }

    /// Returns the float to convert in place of `float`, and the operation that converts it as `alu` says. A
    /// rounding before the conversion is folded into it.
    pub(super) fn conversion(&self, alu: Alu, float: Value) -> (Value, Op) {
        match self.plan.function.match_alu(float, Alu::RoundEven) {
            Some([unrounded]) => (unrounded, Op::Round(alu)),
            None => (float, Op::Alu(alu)),
        }
    }
}

/// The signed or unsigned counterpart of a comparison, minimum or maximum.
fn with_signedness(alu: Alu, signed: bool) -> Alu {
    use Alu::*;
    let pairs = [[UMin, SMin], [UMax, SMax], [ULt, SLt], [ULe, SLe], [UGt, SGt], [UGe, SGe]];
    pairs.iter().find(|pair| pair.contains(&alu)).map_or(alu, |pair| pair[usize::from(signed)])
}
