//! Bets that the floats of a kernel which can only be whole numbers stay below 2^24, and so can be
//! `i32`, and that its indices stay inside their arrays. That makes the counters, indices and tallies
//! of scalar code about as cheap as they are in C.
//!
//! Where ranges do not prove a bet, a trap checks it. The host then runs the kernel again with that
//! bet withdrawn, as the compilers of JavaScript do. A run that does not trap gives the bits that the
//! floats would have, and one that does has stored only what they would have stored.

use raddle_ir::cfg::Cfg;
use raddle_ir::entity::Table;
use raddle_ir::kernel::Kernel;
use raddle_ir::{Alu, Builder, ConstantKind, Function, Math, Module, Op, PixelOp, Type, Value};
use smallvec::SmallVec;

use crate::analysis::reach::reached;
use crate::{Range, ranges, rewrite};

/// The greatest magnitude of a value that is kept as an integer.
const LIMIT: i32 = (1 << 24) - 1;

/// The trap code of the first guess. It lies above the codes of a program's own faults.
pub const FIRST_GUESS: u32 = 1 << 30;

/// Makes every guess but those that are `lost`. Guess number n traps with `FIRST_GUESS + n`.
pub(crate) fn speculate_integers(kernel: &mut Kernel, lost: &[u32]) {
    let ranges = ranges(kernel, None);
    let mut function = std::mem::replace(kernel.function_mut(), Function::new(Type::VOID));
    let (order, count) = (Cfg::new(&function).order, function.value_count());
    let insts: Vec<Value> =
        order.iter().flat_map(|&it| &function.blocks[it].insts).copied().collect();
    let lost: Vec<Value> =
        lost.iter().filter_map(|&bet| insts.get(bet as usize).copied()).collect();
    let facts = Facts::new(&function, &insts, &lost);
    let mut codes = Table::filled(count, 0);
    (FIRST_GUESS..).zip(&insts).for_each(|(code, &inst)| codes[inst] = code);
    let twins = Table::filled(count, None);
    let mut it = Rewriter { module: &mut kernel.module, facts, lost, ranges, codes, twins };

    it.retype(&mut function);
    rewrite(&mut function, |b, inst| it.instruction(b, inst));
    for block in order {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        let b = &mut Builder::at(&mut function, block);
        for edge in terminator.edges_mut() {
            for (position, arg) in edge.args.iter_mut().enumerate() {
                let param = b.function.blocks[edge.target].params[position];
                if b.function[param].ty != b.function[*arg].ty {
                    *arg = b
                        .function
                        .match_alu(*arg, Alu::SToF)
                        .map_or_else(|| it.twin(b, *arg), |[it]| it);
                }
            }
        }
        b.terminate(terminator);
    }
    *kernel.function_mut() = function;
}

/// An array counts as one value, which all its elements flow into and out of.
struct Facts {
    /// Whether a float may be other than a small whole number.
    is_float: Table<Value, bool>,
    /// Whether it could show that a zero is negative, which an integer cannot be.
    sign_matters: Table<Value, bool>,
}

impl Facts {
    fn new(function: &Function, insts: &[Value], lost: &[Value]) -> Self {
        let count = function.value_count();
        let mut floats = lost.to_vec();
        floats.extend(
            function
                .values()
                .filter(|&it| function.literal_f32(it).is_some_and(|it| whole(it).is_none())),
        );
        // Each pair is a float and a value that is whole if all that flows into it is.
        let (mut flows, mut exposed) = (Vec::new(), Vec::new());
        for &inst in insts {
            use Alu::*;
            let args = function.args(inst);
            let operands = args.iter().copied().filter(|&arg| function[arg].ty == Type::F32);
            match function[inst].op {
                Op::Alu(FAdd | FSub | FMul | FMin | FMax | FAbs | FNeg | Select)
                | Op::Math(Math::Rem) => {
                    flows.extend(operands.map(|arg| (arg, inst)));
                }
                Op::Load => flows.push((array_of(function, args[0]), inst)),
                Op::Store => {
                    flows.extend(operands.map(|value| (value, array_of(function, args[0]))))
                }
                Op::Alu(SToF | FToS | FToSSat | FEq | FNe | FLt | FLe | FGt | FGe) => {}
                _ if is_rounding(function, inst) => {}
                _ => {
                    floats.push(inst);
                    exposed.extend(operands);
                }
            }
        }
        for edge in function.blocks.values().flat_map(|data| data.terminator.edges()) {
            flows.extend(
                edge.args.iter().copied().zip(function.blocks[edge.target].params.iter().copied()),
            );
        }
        let is_float = reached(count, floats, flows.iter().copied());
        exposed.extend(function.values().filter(|&value| is_float[value]));
        let roundings = insts.iter().copied().filter(|&it| is_rounding(function, it));
        let flows = flows.into_iter().chain(roundings.map(|it| (function.args(it)[0], it)));
        Self { sign_matters: reached(count, exposed, flows.map(|(from, to)| (to, from))), is_float }
    }
}

