//! Algebraic identities on scalars. Each holds for every operand, even infinities, NaNs and signed zeros.
//!
//! A rule gives a value that exists, or emits a cheaper or more canonical instruction, to which
//! the rules apply in turn. Operands are already simplified, so that never goes deep.

use raddle_ir::{Alu, Function, Math, Op, PixelOp, Scalar, Type, Value, eval};

use super::Simplifier;

impl Simplifier<'_, '_> {
    /// A simpler value that equals `inst`, if a rule finds one.
    pub(super) fn apply_rules(&mut self, inst: Value) -> Option<Value> {
        let alu = match (self.function[inst].op, self.function.args(inst)) {
            (Op::Alu(alu), _) => alu,
            (Op::Math(Math::Rem), &[a, b]) => {
                let rest = self.function.literal_f32(a)? % self.function.literal_f32(b)?;
                return Some(self.literal(inst, rest.to_bits().into()));
            }
            (Op::Pixel(PixelOp::AnyLane), &[mask]) => {
                return self.function.literal(mask).and(Some(mask));
            }
            _ => return None,
        };
        let alu = self.order_operands(inst, alu);
        let args = self.function.args(inst);
        let args @ [a, b, c] = std::array::from_fn(|index| args[index.min(args.len() - 1)]);
        if let Some(bits) = evaluate(self.function, inst, |arg| self.function.literal(arg)) {
            return Some(self.literal(inst, bits));
        }
        if alu == Alu::Select {
            return self.select(inst, a, b, c);
        }
        self.distribute(inst, args)
            .or_else(|| self.without_zero_product(inst))
            .or_else(|| self.join_choices(inst, a, b))
            .or_else(|| self.with_literal(inst, alu, a, b))
            .or_else(|| self.on_operands(inst, alu, a, b))
            // Integers of both signednesses mix, so an operand may not have the result's type.
            .filter(|&value| self.function[value].ty == self.function[inst].ty)
    }

    fn literal(&mut self, like: Value, bits: u64) -> Value {
        self.function.leaf(Op::Literal(bits), self.function[like].ty)
    }

    fn scalar(&self, value: Value) -> Option<Scalar> {
        self.function[value].ty.as_scalar()
    }

    /// Puts a literal operand second, and otherwise the older value first, so that equal instructions
    /// look alike. Returns the operation that `inst` then has.
    fn order_operands(&mut self, inst: Value, alu: Alu) -> Alu {
        let Some(swapped) = alu.swapped() else { return alu };
        let key = |index: usize| {
            let arg = self.function.args(inst)[index];
            (self.function.literal(arg).is_some(), arg)
        };
        if key(0) <= key(1) {
            return alu;
        }
        self.function.args_mut(inst).swap(0, 1);
        self.function[inst].op = Op::Alu(swapped);
        swapped
    }

    /// Folds an operation into a choice between literals: `(c ? 1 : 0) > 0` is `c`.
    fn distribute(&mut self, inst: Value, args: [Value; 3]) -> Option<Value> {
        let choice = *args.iter().find(|&&arg| self.function.literal(arg).is_none())?;
        let [condition, yes, no] = self.function.match_alu(choice, Alu::Select)?;
        let with = |arm| {
            evaluate(self.function, inst, |arg| {
                self.function.literal(if arg == choice { arm } else { arg })
            })
        };
        let arms = [with(yes)?, with(no)?].map(|bits| self.literal(inst, bits));
        Some(self.emit(inst, Alu::Select, &[condition, arms[0], arms[1]]))
    }

    /// Folds an operation on two choices between literals, if only one of the four cases differs from
    /// the others: `(c ? 1 : 0) * (d ? 1 : 0)` is `c & d ? 1 : 0`.
    fn join_choices(&mut self, inst: Value, a: Value, b: Value) -> Option<Value> {
        let left: [Value; 3] = self.function.match_alu(a, Alu::Select)?;
        let right: [Value; 3] = self.function.match_alu(b, Alu::Select).filter(|_| a != b)?;
        // The low bit of a case says that `a` takes its second arm, and the high bit says that of `b`.
        let [first, second, third, fourth] = [0, 1, 2, 3].map(|case| {
            let arms = [(a, left[1 + case % 2]), (b, right[1 + case / 2])];
            evaluate(self.function, inst, |arg| {
                self.function.literal(arms.iter().find(|arm| arm.0 == arg).map_or(arg, |arm| arm.1))
            })
        });
        let results = [first?, second?, third?, fourth?];
        let count = |result: u64| results.iter().filter(|&&other| other == result).count();
        let odd =
            (0..4).find(|&case| count(results[case ^ 1]) == 3 && count(results[case]) == 1)?;
        let terms = [(left[0], odd % 2), (right[0], odd / 2)].map(|(condition, arm)| match arm {
            0 => condition,
            _ => self.emit(condition, Alu::Not, &[condition]),
        });
        let both = self.emit(left[0], Alu::And, &terms);
        let [yes, no] = [odd, odd ^ 1].map(|case| self.literal(inst, results[case]));
        Some(self.emit(inst, Alu::Select, &[both, yes, no]))
    }

