//! `speculate-integers`: computes the whole numbers of a per-frame program as integers, under guards.
//!
//! The languages have only floats. This pass finds those that can only be whole numbers, and *guesses*
//! that they stay below 2^24, where `i32` gives the same results. It also guesses that indices stay inside
//! their arrays. Counters, indices and tallies are then about as cheap as they are in C.
//!
//! ```text
//! n = n + 1.0    =>    n = n + 1; trap if n >= 2^24
//! ```
//!
//! Where ranges do not prove a guess, a trap checks it. After such a trap the host compiles the kernel
//! without that guess and runs it again, much as a JavaScript engine deoptimizes. A run that does not
//! trap gives the bits that the floats would have. One that traps has stored only what they would have.

use raddle_ir::cfg::Cfg;
use raddle_ir::entity::Table;
use raddle_ir::kernel::Kernel;
use raddle_ir::{Alu, Builder, ConstantKind, Function, Math, Module, Op, PixelOp, Type, Value};
use smallvec::SmallVec;

use crate::analysis::reach::{edge_flows, reached};
use crate::{Range, ranges, rewrite};

/// The greatest magnitude of a value that is kept as an integer.
const LIMIT: i32 = (1 << 24) - 1;

/// The trap code of the first guess. It lies above the codes of a program's own faults.
pub const FIRST_GUESS: u32 = 1 << 30;

/// Makes every guess but those that have `failed`. Guess number n belongs to the nth instruction in
/// reverse postorder, and traps with `FIRST_GUESS + n`.
pub(crate) fn speculate_integers(kernel: &mut Kernel, failed: &[u32]) {
    let ranges = ranges(kernel, None);
    let mut function = std::mem::replace(kernel.function_mut(), Function::placeholder());
    let order = Cfg::new(&function).order;
    let count = function.value_count();
    let insts: Vec<Value> =
        order.iter().flat_map(|&block| &function.blocks[block].insts).copied().collect();
    let failed: Vec<Value> =
        failed.iter().filter_map(|&guess| insts.get(guess as usize).copied()).collect();
    let facts = Facts::new(&function, &insts, &failed);
    let mut codes = Table::filled(count, 0);
    (FIRST_GUESS..).zip(&insts).for_each(|(code, &inst)| codes[inst] = code);
    let twins = Table::filled(count, None);
    let mut rewriter = Rewriter { module: &mut kernel.module, facts, failed, ranges, codes, twins };

    // Change the types of parameters and arrays, and then the instructions.
    rewriter.retype(&mut function);
    rewrite(&mut function, |b, inst| rewriter.instruction(b, inst));

    // Pass integers on the edges to the parameters that have become integers.
    for block in order {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        let b = &mut Builder::at(&mut function, block);
        for edge in terminator.edges_mut() {
            for (position, arg) in edge.args.iter_mut().enumerate() {
                let param = b.function.blocks[edge.target].params[position];
                if b.function[param].ty != b.function[*arg].ty {
                    *arg = match b.function.match_alu(*arg, Alu::SToF) {
                        Some([integer]) => integer,
                        None => rewriter.twin(b, *arg),
                    };
                }
            }
        }
        b.terminate(terminator);
    }
    *kernel.function_mut() = function;
}

/// Which floats can become integers. An array counts as one value that all its elements flow through.
struct Facts {
    /// Whether a float may be other than a small whole number.
    is_float: Table<Value, bool>,
    /// Whether some use could tell a negative zero from a positive one. An integer has only one zero.
    sign_matters: Table<Value, bool>,
}

impl Facts {
    fn new(function: &Function, insts: &[Value], failed: &[Value]) -> Self {
        let count = function.value_count();
        let mut floats = failed.to_vec();
        floats.extend(function.values().filter(|&value| {
            function.literal_f32(value).is_some_and(|float| whole(float).is_none())
        }));

        // A flow `(from, to)` says that `to` is whole only if `from` is. `exposed` lists the operands of
        // instructions that stay floats, which may look at the sign of a zero.
        let mut flows = Vec::new();
        let mut exposed = Vec::new();
        for &inst in insts {
            use Alu::*;
            let args = function.args(inst);
            let operands = args.iter().copied().filter(|&arg| function[arg].ty == Type::F32);
            match function[inst].op {
                Op::Alu(FAdd | FSub | FMul | FMin | FMax | FAbs | FNeg | Select)
                | Op::Math(Math::Rem) => {
                    flows.extend(operands.map(|arg| (arg, inst)));
                }
                Op::Load => flows.push((function.root(args[0]), inst)),
                Op::Store => flows.extend(operands.map(|value| (value, function.root(args[0])))),
                Op::Alu(SToF | FToS | FToSSat | FEq | FNe | FLt | FLe | FGt | FGe) => {}
                _ if is_rounding(function, inst) => {}
                _ => {
                    floats.push(inst);
                    exposed.extend(operands);
                }
            }
        }
        flows.extend(edge_flows(function));

        // Being a float spreads forward along the flows, and the need for the sign of zero spreads backward.
        let is_float = reached(count, floats, flows.iter().copied());
        exposed.extend(function.values().filter(|&value| is_float[value]));
        let roundings = insts.iter().copied().filter(|&inst| is_rounding(function, inst));
        let flows = flows.into_iter().chain(roundings.map(|inst| (function.args(inst)[0], inst)));
        Self { sign_matters: reached(count, exposed, flows.map(|(from, to)| (to, from))), is_float }
    }
}

