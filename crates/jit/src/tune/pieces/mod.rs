//! `choose-pieces`: computes only the one piece of a piecewise function that each sample needs.
//!
//! ```text
//! x < 100 ? x * 3 : x < 900 ? (x - 100) / 7 + 300 : ...    =>    i = the piece that x lies in
//!                                                                fma((x + a[i]) / b[i], c[i], d[i])
//! ```
//!
//! A curve of 16-bit samples is too long for a table that stays in the first cache. But however it is
//! written, with selects, clamped ramps or products with truth values, little of it is left once the
//! [key](super::keys) is known to lie in one piece. [`terms`] finds the pieces and what is left in each.
//! [`search`] writes the code that finds a key's piece, and [`merge`] one formula for all pieces, whose constants
//! are chosen by permutations. Each piece still rounds where the kernel did.
//!
//! Both treat 0 and -0 as equal, which lets a product with 0 vanish. So the pass applies only where the
//! sign of a zero is either known or of no consequence.

mod formula;
mod merge;
mod search;
mod terms;

use raddle_ir::copy::Copier;
use raddle_ir::entity::Table;
use raddle_ir::kernel::{Kernel, Size};
use raddle_ir::{Alu, Block, Function, Op, PixelOp, Type, Value};
use raddle_opt::{Range, ranges, rewrite, simplify};
use rustc_hash::FxHashMap;

use super::keys::Keys;
use super::tables::fetch_cost;
use super::{cost, leading_to, sole_result};
use crate::machine::Machine;
use formula::Formula;

/// A function with fewer selects, minima and maxima is always cheaper as it stands.
const MIN_CHOICES: usize = 4;
/// A key with no more values than this gets a table that permutations search, which is cheaper still.
const SHORT_TABLE: f64 = 256.0;
/// If the last piece starts below this, the samples have at most 12 bits, and the part of a table that they
/// read stays in the first cache. Other tables took 1.5 times as long on the `curve` kernels of `bench/pixels.py`.
const CACHED_KEYS: i32 = 1 << 12;

// The next two limits are choices that bound the compile time.

/// The most instructions of a kernel that is searched.
const MAX_INSTRUCTIONS: usize = 4000;
/// The most functions of a kernel that are cut into pieces.
const MAX_TRIES: usize = 8;

/// Replaces piecewise functions in the entry block, where that beats both their code and a table.
pub(crate) fn choose_pieces(kernel: &mut Kernel, size: Size, machine: Machine) {
    let function = kernel.function();
    let insts = &function.blocks[Block::ENTRY].insts;
    if insts.len() > MAX_INSTRUCTIONS || count_choices(function, insts) < MIN_CHOICES {
        return;
    }
    let ranges = ranges(kernel, Some(size));
    let keys = Keys::new(function, insts, &ranges);
    let mut is_understood: Table<Value, bool> =
        function.values().map(|value| function.literal(value).is_some()).collect();
    for &inst in insts {
        is_understood[inst] = keys.of(inst) == Some(inst)
            || terms::understands(function, inst, &ranges)
                && function.args(inst).iter().all(|&arg| is_understood[arg]);
    }
    let finder = Finder { kernel, insts, ranges: &ranges, is_understood, machine };

    // Walk back, so that each function is met at its last instruction.
    let mut formulas = FxHashMap::default();
    let mut is_covered = Table::filled(function.value_count(), false);
    let mut tries = 0..MAX_TRIES;
    for (position, &last) in insts.iter().enumerate().rev() {
        let Some(key) = keys.of(last).filter(|_| !is_covered[last]) else { continue };
        let code = leading_to(function, &insts[..=position], last, |value| {
            value == key || keys.is_fixed(value)
        });
        code.iter().for_each(|&inst| is_covered[inst] = true);
        if function[key].op != Op::Pixel(PixelOp::Column)
            && ranges[key].hi - ranges[key].lo >= SHORT_TABLE
            && count_choices(function, &code) >= MIN_CHOICES
            && tries.next().is_some()
            && let Some((root, formula)) = finder.formula(&code, key)
        {
            formulas.insert(root, (key, formula));
        }
    }
    if formulas.is_empty() {
        return;
    }
    rewrite(kernel.function_mut(), |b, inst| {
        let (key, formula) = formulas.get(&inst)?;
        let mut copier = Copier::out_of(&formula.function);
        copier.substitute(formula.function.params()[0], *key);
        for &inst in &formula.function.blocks[Block::ENTRY].insts {
            copier.append(b, inst);
        }
        Some(copier.value(b.function, formula.result))
    });
    simplify(kernel.function_mut());
}