    /// The rules for a select. One between truth values with a literal arm becomes `and` or `or`.
    fn select(&mut self, inst: Value, condition: Value, yes: Value, no: Value) -> Option<Value> {
        if let Some(truth) = self.function.literal(condition) {
            return Some(if truth != 0 { yes } else { no });
        }
        if yes == no || self.function[no].op == Op::Undef {
            return Some(yes);
        }
        if self.function[yes].op == Op::Undef {
            return Some(no);
        }
        if let Some([opposite]) = self.function.match_alu(condition, Alu::Not) {
            return Some(self.emit(inst, Alu::Select, &[opposite, no, yes]));
        }
        if self.function[inst].ty != Type::BOOL {
            return None;
        }
        let (alu, negate, other) = match (self.function.literal(yes), self.function.literal(no)) {
            (_, Some(0)) => (Alu::And, false, yes),
            (Some(1), _) => (Alu::Or, false, no),
            (Some(_), _) => (Alu::And, true, no),
            (_, Some(_)) => (Alu::Or, true, yes),
            _ => return None,
        };
        let condition = if negate { self.emit(inst, Alu::Not, &[condition]) } else { condition };
        Some(self.emit(inst, alu, &[condition, other]))
    }

    /// The rules for `a` and a literal `b`.
    fn with_literal(&mut self, inst: Value, alu: Alu, a: Value, b: Value) -> Option<Value> {
        use Alu::*;
        let bits = self.function.literal(b)?;
        let scalar = self.scalar(b)?;
        if scalar.is_float() {
            return self.with_float(inst, alu, a, eval::to_f64(bits, scalar));
        }
        let all_ones = bits == eval::truncate(u64::MAX, scalar);
        Some(match (alu, bits) {
            (IAdd | ISub | BitOr | BitXor | Or | Xor | Shl | UShr | SShr, 0) => a,
            (IMul | SDiv | UDiv | Xnor, 1) => a,
            (IMul | BitAnd | And, 0) => b,
            (BitAnd | And, _) if all_ones => a,
            (BitOr | Or, _) if all_ones => b,
            (Xor, 1) | (Xnor, 0) => self.emit(inst, Not, &[a]),
            (IMul, _) if all_ones => self.emit(inst, INeg, &[a]),
            (ISub, _) => {
                let negated = self.emit(inst, INeg, &[b]);
                self.emit(inst, IAdd, &[a, negated])
            }
            // `(x + offset) * factor + b` becomes `x * factor + (offset * factor + b)`.
            (IAdd, _) if self.function[a].op == Op::Alu(IMul) => {
                let [x, offset, factor] = self.scaled_sum(a)?;
                let [product, moved] =
                    [x, offset].map(|term| self.emit(inst, IMul, &[term, factor]));
                let both = self.emit(inst, IAdd, &[moved, b]);
                self.emit(inst, IAdd, &[product, both])
            }
            // `(x op first) op b` becomes `x op (first op b)`, whose second operand folds.
            (IAdd | IMul | BitAnd | BitOr | BitXor | SMin | SMax, _) => {
                let [inner, first] = self.function.match_alu(a, alu)?;
                self.function.literal(first)?;
                let both = self.emit(inst, alu, &[first, b]);
                self.emit(inst, alu, &[inner, both])
            }
            _ => return None,
        })
    }

    /// `fma(0, factor, c)` is the sum of `c` and a zero, for a literal factor.
    fn without_zero_product(&mut self, inst: Value) -> Option<Value> {
        let [a, b, c] = self.function.match_alu(inst, Alu::Fma)?;
        let [a, b] = [self.function.literal_f32(a)?, self.function.literal_f32(b)?];
        let zero = (a == 0.0 || b == 0.0).then(|| self.literal(inst, (a * b).to_bits().into()))?;
        Some(self.emit(inst, Alu::FAdd, &[c, zero]))
    }

    /// The parts of `(x + offset) * factor`, if the last two are literals.
    fn scaled_sum(&self, value: Value) -> Option<[Value; 3]> {
        let [sum, factor] = self.function.match_alu(value, Alu::IMul)?;
        let [x, offset] = self.function.match_alu(sum, Alu::IAdd)?;
        self.function.literal(offset).and(self.function.literal(factor))?;
        Some([x, offset, factor])
    }

