//! Finds the 32-bit sums whose terms are products of 16-bit numbers, and pairs those terms.
//!
//! On x86, one instruction (`vpmaddwd`) computes `a * b + c * d` from 16-bit lanes into 32-bit ones, so the
//! operands need not be widened first. A 16-bit term that is no product counts as a product with 1.

use raddle_ir::entity::Table;
use raddle_ir::order::sort_by_key;
use raddle_ir::{Alu, Op, Type, Value};
use raddle_opt::{definition_blocks, use_counts};
use smallvec::SmallVec;

use super::Plan;
use crate::lane::Lane;

/// A term of a sum: the product of two numbers, or one alone.
pub(crate) type Product = (Value, Option<Value>);

/// A sum, as pairs of products and other terms. Index 0 of each field is added, and index 1 subtracted.
#[derive(Default)]
pub(crate) struct Dot {
    pub(crate) pairs: [Vec<[Product; 2]>; 2],
    pub(crate) others: [Vec<Value>; 2],
}

impl Dot {
    /// The values that it reads, and the lanes that it wants them in.
    pub(super) fn operands(&self) -> impl Iterator<Item = (Value, Lane)> {
        let factors = self.pairs.iter().flatten().flatten().flat_map(|&(a, b)| [Some(a), b]);
        let others = self.others.iter().flatten().map(|&term| (term, Lane::B32));
        factors.flatten().map(|factor| (factor, Lane::B16)).chain(others)
    }

    /// How many instructions on 32-bit lanes it takes. A pair takes about three, and another term one.
    pub(super) fn cost(&self) -> u32 {
        (3 * self.pairs.iter().flatten().count() + self.others.iter().flatten().count()) as u32
    }
}

impl Plan<'_> {
    /// Sets `dots` and `absorbed` for the lane widths that are now assigned.
    pub(super) fn find_dots(&mut self) {
        let function = self.function;
        (self.dots, self.absorbed) = Default::default();
        if !self.machine.has_dot_products || !self.varying_insts().any(|inst| self.is_short(inst)) {
            return;
        }
        let uses = use_counts(function);
        let home = definition_blocks(function);
        let mut is_inner = Table::filled(function.value_count(), false);
        for root in self.varying_insts().collect::<Vec<_>>().into_iter().rev() {
            if is_inner[root] || !self.is_wide_sum(root) {
                continue;
            }
            // Take the sum apart into short terms, which can be paired, and others.
            let is_own = |value| value == root || uses[value] == 1 && home[value] == home[root];
            let mut dot = Dot::default();
            let mut absorbed = SmallVec::<[Value; 8]>::new();
            let mut pending = vec![(root, 0)];
            let mut short = [Vec::new(), Vec::new()];
            while let Some((term, side)) = pending.pop() {
                match *function.args(term) {
                    [a, b] if is_own(term) && self.is_wide_sum(term) => {
                        let subtracts = function[term].op == Op::Alu(Alu::ISub);
                        pending.extend([(b, side ^ usize::from(subtracts)), (a, side)]);
                        is_inner[term] = true;
                        absorbed.push(term);
                    }
                    [a, b]
                        if is_own(term)
                            && self.is_in_vectors(term)
                            && function[term].op == Op::Alu(Alu::IMul)
                            && self.is_short(a)
                            && self.is_short(b) =>
                    {
                        short[side].push((term, (a, Some(b))))
                    }
                    _ if self.is_in_vectors(term) && self.is_short(term) => {
                        short[side].push((term, (term, None)))
                    }
                    _ => dot.others[side].push(term),
                }
            }

            // Pair the short terms. If one is left over, it should be one that needs no multiplication.
            for (side, mut terms) in short.into_iter().enumerate() {
                sort_by_key(&mut terms, |(_, (_, factor))| factor.is_none());
                let (pairs, rest) = terms.as_chunks::<2>();
                dot.pairs[side].extend(pairs.iter().map(|pair| pair.map(|(_, product)| product)));
                dot.others[side].extend(rest.iter().map(|&(term, _)| term));
                let products =
                    pairs.as_flattened().iter().filter(|(_, (_, factor))| factor.is_some());
                absorbed.extend(products.map(|&(term, _)| term));
            }
            if dot.pairs.iter().any(|pairs| !pairs.is_empty()) {
                self.absorbed.extend(absorbed.into_iter().filter(|&inst| inst != root));
                self.dots.insert(root, dot);
            }
        }
    }

    fn is_wide_sum(&self, value: Value) -> bool {
        matches!(self.function[value].op, Op::Alu(Alu::IAdd | Alu::ISub))
            && self.is_in_vectors(value)
            && self.lanes[value] == Lane::B32
    }

    /// Whether `value` is an integer that is available in signed 16-bit lanes.
    fn is_short(&self, value: Value) -> bool {
        self.lanes[value] <= Lane::B16
            && self.function[value].ty == Type::I32
            && Lane::B16.holds_signed(self.ranges[value])
    }
}