/// `float` as an integer, if it is one within the limit and is not a negative zero.
fn whole(float: f32) -> Option<i32> {
    let int = float as i32;
    ((int as f32).to_bits() == float.to_bits() && int.unsigned_abs() <= LIMIT as u32).then_some(int)
}

fn is_rounding(function: &Function, inst: Value) -> bool {
    use Alu::*;
    matches!(
        function[inst].op,
        Op::Alu(Floor | Ceil | Trunc | RoundEven) | Op::Math(Math::RoundAway)
    )
}

struct Rewriter<'a> {
    module: &'a mut Module,
    facts: Facts,
    /// The instructions whose guesses have failed.
    failed: Vec<Value>,
    /// The ranges of the floats, before any guess.
    ranges: Table<Value, Range>,
    /// The trap code of each instruction's guess.
    codes: Table<Value, u32>,
    /// The integer of each whole float that has been met.
    twins: Table<Value, Option<Value>>,
}

impl Rewriter<'_> {
    fn is_whole(&self, function: &Function, value: Value) -> bool {
        function[value].ty == Type::F32 && !self.facts.is_float[value]
    }

    /// Changes the type of each whole parameter and array to `i32`.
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
        for local in self.twins.keys().filter(|&local| !self.facts.is_float[local]) {
            let array =
                function[local].ty.local_pointee().and_then(|ty| self.module.fixed_array(ty));
            if let (Op::Local, Some((Type::F32, length))) = (function[local].op, array) {
                function[local].ty =
                    self.module.array_type(Type::I32, length as u32).local_pointer();
            }
        }
    }

    /// The integer of a whole float. A value without a recorded one is a literal, or is undefined.
    fn twin(&self, b: &mut Builder, value: Value) -> Value {
        self.twins[value]
            .unwrap_or_else(|| b.i32(b.function.literal_f32(value).map_or(0, |float| float as i32)))
    }

    /// Rewrites an instruction that gives or uses whole floats.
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

    /// Guesses that an index is in range, where the code would fall back on a constant index if not. A
    /// branch that is never taken costs less than a select that the address must wait for.
    fn index(&self, b: &mut Builder, access: Value, index: Value) {
        let Some([is_inside, inside, spare]) = b.function.match_alu(index, Alu::Select) else {
            return;
        };
        if b.function.literal(spare).is_none() || self.failed.contains(&access) {
            return;
        }
        let tests = b.function.match_alu(is_inside, Alu::And).unwrap_or([is_inside, b.bool(true)]);
        for test in tests {
            let fails = b.alu(Alu::Not, &[test]);
            b.pixel(PixelOp::Trap(self.codes[access]), Type::VOID, &[fails]);
        }
        b.function.args_mut(access)[1] = inside;
    }

    /// Adapts an access or store to an array that has become one of integers.
    fn memory(&mut self, b: &mut Builder, inst: Value, args: &[Value]) -> Option<Value> {
        let array = b.function.root(args[0]);
        if self.facts.is_float[array] {
            return None;
        }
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

    /// Emits the integer form of `inst`, with the traps that guard it.
    fn arithmetic(&self, b: &mut Builder, inst: Value, args: &[Value]) -> Value {
        use Alu::*;
        let twin =
            |&arg: &Value| if b.function[arg].ty == Type::F32 { self.twin(b, arg) } else { arg };
        let twins: SmallVec<[Value; 3]> = args.iter().map(twin).collect();
        let op = b.function[inst].op;
        let range = self.ranges[inst];
        let factor = twins.get(1).and_then(|&twin| b.function.literal_i32(twin));
        let mut guard = Guard { b, code: self.codes[inst] };
        let keeps_sign = self.facts.sign_matters[inst] && range.negative_zero;
        match op {
            Op::Load => guard.b.inst(op, Type::I32, args),
            Op::Alu(Select) => guard.b.alu(Select, &twins),
            Op::Alu(FMin) => guard.b.alu(SMin, &twins),
            Op::Alu(FMax) => guard.b.alu(SMax, &twins),
            Op::Alu(FAbs) => {
                let negated = guard.b.alu(INeg, &twins);
                guard.b.alu(SMax, &[twins[0], negated])
            }
            Op::Alu(FNeg) => {
                guard.trap_if(keeps_sign, IEq, twins[0], 0);
                guard.b.alu(INeg, &twins)
            }
            Op::Alu(SToF) => guard.within(twins[0], [range.lo, range.hi], LIMIT),
            Op::Alu(alu @ (FAdd | FSub)) => {
                let [left, right] = [0, 1].map(|index| self.bounds(args[index]));
                let right = if alu == FAdd { right } else { [-right[1], -right[0]] };
                let bounds = [range.lo.max(left[0] + right[0]), range.hi.min(left[1] + right[1])];
                let sum = guard.b.alu(if alu == FAdd { IAdd } else { ISub }, &twins);
                guard.within(sum, bounds, LIMIT)
            }
            Op::Alu(FMul) => {
                let product = guard.b.alu(IMul, &twins);
                // The product may wrap, so the guard tests the other factor, or else the float product.
                match factor {
                    _ if range.magnitude() <= LIMIT.into() => {}
                    Some(factor) => {
                        _ = guard.within(
                            twins[0],
                            self.bounds(args[0]),
                            LIMIT / factor.abs().max(1),
                        )
                    }
                    None => _ = guard.small_float(op, args),
                }
                if keeps_sign {
                    // The float is a negative zero if the product is 0 and a factor is negative.
                    let signs = guard.b.alu(BitOr, &twins);
                    let zero = guard.b.i32(0);
                    let is_zero = guard.b.alu(IEq, &[product, zero]);
                    let witness = guard.b.select(is_zero, signs, zero);
                    guard.trap_if(true, SLt, witness, 0);
                }
                product
            }
            Op::Math(Math::Rem) if factor.is_some_and(|divisor| divisor > 1) => {
                guard.trap_if(true, SLt, twins[0], 0);
                guard.b.alu(UMod, &twins)
            }
            // Rounding a whole number does nothing.
            _ if args.len() == 1 && self.is_whole(guard.b.function, args[0]) => twins[0],
            _ => match self.quotient(guard.b, op, args[0]) {
                Some(operands) => {
                    guard.trap_if(true, SLt, operands[0], 0);
                    guard.b.alu(UDiv, &operands)
                }
                None => {
                    let float = guard.small_float(op, args);
                    let bits = guard.b.convert(Bitcast, Type::I32, float);
                    guard.trap_if(keeps_sign, IEq, bits, i32::MIN);
                    guard.b.convert(FToS, Type::I32, float)
                }
            },
        }
    }

    /// The least and greatest value of a whole float.
    fn bounds(&self, value: Value) -> [f64; 2] {
        [self.ranges[value].lo.max((-LIMIT).into()), self.ranges[value].hi.min(LIMIT.into())]
    }

    /// If `op` rounds down the quotient of a whole number and a constant, returns those two as integers.
    /// Below the limit, no such quotient is so near the next integer that the float would round up to it.
    fn quotient(&self, b: &mut Builder, op: Op, value: Value) -> Option<[Value; 2]> {
        if !matches!(op, Op::Alu(Alu::Floor | Alu::Trunc)) {
            return None;
        }
        let (dividend, divisor) = match (b.function[value].op, b.function.args(value)) {
            (Op::Alu(Alu::FDiv), &[dividend, by]) => {
                (dividend, whole(b.function.literal_f32(by)?)?)
            }
            (Op::Alu(Alu::FMul), &[dividend, by]) => {
                // The simplifier has turned a division by a power of 2 into a product.
                let factor =
                    b.function.literal_f32(by).filter(|factor| factor.to_bits() << 9 == 0)?;
                (dividend, whole(factor.recip())?)
            }
            _ => return None,
        };
        (divisor > 1 && self.is_whole(b.function, dividend))
            .then(|| [self.twin(b, dividend), b.i32(divisor)])
    }
}