fn count_choices(function: &Function, insts: &[Value]) -> usize {
    use Alu::*;
    let is_choice =
        |&&inst: &&Value| matches!(function[inst].op, Op::Alu(Select | FMin | FMax | SMin | SMax));
    insts.iter().filter(is_choice).count()
}

/// Finds the formulas that pay.
struct Finder<'a> {
    kernel: &'a Kernel,
    insts: &'a [Value],
    ranges: &'a Table<Value, Range>,
    /// Whether [`terms`] understands all the code between a value and its key.
    is_understood: Table<Value, bool>,
    machine: Machine,
}

impl Finder<'_> {
    /// Given the `code` of a function of `key`, returns an instruction in it and a cheaper formula for that.
    fn formula(&self, code: &[Value], key: Value) -> Option<(Value, Formula)> {
        let function = self.kernel.function();
        // What follows the last meeting of two paths is common to all pieces, and stays as it is.
        let is_meeting = |&&inst: &&Value| {
            let paths = function.args(inst).iter().filter(|&&arg| function.literal(arg).is_none());
            self.is_understood[inst] && function[inst].ty != Type::BOOL && paths.count() > 1
        };
        let root = *code.iter().rfind(is_meeting)?;
        let ty = function[root].ty;
        let shows_zero_sign = ty == Type::F32 && self.shows_zero_sign(root);
        if shows_zero_sign && self.ranges[root].negative_zero {
            return None;
        }
        let pieces = terms::pieces(function, root, key, self.ranges[key])?;
        let is_cached = pieces.ends.iter().rev().nth(1).is_some_and(|&end| end < CACHED_KEYS);
        let formula = Formula::new(pieces, self.ranges[key], ty, shows_zero_sign, self.machine)?;

        let last = *code.last()?;
        let total = |insts: &[Value]| insts.iter().map(|&inst| cost(function, inst)).sum::<u32>();
        let rest = leading_to(function, code, last, |value| value == root || value == key);
        let is_result = sole_result(self.kernel) == Some(last);
        let fetched = fetch_cost(self.kernel, is_result, key, self.machine);
        let otherwise = total(code).min(if is_cached { fetched } else { fetched * 3 / 2 });
        (formula.cost + total(&rest) < otherwise).then_some((root, formula))
    }

    /// Whether it could change a result if `float` had the other sign where it is 0.
    fn shows_zero_sign(&self, float: Value) -> bool {
        use Alu::*;
        let function = self.kernel.function();
        // The values whose zeros may then have the other sign too.
        let mut follows = Table::filled(function.value_count(), false);
        follows[float] = true;
        let passes_it_on = |inst: Value, follows: &Table<Value, bool>| match function[inst].op {
            Op::Alu(FAbs | FToS | FToSSat) => Some(false),
            Op::Alu(alu) if alu.is_comparison() => Some(false),
            Op::Alu(FDiv) if !follows[function.args(inst)[1]] => Some(true),
            Op::Alu(FAdd | FSub | FMul | Fma | FNeg | FMin | FMax | Select) => Some(true),
            Op::Alu(Sqrt | Floor | Ceil | Trunc | RoundEven) => Some(true),
            _ => None,
        };
        for &inst in self.insts {
            if function.args(inst).iter().any(|&arg| follows[arg]) {
                let Some(passes) = passes_it_on(inst, &follows) else { return true };
                follows[inst] = passes;
            }
        }
        !function.blocks[Block::ENTRY].terminator.edges().is_empty()
    }
}
