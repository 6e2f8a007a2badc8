//! `use-integers`: moves float arithmetic that never rounds into integers. SIMD code can then use narrow
//! lanes for it, and recognise the coordinates that it computes.
//!
//! ```text
//! floor((float(a) + float(b)) * 0.5)    =>    float((a + b) >> 1)    for bytes a and b
//! ```
//!
//! Each float that ranges show to be exact gets a *twin*: an `i32` that holds it in fixed point.
//! Conversions and comparisons then use the twins, and dead code removal takes whichever of the two
//! versions is left unused. Results do not change.

use raddle_ir::entity::Table;
use raddle_ir::{Alu, Builder, Function, Math, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::{Range, rewrite};

/// A float holds every integer up to this.
const EXACT: f64 = (1 << 24) as f64;
/// The most fraction bits of a twin. With more, it would seldom fit narrow lanes. This is a choice.
const MAX_SCALE: i32 = 12;
/// How deep a rounding is pushed through minima, maxima and selects. The limit bounds the recursion.
const MAX_ROUNDING_DEPTH: u32 = 12;

/// The fixed-point form of a float.
#[derive(Clone, Copy)]
struct Twin {
    /// The float times `2^scale`.
    value: Value,
    scale: i32,
    /// Whether it is computed without floats. If not, it replaces only conversions to integers, since
    /// converting it back to a float would add work.
    is_pure: bool,
}

/// The result of [`Twinner::divide`].
struct Division {
    /// The rounded quotient plus `bias`.
    quotient: Value,
    /// An even number that keeps the quotient from being negative.
    bias: i32,
    /// What was divided, after the offsets for the bias and for rounding.
    dividend: Value,
    divisor: i32,
}

/// Computes in `i32` what `function` computes exactly in `f32`.
pub(crate) fn use_integers(function: &mut Function, ranges: &Table<Value, Range>) {
    let mut twins = Table::filled(function.value_count(), None);

    // Make each whole float parameter an integer, which the block converts back at its start.
    let mut float_params = FxHashMap::default();
    for block in function.blocks.keys() {
        for position in 0..function.blocks[block].params.len() {
            let param = function.blocks[block].params[position];
            if function[param].ty == Type::F32
                && is_whole(ranges[param])
                && !ranges[param].negative_zero
            {
                let value = function.add_node(Op::Param, Type::I32, &[]);
                function.blocks[block].params[position] = value;
                function.rewrite(param, Op::Alu(Alu::SToF), &[value]);
                function.blocks[block].insts.insert(0, param);
                float_params.insert(value, param);
            }
        }
    }

    // Edges convert what they bring to those parameters, and the walk below finds twins for that.
    for block in function.blocks.keys() {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        let mut b = Builder::at(function, block);
        for edge in terminator.edges_mut() {
            for (position, arg) in edge.args.iter_mut().enumerate() {
                if float_params.contains_key(&b.function.blocks[edge.target].params[position]) {
                    *arg = match b.function[*arg].op {
                        Op::Undef => b.function.leaf(Op::Undef, Type::I32),
                        _ => b.convert(Alu::FToS, Type::I32, *arg),
                    };
                }
            }
        }
        b.terminate(terminator);
    }
    rewrite(function, |b, inst| Twinner { b, ranges, twins: &mut twins }.visit(inst));
}

/// Whether every value is an integer that a float holds exactly.
fn is_whole(range: Range) -> bool {
    range.grain >= 0 && range.within(-EXACT, EXACT)
}

fn scaled(number: f64, scale: i32) -> f64 {
    number * f64::from(scale).exp2()
}

/// Emits the twins for one instruction.
struct Twinner<'a, 'f> {
    b: &'a mut Builder<'f>,
    ranges: &'a Table<Value, Range>,
    twins: &'a mut Table<Value, Option<Twin>>,
}

impl Twinner<'_, '_> {
    /// Records the twin of `inst`, and returns a replacement for `inst` if the twins give one.
    fn visit(&mut self, inst: Value) -> Option<Value> {
        let node = self.b.function[inst];
        let args = self.b.function.args(inst);
        match (node.op, args) {
            (Op::Alu(Alu::FToS | Alu::FToSSat), &[float]) => {
                return self.twin(float).filter(|twin| twin.scale == 0).map(|twin| twin.value);
            }
            (Op::Alu(alu), &[x, y]) if node.ty == Type::BOOL => return self.compare(alu, x, y),
            (Op::Alu(_) | Op::Math(_), _) if node.ty == Type::F32 => {}
            _ => return None,
        }
        let range = self.ranges[inst];
        let twin = self
            .operation(inst)
            .filter(|twin| twin.scale <= MAX_SCALE && self.is_exact(inst, twin.scale));
        self.twins[inst] = twin;

        // Recompute the float from its twin, so that its float operands may become dead.
        let twin = twin
            .filter(|twin| twin.is_pure && !range.negative_zero && node.op != Op::Alu(Alu::SToF))?;
        let whole = self.b.convert(Alu::SToF, Type::F32, twin.value);
        let step = scaled(1.0, -twin.scale);
        let step = self.b.f32(step as f32);
        Some(self.b.alu(Alu::FMul, &[whole, step]))
    }

    /// Whether `float`, with `scale` fraction bits, is small enough that no operation has rounded it.
    fn is_exact(&self, float: Value, scale: i32) -> bool {
        self.ranges[float].within(-scaled(EXACT, -scale), scaled(EXACT, -scale))
    }

    /// The twin of an operand: that of a literal, a recorded one, or else a conversion of a whole float.
    fn twin(&mut self, float: Value) -> Option<Twin> {
        let range = *self.ranges.get(float).filter(|_| self.b.function[float].ty == Type::F32)?;
        if let Some(literal) = self.b.function.literal_f32(float) {
            let scale = (-range.grain).max(0);
            let value = (scale <= MAX_SCALE && self.is_exact(float, scale))
                .then(|| scaled(literal.into(), scale))?;
            return Some(Twin { value: self.b.i32(value as i32), scale, is_pure: true });
        }
        self.twins[float].or_else(|| {
            let value = is_whole(range).then(|| self.b.convert(Alu::FToS, Type::I32, float))?;
            Some(Twin { value, scale: 0, is_pure: false })
        })
    }

    fn pure_twin(&mut self, float: Value) -> Option<Twin> {
        self.twin(float).filter(|twin| twin.is_pure)
    }

    fn with(&mut self, alu: Alu, value: Value, literal: i32) -> Value {
        raddle_ir::edit::with(self.b, alu, value, literal)
    }

    /// Brings the twins of two floats to one scale. Also returns a template for the twin of a result, which
    /// has that scale and is pure if both are.
    fn aligned(&mut self, x: Value, y: Value) -> Option<([Value; 2], Twin)> {
        let twins = [self.twin(x)?, self.twin(y)?];
        let scale = twins[0].scale.max(twins[1].scale);
        if !self.is_exact(x, scale) || !self.is_exact(y, scale) {
            return None;
        }
        let values = twins.map(|twin| self.with(Alu::IMul, twin.value, 1 << (scale - twin.scale)));
        Some((values, Twin { scale, is_pure: twins[0].is_pure && twins[1].is_pure, ..twins[0] }))
    }

    /// Emits the twin of an instruction. The caller must still check that it is exact at its scale.
    fn operation(&mut self, inst: Value) -> Option<Twin> {
        use Alu::*;
        if !self.is_exact(inst, 0) {
            return None;
        }
        let whole = |value| Twin { value, scale: 0, is_pure: true };
        let alu = match (self.b.function[inst].op, self.b.function.args(inst)) {
            (Op::Alu(alu), _) => alu,
            (Op::Math(Math::Rem), &[x, y]) => return self.remainder(x, y),
            _ => return None,
        };
        Some(match (alu, self.b.function.args(inst)) {
            (SToF, &[value]) => whole(value),
            (FNeg | FAbs, &[x]) => {
                let twin = self.twin(x)?;
                Twin { value: self.b.alu(integer_form(alu)?, &[twin.value]), ..twin }
            }
            (FAdd | FSub | FMin | FMax, &[x, y]) => {
                let (values, like) = self.aligned(x, y)?;
                Twin { value: self.b.alu(integer_form(alu)?, &values), ..like }
            }
            (Select, &[condition, x, y]) => {
                let ([yes, no], like) = self.aligned(x, y)?;
                Twin { value: self.b.select(condition, yes, no), ..like }
            }
            (FMul, &[x, y]) => self.product(x, y)?,
            (Fma, &[x, y, z]) => {
                let twins = [self.product(x, y)?, self.twin(z)?];
                let scale = twins[0].scale.max(twins[1].scale);
                // The terms may wrap, since the sum is in range.
                let terms =
                    twins.map(|twin| self.with(IMul, twin.value, 1 << (scale - twin.scale)));
                Twin {
                    value: self.b.alu(IAdd, &terms),
                    scale,
                    is_pure: twins[0].is_pure && twins[1].is_pure,
                }
            }
            (Floor, &[x]) => whole(self.floor(x)?),
            (Trunc, &[x]) if self.ranges[x].lo >= 0.0 => whole(self.floor(x)?),
            (RoundEven, &[x]) => whole(self.round(x, 0, &mut FxHashMap::default())?),
            _ => return None,
        })
    }

    /// The twin of `x * y`. Trailing zeros of a literal factor lower the scale instead.
    fn product(&mut self, x: Value, y: Value) -> Option<Twin> {
        let (left, right) = (self.twin(x)?, self.twin(y)?);
        let scale = left.scale + right.scale;
        let is_pure = left.is_pure && right.is_pure;
        if let Some(factor) = self.b.function.literal_i32(right.value) {
            let shared = scale.min(factor.trailing_zeros() as i32);
            let value = self.with(Alu::IMul, left.value, factor >> shared);
            return Some(Twin { value, scale: scale - shared, is_pure });
        }
        Some(Twin { value: self.b.alu(Alu::IMul, &[left.value, right.value]), scale, is_pure })
    }

    /// The twin of `x % y`, for a positive literal `y` and an `x` that is not negative.
    fn remainder(&mut self, x: Value, y: Value) -> Option<Twin> {
        let literal = self
            .b
            .function
            .literal_f32(y)
            .filter(|&divisor| divisor > 0.0 && self.ranges[x].lo >= 0.0)?;
        let ([dividend, _], like) = self.aligned(x, y)?;
        let divisor = scaled(literal.into(), like.scale) as i32;
        let value = match divisor.count_ones() {
            1 => self.with(Alu::BitAnd, dividend, divisor - 1),
            _ => self.with(Alu::UMod, dividend, divisor),
        };
        Some(Twin { value, is_pure: true, ..like })
    }

    /// If `float` divides a twin by a constant, and both fit 16 bits, emits that as an integer division.
    /// The quotient is rounded down after `halves` times one half is added. With such small operands, the
    /// float quotient is never rounded onto an integer or a tie, so both agree.
    fn divide(&mut self, float: Value, halves: i32) -> Option<Division> {
        let [x, y] = self.b.function.match_alu(float, Alu::FDiv)?;
        let twin = self.pure_twin(x)?;
        let literal = self.b.function.literal_f32(y)?;
        let divisor = scaled(literal.into(), twin.scale);
        if divisor.fract() != 0.0 || divisor <= 1.0 {
            return None;
        }
        let bias = (-scaled(self.ranges[x].lo, twin.scale) / divisor / 2.0).ceil().max(0.0) * 2.0;
        let offset = bias * divisor + (divisor * f64::from(halves) / 2.0).floor();
        if divisor.max(scaled(self.ranges[x].hi, twin.scale) + offset) >= f64::from(1 << 16) {
            return None;
        }
        let dividend = self.with(Alu::IAdd, twin.value, offset as i32);
        let quotient = self.with(Alu::UDiv, dividend, divisor as i32);
        Some(Division { quotient, bias: bias as i32, dividend, divisor: divisor as i32 })
    }

    fn floor(&mut self, float: Value) -> Option<Value> {
        if let Some(twin) = self.pure_twin(float) {
            return Some(self.with(Alu::SShr, twin.value, twin.scale));
        }
        let Division { quotient, bias, .. } = self.divide(float, 0)?;
        Some(self.with(Alu::ISub, quotient, bias))
    }

    /// Emits `float` rounded to the nearest integer, ties to even. Rounding is monotonic, so it may move
    /// before a minimum or maximum. The clamp of a store can then become a saturating pack.
    fn round(
        &mut self,
        float: Value,
        depth: u32,
        known: &mut FxHashMap<Value, Option<Value>>,
    ) -> Option<Value> {
        if let Some(&result) = known.get(&float) {
            return result;
        }
        let function = &self.b.function;
        let is_clamp = matches!(function[float].op, Op::Alu(Alu::FMin | Alu::FMax))
            && function.literal(function.args(float)[1]).is_some();
        let result = match self.pure_twin(float) {
            Some(twin) if twin.scale == 0 => Some(twin.value),
            Some(twin) if !is_clamp || depth >= MAX_ROUNDING_DEPTH => {
                // Add just under a half, and one more if that makes a tie go to the even integer.
                let shifted = self.with(Alu::SShr, twin.value, twin.scale);
                let odd = self.with(Alu::BitAnd, shifted, 1);
                let biased = self.with(Alu::IAdd, twin.value, (1 << (twin.scale - 1)) - 1);
                let sum = self.b.alu(Alu::IAdd, &[biased, odd]);
                Some(self.with(Alu::SShr, sum, twin.scale))
            }
            _ if depth < MAX_ROUNDING_DEPTH => self.round_operands(float, depth + 1, known),
            _ => None,
        };
        known.insert(float, result);
        result
    }

    /// Rounds `float` by rounding its operands, or by an integer division.
    fn round_operands(
        &mut self,
        float: Value,
        depth: u32,
        known: &mut FxHashMap<Value, Option<Value>>,
    ) -> Option<Value> {
        let Op::Alu(alu) = self.b.function[float].op else { return None };
        match (alu, self.b.function.args(float)) {
            (Alu::FMin | Alu::FMax, &[x, y]) => {
                let operands = [self.round(x, depth, known)?, self.round(y, depth, known)?];
                Some(self.b.alu(integer_form(alu)?, &operands))
            }
            (Alu::Select, &[condition, x, y]) => {
                let (yes, no) = (self.round(x, depth, known)?, self.round(y, depth, known)?);
                Some(self.b.select(condition, yes, no))
            }
            (Alu::FNeg | Alu::FAbs, &[x]) => {
                let rounded = self.round(x, depth, known)?;
                Some(self.b.alu(integer_form(alu)?, &[rounded]))
            }
            _ => {
                // This rounds ties up. Only an even divisor has ties, and they must go to even.
                let Division { mut quotient, bias, dividend, divisor } = self.divide(float, 1)?;
                if divisor % 2 == 0 {
                    let back = self.with(Alu::IMul, quotient, divisor);
                    let is_tie = self.b.alu(Alu::IEq, &[back, dividend]);
                    let even = self.with(Alu::BitAnd, quotient, !1);
                    quotient = self.b.select(is_tie, even, quotient);
                }
                Some(self.with(Alu::ISub, quotient, bias))
            }
        }
    }

    /// Emits a comparison of floats as one of their twins. A literal is rounded so that the result stays.
    fn compare(&mut self, alu: Alu, x: Value, y: Value) -> Option<Value> {
        let comparison = integer_form(alu)?;
        if let Some(literal) =
            self.b.function.literal_f32(y).filter(|literal| f64::from(literal.abs()) <= EXACT)
        {
            let twin = self.pure_twin(x)?;
            let limit = scaled(literal.into(), twin.scale);
            let limit = match alu {
                Alu::FLt | Alu::FGe => limit.ceil(),
                Alu::FLe | Alu::FGt => limit.floor(),
                _ if limit.fract() == 0.0 => limit,
                _ => return None,
            };
            return Some(self.with(comparison, twin.value, limit as i32));
        }
        let (values, like) = self.aligned(x, y)?;
        like.is_pure.then(|| self.b.alu(comparison, &values))
    }
}

fn integer_form(alu: Alu) -> Option<Alu> {
    use Alu::*;
    Some(match alu {
        FAdd => IAdd,
        FSub => ISub,
        FNeg => INeg,
        FAbs => SAbs,
        FMin => SMin,
        FMax => SMax,
        FEq => IEq,
        FNe => INe,
        FLt => SLt,
        FLe => SLe,
        FGt => SGt,
        FGe => SGe,
        _ => return None,
    })
}