    /// The rules for `a` and a float literal `b`.
    fn with_float(&mut self, inst: Value, alu: Alu, a: Value, b: f64) -> Option<Value> {
        let scalar = self.scalar(a)?;
        let (alu, a, b) = match (alu, b) {
            (Alu::FMul, 1.0) => return Some(a),
            (Alu::FAdd, 0.0) if b.is_sign_negative() => return Some(a),
            (Alu::FMul, -1.0) => return Some(self.emit(inst, Alu::FNeg, &[a])),
            (Alu::FMul, _) => (Alu::FMul, self.function.match_alu::<1>(a, Alu::FNeg)?[0], -b),
            (Alu::FSub, _) => (Alu::FAdd, a, -b),
            (Alu::FDiv, _) if has_exact_reciprocal(b, scalar) => (Alu::FMul, a, 1.0 / b),
            _ => return None,
        };
        let b = self.literal(a, eval::from_f64(b, scalar));
        Some(self.emit(inst, alu, &[a, b]))
    }

    /// The rules that look at how the operands were computed.
    fn on_operands(&mut self, inst: Value, alu: Alu, a: Value, b: Value) -> Option<Value> {
        use Alu::*;
        let source = |value: Value| match self.function[value].op {
            Op::Alu(alu) => (Some(alu), self.function.args(value)[0]),
            _ => (None, value),
        };
        let (a_op, a_inner) = source(a);
        let (b_op, b_inner) = source(b);
        Some(match (alu, a_op, b_op) {
            (FMin | FMax | SMin | SMax | UMin | UMax | BitAnd | BitOr | And | Or, ..) if a == b => {
                a
            }
            (ISub | BitXor | Xor | INe | SLt | SGt | ULt | UGt, ..) if a == b => {
                self.scalar(inst)?;
                self.literal(inst, 0)
            }
            (FNeg | INeg | BitNot | Not, ..) if a_op == Some(alu) => a_inner,
            (Bitcast, ..) if self.function[a].ty == self.function[inst].ty => a,
            (Bitcast, Some(Bitcast), _) if self.function[a_inner].ty == self.function[inst].ty => {
                a_inner
            }
            (FToHalf, Some(HalfToF), _) => a_inner,
            (FAbs, Some(FNeg | FAbs), _) => self.emit(inst, FAbs, &[a_inner]),
            (
                Floor | Ceil | Trunc | RoundEven,
                Some(Floor | Ceil | Trunc | RoundEven | SToF | UToF),
                _,
            ) => a,
            (FToS | FToSSat, Some(Trunc), _) => self.emit(inst, alu, &[a_inner]),
            (FAdd, _, Some(FNeg)) => self.emit(inst, FSub, &[a, b_inner]),
            (FAdd, Some(FNeg), _) => self.emit(inst, FSub, &[b, a_inner]),
            (FSub, _, Some(FNeg)) => self.emit(inst, FAdd, &[a, b_inner]),
            (IAdd, _, Some(INeg)) => self.emit(inst, ISub, &[a, b_inner]),
            (IAdd, Some(INeg), _) => self.emit(inst, ISub, &[b, a_inner]),
            (ISub, _, Some(INeg)) => self.emit(inst, IAdd, &[a, b_inner]),
            (Not, Some(comparison), _) => {
                let negated = comparison.negated()?;
                let args = self.function.args(a);
                self.emit(inst, negated, &[args[0], args[1]])
            }
            _ => return None,
        })
    }
}

/// The result of `inst`, if it is arithmetic on scalars and `bits` knows all its operands.
pub fn evaluate(
    function: &Function,
    inst: Value,
    bits: impl Fn(Value) -> Option<u64>,
) -> Option<u64> {
    let Op::Alu(alu) = function[inst].op else { return None };
    let args = function.args(inst);
    let [a, b, c] = std::array::from_fn(|index| bits(args[index.min(args.len() - 1)]));
    let [result, operand] = [inst, args[0]].map(|value| function[value].ty.as_scalar());
    Some(eval::alu(alu, result?, operand?, [a?, b?, c?]))
}

/// Whether `divisor` is a power of 2 whose reciprocal is normal in `scalar`.
fn has_exact_reciprocal(divisor: f64, scalar: Scalar) -> bool {
    let limit = if scalar == Scalar::F16 { 16384.0 } else { 1e37 };
    divisor.to_bits() << 12 == 0 && (1.0 / limit..=limit).contains(&divisor.abs())
}
