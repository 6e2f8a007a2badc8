//! Lowers the operations across lanes. A kernel that has any runs one subgroup at a time, in up to four
//! vectors. Every target combines words in the same order, so floats round alike.

use raddle_ir::compute::{COMBINERS, ComputeOp, Scope};
use raddle_ir::dispatch::SUBGROUP_SIZE;
use raddle_ir::{Alu, Value};

use super::{Lowerer, Parts};
use crate::lane::{Class, Lane, Op, Reg};

const WIDE: Lane = Lane::B32;

impl Lowerer<'_> {
    pub(super) fn subgroup_op(&mut self, inst: Value, op: ComputeOp) {
        let parts = match (op, self.plan.function.args(inst)) {
            (ComputeOp::Ballot, &[mask]) => return self.scalars[inst] = Some(self.mask_bits(mask)),
            (ComputeOp::First, &[mask, word]) => {
                let bits = self.mask_bits(mask);
                let some = self.b.with(Alu::BitOr, WIDE, bits, 1 << (SUBGROUP_SIZE - 1));
                let lane = self.b.like(Op::LowestBit, WIDE, &[some]);
                let indices = self.b.broadcast(lane, Class::Vector, WIDE);
                self.shuffle(word, &Parts::from_elem(indices, self.parts(WIDE)))
            }
            (ComputeOp::Shuffle, &[word, index]) => {
                let indices = self.vector(index, WIDE);
                self.shuffle(word, &indices)
            }
            (ComputeOp::Scan(alu, scope), &[mask, word]) => {
                let words = self.contributions(alu, mask, word);
                match scope {
                    Scope::Cluster(size) => self.reduce(alu, &words, size.into()),
                    Scope::Inclusive => self.inclusive_scan(alu, words),
                    Scope::Exclusive => self.exclusive_scan(alu, &words),
                }
            }
            _ => unreachable!("{op} is not an operation on a subgroup"),
        };
        self.define(inst, WIDE, parts);
    }

    fn shuffle(&mut self, word: Value, indices: &[Reg]) -> Parts {
        let sources = self.vector(word, WIDE);
        let part = |&indices: &Reg| {
            let operands: Parts = [indices].into_iter().chain(sources.iter().copied()).collect();
            self.b.like(Op::Permute, WIDE, &operands)
        };
        indices.iter().map(part).collect()
    }

    /// The vector that `alu` combines with any other to give that other.
    fn identity(&mut self, alu: Alu) -> Reg {
        let row =
            COMBINERS.iter().find(|row| row.0 == alu).expect("the verifier knows the combiners");
        self.b.constant(WIDE, |_| row.1.cast_signed())
    }

    /// Replaces each NaN by the identity, if `alu` is to prefer numbers.
    pub(super) fn without_nan(&mut self, alu: Alu, words: Reg) -> Reg {
        if !matches!(alu, Alu::FMin | Alu::FMax) {
            return words;
        }
        let identity = self.identity(alu);
        self.b.alu(alu, WIDE, &[words, identity])
    }

    /// The lanes of `word` within `mask`, and the identity of `alu` in all others.
    pub(super) fn contributions(&mut self, alu: Alu, mask: Value, word: Value) -> Parts {
        let identity = self.identity(alu);
        let is_full = self.is_full(mask);
        self.for_parts(&[mask, word], WIDE, |this, regs| {
            let words = this.without_nan(alu, regs[1]);
            if is_full { words } else { this.b.alu(Alu::Select, WIDE, &[regs[0], words, identity]) }
        })
    }

    /// Combines each aligned cluster of lanes, and gives the result to all lanes of that cluster.
    pub(super) fn reduce(&mut self, alu: Alu, parts: &[Reg], cluster: u32) -> Parts {
        let lanes = self.lanes_per_part(WIDE).cast_unsigned();
        if parts.len() > 1 && cluster > lanes {
            // The first half of each cluster is combined with the second, and the result serves both.
            let halved = |parts: &[Reg]| {
                let (first, second) = parts.split_at(parts.len() / 2);
                let pairs = first.iter().zip(second);
                let both: Parts = pairs.map(|(&a, &b)| self.b.alu(alu, WIDE, &[a, b])).collect();
                let total = self.reduce(alu, &both, lanes * both.len() as u32)[0];
                Parts::from_elem(total, parts.len())
            };
            return parts.chunks((cluster / lanes) as usize).flat_map(halved).collect();
        }
        let butterfly = |&part: &Reg| {
            (0..cluster.ilog2()).rfold(part, |words, bit| {
                let partners = self.assemble(&[words], |lane| Some((0, lane ^ 1 << bit)));
                self.b.alu(alu, WIDE, &[words, partners])
            })
        };
        parts.iter().map(butterfly).collect()
    }

    /// Combines each lane with all before it, in steps of doubling distance (Hillis and Steele, 1986).
    fn inclusive_scan(&mut self, alu: Alu, parts: Parts) -> Parts {
        (0..self.plan.samples.ilog2()).fold(parts, |parts, bit| {
            let pairs = self.moved_up(alu, &parts, 1 << bit).into_iter().zip(parts);
            pairs.map(|(earlier, own)| self.b.alu(alu, WIDE, &[earlier, own])).collect()
        })
    }

    pub(super) fn exclusive_scan(&mut self, alu: Alu, parts: &[Reg]) -> Parts {
        let inclusive = self.inclusive_scan(alu, parts.into());
        self.moved_up(alu, &inclusive, 1)
    }

    /// Moves each lane up by `distance`, and fills the first ones with the identity of `alu`.
    fn moved_up(&mut self, alu: Alu, parts: &[Reg], distance: usize) -> Parts {
        let lanes = self.lanes_per_part(WIDE) as usize;
        let sources: Parts = parts.iter().copied().chain([self.identity(alu)]).collect();
        let part = |part: usize| {
            self.assemble(&sources, |lane| {
                let from = (part * lanes + lane).checked_sub(distance);
                Some(from.map_or((parts.len(), lane), |from| (from / lanes, from % lanes)))
            })
        };
        (0..parts.len()).map(part).collect()
    }
}
