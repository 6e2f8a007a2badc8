//! Reassociates integer sums, minima and maxima over a window, so that `combine-rows` finds more to share.
//!
//! The terms from each row of the window are combined first, and a sum's common factor is taken out.
//! All rows of a separable filter then have the same code, which neighbouring output rows can share.
//! Terms of equal weight are added before they are multiplied.
//!
//! ```text
//! a0 + 2*a1 + a2 + 2*b0 + 4*b1 + 2*b2    =>    (a0 + a2 + 2*a1) + 2 * (b0 + b2 + 2*b1)
//! ```

use std::collections::BTreeMap;

use raddle_ir::entity::Table;
use raddle_ir::kernel::window_offset;
use raddle_ir::order::sort_by_key;
use raddle_ir::{Alu, Builder, Function, Op, Value};
use raddle_opt::{rewrite, simplify, use_counts};

/// A value and its weight.
type Term = (Value, i32);

/// Regroups each tree of sums, minima or maxima that has terms from two or more rows.
pub(super) fn group_by_rows(function: &mut Function) {
    // Mark the inner nodes of the trees. Only their roots are rewritten.
    let uses = use_counts(function);
    let mut is_inner = Table::filled(function.value_count(), false);
    for &inst in function.blocks.values().flat_map(|data| &data.insts) {
        let Some((kind, operands)) = terms(function, inst) else { continue };
        for (operand, _) in operands {
            let Some((inner_kind, inner)) = terms(function, operand) else { continue };
            // A shared multiple of a sample is cheap to take apart for each of its uses.
            let is_multiple =
                matches!(inner[..], [(value, _)] if window_offset(function, value).is_some());
            is_inner[operand] |= inner_kind == kind && (uses[operand] == 1 || is_multiple);
        }
    }
    rewrite(function, |b, inst| {
        if is_inner[inst] {
            return None;
        }
        let (kind, mut pending) = terms(b.function, inst)?;

        // Collect the leaves by row and then by column. Those outside the window form one more row.
        let mut rows = BTreeMap::<Option<(u32, i32)>, BTreeMap<(i32, Value), i32>>::new();
        while let Some((value, weight)) = pending.pop() {
            if let Some((_, operands)) = terms(b.function, value)
                .filter(|&(inner_kind, _)| inner_kind == kind && is_inner[value])
            {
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

        // Combine the terms of each row, and then the rows.
        let mut combine = |terms: Vec<Term>| match kind {
            Alu::IAdd => sum(b, terms),
            _ => (
                terms[1..].iter().fold(terms[0].0, |extreme, term| b.alu(kind, &[extreme, term.0])),
                1,
            ),
        };
        let rows = rows
            .into_values()
            .map(|row| row.into_iter().map(|((_, value), weight)| (value, weight)).collect());
        let rows = rows.map(&mut combine).collect();
        let (total, factor) = combine(rows);
        Some(scale(b, total, factor))
    });
    simplify(function);
}

/// If `inst` may be reassociated, returns its kind (`IAdd`, `SMin` or `SMax`) and its weighted operands.
fn terms(function: &Function, inst: Value) -> Option<(Alu, Vec<Term>)> {
    Some(match (function[inst].op, function.args(inst)) {
        (Op::Alu(kind @ (Alu::IAdd | Alu::SMin | Alu::SMax)), &[a, b]) => {
            (kind, vec![(a, 1), (b, 1)])
        }
        (Op::Alu(Alu::ISub), &[a, b]) => (Alu::IAdd, vec![(a, 1), (b, -1)]),
        (Op::Alu(Alu::INeg), &[a]) => (Alu::IAdd, vec![(a, -1)]),
        (Op::Alu(Alu::IMul), &[a, b]) => (Alu::IAdd, vec![(a, function.literal_i32(b)?)]),
        _ => return None,
    })
}

/// Emits the sum of `terms` divided by their common factor, and returns it with that factor as its weight.
fn sum(b: &mut Builder<'_>, mut terms: Vec<Term>) -> Term {
    terms.retain(|term| term.1 != 0);
    let Some(&(_, first)) = terms.first() else { return (b.i32(0), 0) };
    let common = terms
        .iter()
        .fold(0, |common, term| gcd(common, term.1.unsigned_abs()))
        .cast_signed()
        .wrapping_mul(first.signum());
    terms.iter_mut().for_each(|term| term.1 = term.1.wrapping_div(common));
    sort_by_key(&mut terms, |term| term.1.unsigned_abs());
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