/// Emits the traps that guard one guess.
struct Guard<'a, 'b> {
    b: &'a mut Builder<'b>,
    code: u32,
}

impl Guard<'_, '_> {
    /// Traps if `value comparison constant` holds. It emits nothing unless that `can_happen`.
    fn trap_if(&mut self, can_happen: bool, comparison: Alu, value: Value, constant: i32) {
        if can_happen {
            let constant = self.b.i32(constant);
            let fails = self.b.alu(comparison, &[value, constant]);
            self.b.pixel(PixelOp::Trap(self.code), Type::VOID, &[fails]);
        }
    }

    /// Checks the magnitude of `value` on each side where its `bounds` exceed `limit`.
    fn within(&mut self, value: Value, bounds: [f64; 2], limit: i32) -> Value {
        self.trap_if(bounds[0] < (-limit).into(), Alu::SLt, value, -limit);
        self.trap_if(bounds[1] > limit.into(), Alu::SGe, value, limit + 1);
        value
    }

    /// Does `op` on floats, and checks that the result is a number within the limit.
    fn small_float(&mut self, op: Op, args: &[Value]) -> Value {
        let float = self.b.inst(op, Type::F32, args);
        let limit = self.b.f32(LIMIT as f32);
        let magnitude = self.b.alu(Alu::FAbs, &[float]);
        let is_small = self.b.alu(Alu::FLe, &[magnitude, limit]);
        let fails = self.b.alu(Alu::Not, &[is_small]);
        self.b.pixel(PixelOp::Trap(self.code), Type::VOID, &[fails]);
        float
    }
}