fn whole(float: f32) -> Option<i32> {
    Some(float as i32).filter(|&int| {
        (int as f32).to_bits() == float.to_bits() && int.unsigned_abs() <= LIMIT as u32
    })
}

fn is_rounding(function: &Function, inst: Value) -> bool {
    use Alu::*;
    matches!(
        function[inst].op,
        Op::Alu(Floor | Ceil | Trunc | RoundEven) | Op::Math(Math::RoundAway)
    )
}

fn array_of(function: &Function, pointer: Value) -> Value {
    function.args(pointer).first().copied().unwrap_or(pointer)
}

struct Rewriter<'a> {
    module: &'a mut Module,
    facts: Facts,
    /// The instructions whose bets have been lost.
    lost: Vec<Value>,
    /// The ranges of the floats, before any bet.
    ranges: Table<Value, Range>,
    codes: Table<Value, u32>,
    /// The integer of each whole float that has been met.
    twins: Table<Value, Option<Value>>,
}

impl Rewriter<'_> {
    fn is_whole(&self, function: &Function, value: Value) -> bool {
        function[value].ty == Type::F32 && !self.facts.is_float[value]
    }

    /// Makes whole parameters and arrays integers.
    fn retype(&mut self, function: &mut Function) {
        for block in function.blocks.keys() {
            for position in 0..function.blocks[block].params.len() {
                let param = function.blocks[block].params[position];
                if self.is_whole(function, param) {
                    let twin =
                        *self.twins[param].insert(function.add_node(Op::Param, Type::I32, &[]));
                    function.blocks[block].params[position] = twin;
                    function.rewrite(param, Op::Alu(Alu::SToF), &[twin]);
                    function.blocks[block].insts.insert(0, param);
                }
            }
        }
        for local in self.twins.keys().filter(|&it| !self.facts.is_float[it]) {
            let array =
                function[local].ty.local_pointee().and_then(|it| self.module.fixed_array(it));
            if let (Op::Local, Some((Type::F32, length))) = (function[local].op, array) {
                function[local].ty =
                    self.module.array_type(Type::I32, length as u32).local_pointer();
            }
        }
    }

    fn twin(&self, b: &mut Builder, value: Value) -> Value {
        self.twins[value]
            .unwrap_or_else(|| b.i32(b.function.literal_f32(value).map_or(0, |it| it as i32)))
    }

    fn instruction(&mut self, b: &mut Builder, inst: Value) -> Option<Value> {
        use Alu::*;
        let args: SmallVec<[Value; 3]> = b.function.args(inst).into();
        if self.twins[inst].is_some() {
            return None;
        } else if self.is_whole(b.function, inst) {
            let twin = self.arithmetic(b, inst, &args);
            return Some(b.convert(SToF, Type::F32, *self.twins[inst].insert(twin)));
        }
        let alu = match b.function[inst].op {
            Op::Access => {
                self.index(b, inst, args[1]);
                return self.memory(b, inst, &args);
            }
            Op::Store => return self.memory(b, inst, &args),
            Op::Alu(alu) if args.iter().all(|&arg| self.is_whole(b.function, arg)) => alu,
            _ => return None,
        };
        let twins: SmallVec<[Value; 3]> = args.iter().map(|&arg| self.twin(b, arg)).collect();
        let comparisons = [(FEq, IEq), (FNe, INe), (FLt, SLt), (FLe, SLe), (FGt, SGt), (FGe, SGe)];
        match comparisons.iter().find(|pair| pair.0 == alu) {
            Some(&(_, on_integers)) => Some(b.alu(on_integers, &twins)),
            None => matches!(alu, FToS | FToSSat).then(|| twins[0]),
        }
    }

    /// Bets that an index which has a constant to fall back on does not need it. A branch that is
    /// never taken costs less than a choice that the address must wait for.
    fn index(&self, b: &mut Builder, access: Value, index: Value) {
        let Some([is_inside, inside, spare]) = b.function.match_alu(index, Alu::Select) else {
            return;
        };
        if b.function.literal(spare).is_none() || self.lost.contains(&access) {
            return;
        }
        let tests = b.function.match_alu(is_inside, Alu::And).unwrap_or([is_inside, b.bool(true)]);
        for test in tests {
            let fails = b.alu(Alu::Not, &[test]);
            b.pixel(PixelOp::Trap(self.codes[access]), Type::VOID, &[fails]);
        }
        b.function.args_mut(access)[1] = inside;
    }

    /// Gives an access to a whole array the types that the array now has.
    fn memory(&mut self, b: &mut Builder, inst: Value, args: &[Value]) -> Option<Value> {
        let array = Some(array_of(b.function, args[0])).filter(|&it| !self.facts.is_float[it])?;
        if b.function[inst].op == Op::Access {
            b.function[inst].ty = Type::I32.local_pointer();
        } else if array == args[0] {
            let ty = b.function[array].ty.local_pointee()?;
            let zeros = Op::Constant(self.module.constants.intern(ty, ConstantKind::Null));
            b.function.args_mut(inst)[1] = b.function.leaf(zeros, ty);
        } else {
            b.function.args_mut(inst)[1] = self.twin(b, args[1]);
        }
        None
    }

    /// The integer of `inst`, after the traps that guard it.
    fn arithmetic(&self, b: &mut Builder, inst: Value, args: &[Value]) -> Value {
        use Alu::*;
        let twin =
            |&arg: &Value| if b.function[arg].ty == Type::F32 { self.twin(b, arg) } else { arg };
        let (twins, op): (SmallVec<[Value; 3]>, _) =
            (args.iter().map(twin).collect(), b.function[inst].op);
        let (range, factor) =
            (self.ranges[inst], twins.get(1).and_then(|&it| b.function.literal_i32(it)));
        let mut bet = Bet { b, code: self.codes[inst] };
        let keeps_sign = self.facts.sign_matters[inst] && range.negative_zero;
        match op {
            Op::Load => bet.b.inst(op, Type::I32, args),
            Op::Alu(Select) => bet.b.alu(Select, &twins),
            Op::Alu(FMin) => bet.b.alu(SMin, &twins),
            Op::Alu(FMax) => bet.b.alu(SMax, &twins),
            Op::Alu(FAbs) => {
                let negated = bet.b.alu(INeg, &twins);
                bet.b.alu(SMax, &[twins[0], negated])
            }
            Op::Alu(FNeg) => {
                bet.lose_if(keeps_sign, IEq, twins[0], 0);
                bet.b.alu(INeg, &twins)
            }
            Op::Alu(SToF) => bet.within(twins[0], [range.lo, range.hi], LIMIT),
            Op::Alu(alu @ (FAdd | FSub)) => {
                let [left, right] = [0, 1].map(|it| self.bounds(args[it]));
                let right = if alu == FAdd { right } else { [-right[1], -right[0]] };
                let bounds = [range.lo.max(left[0] + right[0]), range.hi.min(left[1] + right[1])];
                let sum = bet.b.alu(if alu == FAdd { IAdd } else { ISub }, &twins);
                bet.within(sum, bounds, LIMIT)
            }
            Op::Alu(FMul) => {
                let product = bet.b.alu(IMul, &twins);
                match factor {
                    _ if range.magnitude() <= LIMIT.into() => {}
                    Some(factor) => {
                        _ = bet.within(twins[0], self.bounds(args[0]), LIMIT / factor.abs().max(1))
                    }
                    None => _ = bet.small(op, args),
                }
                if keeps_sign {
                    // The float is a negative zero if the product is 0 and a factor is negative.
                    let (signs, zero) = (bet.b.alu(BitOr, &twins), bet.b.i32(0));
                    let is_zero = bet.b.alu(IEq, &[product, zero]);
                    let witness = bet.b.select(is_zero, signs, zero);
                    bet.lose_if(true, SLt, witness, 0);
                }
                product
            }
            Op::Math(Math::Rem) if factor.is_some_and(|it| it > 1) => {
                bet.lose_if(true, SLt, twins[0], 0);
                bet.b.alu(UMod, &twins)
            }
            _ if args.len() == 1 && self.is_whole(bet.b.function, args[0]) => twins[0],
            _ => match self.quotient(bet.b, op, args[0]) {
                Some(operands) => {
                    bet.lose_if(true, SLt, operands[0], 0);
                    bet.b.alu(UDiv, &operands)
                }
                None => {
                    let float = bet.small(op, args);
                    let bits = bet.b.convert(Bitcast, Type::I32, float);
                    bet.lose_if(keeps_sign, IEq, bits, i32::MIN);
                    bet.b.convert(FToS, Type::I32, float)
                }
            },
        }
    }

    /// The least and greatest value of a whole float.
    fn bounds(&self, value: Value) -> [f64; 2] {
        [self.ranges[value].lo.max((-LIMIT).into()), self.ranges[value].hi.min(LIMIT.into())]
    }

    /// The integers to divide, if `op` rounds down a whole number over a constant. Below the limit,
    /// no such quotient is near enough to the next integer to round up to it.
    fn quotient(&self, b: &mut Builder, op: Op, value: Value) -> Option<[Value; 2]> {
        matches!(op, Op::Alu(Alu::Floor | Alu::Trunc)).then_some(())?;
        let (dividend, divisor) = match (b.function[value].op, b.function.args(value)) {
            (Op::Alu(Alu::FDiv), &[dividend, by]) => {
                (dividend, whole(b.function.literal_f32(by)?)?)
            }
            (Op::Alu(Alu::FMul), &[dividend, by]) => {
                let factor = b.function.literal_f32(by).filter(|it| it.to_bits() << 9 == 0)?;
                (dividend, whole(factor.recip())?)
            }
            _ => return None,
        };
        (divisor > 1 && self.is_whole(b.function, dividend))
            .then(|| [self.twin(b, dividend), b.i32(divisor)])
    }
}

