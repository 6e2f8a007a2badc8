//! Computes once what both arms of a select do alike: `c ? f(a) : f(b)` becomes `f(c ? a : b)`.
//!
//! A language without functions or branches writes a formula out for each case. Lanes would compute
//! all of them, but each lane needs only its own operands. The same idea serves divergent branches on
//! GPUs (Saumya, Sundararajah and Kulkarni, "DARM: Control-Flow Melding", 2022).

use raddle_ir::{Alu, Builder, Function, Op, Type, Value};
use raddle_opt::{Varying, definition_blocks, rewrite, simplify, use_counts};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{cost, needed_only_by};

/// Saving less is not worth losing what ranges knew of each arm.
const WORTH_MELDING: i64 = 5;
/// The most instructions of an arm that are looked at. It bounds the recursion too.
const MAX_ARM: usize = 200;
/// The likeness may start at so many places in each arm, from its result backward.
const MAX_STARTS: usize = 5;
/// The search takes a fixed time for each select, and stops after so many.
const MAX_SELECTS: usize = 256;

/// A value of the first arm, and one of the second.
type Pair = [Value; 2];

pub(crate) fn meld_arms(function: &mut Function) {
    let mut insts = function.blocks.values().flat_map(|data| &data.insts);
    if !insts.any(|&inst| function[inst].op == Op::Alu(Alu::Select)) {
        return;
    }
    let (mut uses, home) = (use_counts(function), definition_blocks(function));
    let (varying, mut selects, mut changed) = (Varying::new(function), 0, false);
    rewrite(function, |b, select| {
        let [condition, yes, no] = b.function.match_alu(select, Alu::Select)?;
        selects += 1;
        (varying.contains(condition) && selects <= MAX_SELECTS).then_some(())?;
        let arms = [yes, no].map(|arm| {
            let mut room = 0..MAX_ARM;
            needed_only_by(b.function, &mut uses, arm, |inst| {
                home[inst] == home[select] && varying.contains(inst) && room.next().is_some()
            })
        });
        let (likeness, start) = Likeness::best(b.function, &arms)?;
        let melded = likeness.emit(b, condition, start, &mut FxHashMap::default());
        let [yes, no] = [0, 1].map(|side| replace(b, &arms[side], start[side], melded));
        changed = true;
        Some(b.select(condition, yes, no))
    });
    if changed {
        simplify(function);
    }
}

/// Emits again what depends on `old` in an arm, with `new` in its place. Returns the arm's result.
fn replace(b: &mut Builder<'_>, arm: &[Value], old: Value, new: Value) -> Value {
    let mut copies = FxHashMap::from_iter([(old, new)]);
    for &inst in arm.iter().rev() {
        let args = b.function.args(inst);
        if args.iter().any(|arg| copies.contains_key(arg)) {
            let args: SmallVec<[_; 3]> =
                args.iter().map(|it| *copies.get(it).unwrap_or(it)).collect();
            copies.insert(inst, b.inst(b.function[inst].op, b.function[inst].ty, &args));
        }
    }
    copies[&arm[0]]
}

/// The pairs of values below some start, with the pairs of operands of those that do the same.
#[derive(Default)]
struct Likeness(FxHashMap<Pair, Option<SmallVec<[Pair; 3]>>>);

impl Likeness {
    /// The start that saves most, if that is enough.
    fn best(function: &Function, arms: &[Vec<Value>; 2]) -> Option<(Self, Pair)> {
        let [first, second] = arms.each_ref().map(|arm| {
            arm.iter().take(MAX_STARTS).copied().filter(|&inst| function[inst].ty == Type::F32)
        });
        let members = arms.iter().flatten().copied().collect();
        let mut this = Self::default();
        let starts = first.flat_map(|a| second.clone().map(move |b| [a, b]));
        let savings = starts.map(|start| {
            this.compare(function, &members, start);
            (this.saving(function, start), start)
        });
        let (saving, start) = savings.max()?;
        (saving >= WORTH_MELDING).then_some((this, start))
    }

    /// Whether one value can stand for both. Only floats may differ, so integers keep the literal
    /// operands and the even steps that later stages look for.
    fn compare(&mut self, function: &Function, members: &FxHashSet<Value>, pair: Pair) -> bool {
        let [a, b] = pair;
        if a != b && !self.0.contains_key(&pair) {
            let is_alike = matches!(function[a].op, Op::Alu(_))
                && (function[a].op, function[a].ty) == (function[b].op, function[b].ty)
                && pair.iter().all(|value| members.contains(value))
                && self.0.len() < MAX_STARTS * MAX_ARM;
            let operands = is_alike.then(|| operand_pairs(function, pair));
            let operands =
                operands.filter(|all| all.iter().all(|&it| self.compare(function, members, it)));
            self.0.insert(pair, operands);
        }
        a == b || self.0[&pair].is_some() || pair.iter().all(|&it| function[it].ty == Type::F32)
    }

    fn saving(&self, function: &Function, start: Pair) -> i64 {
        let (mut pending, mut seen) = (vec![start], FxHashSet::default());
        let (mut saving, mut dropped) = (0, FxHashSet::default());
        while let Some(pair @ [a, b]) = pending.pop() {
            if a == b || !seen.insert(pair) {
                continue;
            }
            let Some(operands) = &self.0[&pair] else {
                saving -= 1;
                continue;
            };
            let new = pair.iter().filter(|&&inst| dropped.insert(inst)).count() as i64;
            saving += (new - 1) * i64::from(cost(function, a));
            pending.extend(operands);
        }
        saving
    }

    /// A value that is the pair's first where `condition` holds, and its second elsewhere.
    fn emit(
        &self,
        b: &mut Builder<'_>,
        condition: Value,
        pair @ [yes, no]: Pair,
        emitted: &mut FxHashMap<Pair, Value>,
    ) -> Value {
        if let Some(&value) = emitted.get(&pair).or((yes == no).then_some(&yes)) {
            return value;
        }
        let value = match &self.0[&pair] {
            None => b.select(condition, yes, no),
            Some(operands) => {
                let args: SmallVec<[_; 3]> =
                    operands.iter().map(|&it| self.emit(b, condition, it, emitted)).collect();
                b.inst(b.function[yes].op, b.function[yes].ty, &args)
            }
        };
        emitted.insert(pair, value);
        value
    }
}

/// Pairs the operands of two instructions, crosswise if they commute and look more alike so.
fn operand_pairs(function: &Function, [a, b]: Pair) -> SmallVec<[Pair; 3]> {
    let mut pairs: SmallVec<[Pair; 3]> =
        function.args(a).iter().zip(function.args(b)).map(|(&a, &b)| [a, b]).collect();
    let commutes = matches!(function[a].op, Op::Alu(Alu::FAdd | Alu::FMul | Alu::Fma));
    let agree = |a: Value, b: Value| u8::from(function[a].op == function[b].op) + u8::from(a == b);
    if let (true, &[[a, b], [c, d], ..]) = (commutes, &pairs[..])
        && agree(a, d) + agree(c, b) > agree(a, b) + agree(c, d)
    {
        pairs[..2].copy_from_slice(&[[a, d], [c, b]]);
    }
    pairs
}
