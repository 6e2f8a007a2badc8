//! `meld-arms`: computes only once what both arms of a select have in common.
//!
//! ```text
//! c ? f(a) : f(b)    =>    f(c ? a : b)
//! ```
//!
//! In a language without functions or branches, a formula is written out for each case. SIMD lanes
//! would compute every case, although they differ only in their operands. The same idea serves
//! divergent branches on GPUs (Saumya, Sundararajah and Kulkarni, "DARM: Control-Flow Melding", 2022).

use raddle_ir::{Alu, Builder, Function, Op, Type, Value};
use raddle_opt::{Varying, definition_blocks, rewrite, simplify, use_counts};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{cost, needed_only_by};

/// The least [`cost`] that melding must save. It merges the ranges of the two arms, which can make
/// later code worse, so a small saving is not worth it. This is an estimate.
const WORTH_MELDING: i64 = 5;

// The next three limits are choices that bound the compile time.

/// The most instructions of an arm that are looked at. It bounds the recursion too.
const MAX_ARM: usize = 200;
/// How many of each arm's last instructions are tried as the root of the common part.
const MAX_STARTS: usize = 5;
/// The most selects of a kernel that are searched.
const MAX_SELECTS: usize = 256;

/// A value of the first arm, and one of the second.
type Pair = [Value; 2];

/// Melds the arms of each select on a varying condition, where that saves enough.
pub(crate) fn meld_arms(function: &mut Function) {
    let mut insts = function.blocks.values().flat_map(|data| &data.insts);
    if !insts.any(|&inst| function[inst].op == Op::Alu(Alu::Select)) {
        return;
    }
    let mut uses = use_counts(function);
    let home = definition_blocks(function);
    let varying = Varying::new(function);
    let mut selects = 0;
    let mut changed = false;
    rewrite(function, |b, select| {
        let [condition, yes, no] = b.function.match_alu(select, Alu::Select)?;
        selects += 1;
        if !varying.contains(condition) || selects > MAX_SELECTS {
            return None;
        }
        // An arm is the code that only one operand of the select needs, with its result first.
        let arms = [yes, no].map(|arm| {
            let mut room = 0..MAX_ARM;
            needed_only_by(b.function, &mut uses, arm, |inst| {
                home[inst] == home[select] && varying.contains(inst) && room.next().is_some()
            })
        });
        // Emit the common part once, and then what each arm goes on to do with it.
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
                args.iter().map(|arg| *copies.get(arg).unwrap_or(arg)).collect();
            copies.insert(inst, b.inst(b.function[inst].op, b.function[inst].ty, &args));
        }
    }
    copies[&arm[0]]
}

/// A matching between the instructions of two arms. It maps each pair that has been compared to the
/// pairs of its operands if both do the same operation, and to `None` if a select must choose.
#[derive(Default)]
struct Likeness(FxHashMap<Pair, Option<SmallVec<[Pair; 3]>>>);

impl Likeness {
    /// Finds the pair of roots whose melding saves most. Returns it with the matching, if it saves enough.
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

    /// Matches `pair` and its operands, and returns whether one value can stand for both. Only floats
    /// may be chosen by a select. Integers must keep the literal operands and the constant steps between
    /// lanes that the planner looks for.
    fn compare(&mut self, function: &Function, members: &FxHashSet<Value>, pair: Pair) -> bool {
        let [a, b] = pair;
        if a != b && !self.0.contains_key(&pair) {
            let is_alike = matches!(function[a].op, Op::Alu(_))
                && (function[a].op, function[a].ty) == (function[b].op, function[b].ty)
                && pair.iter().all(|value| members.contains(value))
                && self.0.len() < MAX_STARTS * MAX_ARM;
            let operands = is_alike.then(|| operand_pairs(function, pair));
            let operands = operands
                .filter(|all| all.iter().all(|&inner| self.compare(function, members, inner)));
            self.0.insert(pair, operands);
        }
        a == b
            || self.0[&pair].is_some()
            || pair.iter().all(|&inner| function[inner].ty == Type::F32)
    }

    /// The cost of the instructions that melding from `start` removes, less one for each new select.
    fn saving(&self, function: &Function, start: Pair) -> i64 {
        let mut pending = vec![start];
        let mut seen = FxHashSet::default();
        let mut saving = 0;
        let mut dropped = FxHashSet::default();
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

    /// Emits a value that equals the pair's first where `condition` holds, and its second elsewhere.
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
                let args: SmallVec<[_; 3]> = operands
                    .iter()
                    .map(|&operand| self.emit(b, condition, operand, emitted))
                    .collect();
                b.inst(b.function[yes].op, b.function[yes].ty, &args)
            }
        };
        emitted.insert(pair, value);
        value
    }
}

/// Pairs the operands of two instructions. Commutative operands are swapped if they match better so.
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