/// Writes the traps of one instruction.
struct Bet<'a, 'b> {
    b: &'a mut Builder<'b>,
    code: u32,
}

impl Bet<'_, '_> {
    fn lose_if(&mut self, can_happen: bool, comparison: Alu, value: Value, constant: i32) {
        if can_happen {
            let constant = self.b.i32(constant);
            let lost = self.b.alu(comparison, &[value, constant]);
            self.b.pixel(PixelOp::Trap(self.code), Type::VOID, &[lost]);
        }
    }

    /// Checks the magnitude of `value` on each side where its `bounds` exceed `limit`.
    fn within(&mut self, value: Value, bounds: [f64; 2], limit: i32) -> Value {
        self.lose_if(bounds[0] < (-limit).into(), Alu::SLt, value, -limit);
        self.lose_if(bounds[1] > limit.into(), Alu::SGe, value, limit + 1);
        value
    }

    /// Does `op` on floats, and checks that the result is a number within the limit.
    fn small(&mut self, op: Op, args: &[Value]) -> Value {
        let (float, limit) = (self.b.inst(op, Type::F32, args), self.b.f32(LIMIT as f32));
        let magnitude = self.b.alu(Alu::FAbs, &[float]);
        let is_small = self.b.alu(Alu::FLe, &[magnitude, limit]);
        let lost = self.b.alu(Alu::Not, &[is_small]);
        self.b.pixel(PixelOp::Trap(self.code), Type::VOID, &[lost]);
        float
    }
}
