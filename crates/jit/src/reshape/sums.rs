//! Regroups sums of integers, which wrap and so may go in any order.
//!
//! The terms from each row of a window are summed first, without their common factor. The rows of
//! a separable filter then have one pattern, and neighbouring output rows share those sums. Terms
//! of equal weight are added before they are multiplied.

use std::collections::BTreeMap;

use raddle_ir::entity::Table;
use raddle_ir::{Alu, Builder, Function, Op, Value};
use raddle_opt::{rewrite, simplify, use_counts};

use super::window_offset;

/// A value and its weight.
type Term = (Value, i32);

pub(super) fn group_sums(function: &mut Function) {
    let uses = use_counts(function);
    let mut is_inner = Table::filled(function.value_count(), false);
    for &inst in function.blocks.values().flat_map(|data| &data.insts) {
        for (operand, _) in linear_operands(function, inst).into_iter().flatten() {
            is_inner[operand] = uses[operand] == 1
                || matches!(function[operand].op, Op::Alu(Alu::IMul | Alu::INeg));
        }
    }
    rewrite(function, |b, inst| {
        let mut pending = linear_operands(b.function, inst).filter(|_| !is_inner[inst])?;
        // Each row's terms by column; all that is not a window's sample forms one more row.
        let mut rows = BTreeMap::<Option<(u32, i32)>, BTreeMap<(i32, Value), i32>>::new();
        while let Some((value, weight)) = pending.pop() {
            if let Some(operands) = linear_operands(b.function, value).filter(|_| is_inner[value]) {
                pending.extend(
                    operands
                        .into_iter()
                        .map(|(operand, factor)| (operand, factor.wrapping_mul(weight))),
                );
                continue;
            }
            let offset = window_offset(b.function, value);
            let row = rows.entry(offset.map(|(input, [_, dy])| (input, dy))).or_default();
            let total = row.entry((offset.map_or(0, |(_, [dx, _])| dx), value)).or_default();
            *total = total.wrapping_add(weight);
        }
        if rows.keys().flatten().count() < 2 {
            return None;
        }
        let sums: Vec<Term> = rows
            .into_values()
            .map(|row| {
                sum(b, row.into_iter().map(|((_, value), weight)| (value, weight)).collect())
            })
            .collect();
        let (total, factor) = sum(b, sums);
        Some(scale(b, total, factor))
    });
    simplify(function);
}

/// The terms that an instruction adds up, if that is all it does.
fn linear_operands(function: &Function, inst: Value) -> Option<Vec<Term>> {
    Some(match (function[inst].op, function.args(inst)) {
        (Op::Alu(Alu::IAdd), &[a, b]) => vec![(a, 1), (b, 1)],
        (Op::Alu(Alu::ISub), &[a, b]) => vec![(a, 1), (b, -1)],
        (Op::Alu(Alu::INeg), &[a]) => vec![(a, -1)],
        (Op::Alu(Alu::IMul), &[a, b]) => vec![(a, function.literal_i32(b)?)],
        _ => return None,
    })
}

/// Adds up `terms` but for a common factor, which it returns as the sum's weight.
fn sum(b: &mut Builder<'_>, mut terms: Vec<Term>) -> Term {
    terms.retain(|term| term.1 != 0);
    let Some(&(_, first)) = terms.first() else { return (b.i32(0), 0) };
    let common = terms
        .iter()
        .fold(0, |common, term| gcd(common, term.1.unsigned_abs()))
        .cast_signed()
        .wrapping_mul(first.signum());
    terms.iter_mut().for_each(|term| term.1 = term.1.wrapping_div(common));
    terms.sort_by_key(|term| term.1.unsigned_abs());
    let mut total = b.i32(0);
    for group in terms.chunk_by(|a, b| a.1.unsigned_abs() == b.1.unsigned_abs()) {
        let (mut part, weight) = group[0];
        for &(value, other) in &group[1..] {
            part = b.alu(if other == weight { Alu::IAdd } else { Alu::ISub }, &[part, value]);
        }
        let part = scale(b, part, weight.wrapping_abs());
        total = b.alu(if weight > 0 { Alu::IAdd } else { Alu::ISub }, &[total, part]);
    }
    (total, common)
}

fn scale(b: &mut Builder<'_>, value: Value, factor: i32) -> Value {
    let factor = b.i32(factor);
    b.alu(Alu::IMul, &[value, factor])
}

fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}
