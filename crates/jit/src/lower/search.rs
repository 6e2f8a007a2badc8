//! Looks lanes up in a short table by permutations, which is several times as fast as a gather.
//!
//! One permutation searches a *piece* of the table, by the low bits of each index. Every piece is
//! searched, and a tree of selects on the higher bits chooses among the results. Where selects are slow, a
//! *group* of pieces is first combined without them.

use raddle_ir::{Alu, Value};

use super::{Lowerer, Parts};
use crate::job::Layout;
use crate::lane::{Address, Builder, Class, Lane, Op, Reg};

/// A table of more vectors than this is loaded in each iteration. Hoisted, it would only be spilled.
const MAX_HOISTED_VECTORS: u32 = 16;

/// The length of a piece that a shuffle of bytes searches.
const PIECE_BYTES: usize = 16;

/// Where the entries of a table come from.
#[derive(Clone, Copy)]
pub(super) enum Entries<'a> {
    /// The samples of the row at this address, from the column `first` on.
    Row {
        row: Reg,
        layout: Layout,
        first: u32,
    },
    Literals(&'a [Value]),
}

impl Lowerer<'_> {
    /// Lowers `inst`, which chooses among `literals` by `index`.
    pub(super) fn choose(&mut self, inst: Value, index: Value, literals: &[Value]) {
        let lane = if self.plan.varying.contains(inst) { self.plan.lanes[inst] } else { Lane::B32 };
        let indices = self.vector(index, lane);
        let found = self.search_table(
            Entries::Literals(literals),
            literals.len() as u32,
            indices,
            [lane; 2],
        );
        self.define(inst, lane, found);
    }

    /// Returns the entries at `indices`, which are below `count`. The indices have lanes of the width
    /// `own`, and the entries get `lane`, which is no wider.
    pub(super) fn search_table(
        &mut self,
        entries: Entries<'_>,
        count: u32,
        indices: Parts,
        [own, lane]: [Lane; 2],
    ) -> Parts {
        let piece = self.plan.machine.piece_entries(lane);
        let pieces = count.div_ceil(piece);
        let digits = self.digits(indices, count, [own, lane]);

        // Join results as soon as two of one level are there, so that few are live.
        let group = self.plan.machine.pieces_per_group(lane);
        let mut pending: Vec<(u32, Parts)> = Vec::new();
        for number in (0..pieces).step_by(group as usize) {
            let members = (number..pieces.min(number + group))
                .map(|member| self.piece(entries, count, member * piece, lane));
            let members: Vec<_> = members.collect();
            let search = |&index: &Reg| self.search_group(&members, index, pieces > group, lane);
            let mut found: Parts = digits[0].iter().map(search).collect();
            let mut level = group.ilog2();
            let is_last = number + group >= pieces;
            while let Some((below, lower)) = pending.pop_if(|other| other.0 == level || is_last) {
                let bit = piece.ilog2() + below;
                let digit = &digits[(bit / (8 * lane.bytes())) as usize];
                for ((upper, lower), &digit) in found.iter_mut().zip(lower).zip(digit) {
                    let is_set = self.has_bit(digit, bit % (8 * lane.bytes()), lane);
                    *upper = self.b.alu(Alu::Select, lane, &[is_set, *upper, lower]);
                }
                level = below + 1;
            }
            pending.push((level, found));
        }
        pending.pop().expect("a table has an entry").1
    }

    /// Searches the [pieces](Self::piece) of one group. The table `is_long` if it has further groups.
    fn search_group(
        &mut self,
        pieces: &[(Parts, i32)],
        index: Reg,
        is_long: bool,
        lane: Lane,
    ) -> Reg {
        let machine = self.plan.machine;
        if machine.pieces_per_group(lane) == 1 {
            let (vectors, skipped) = &pieces[0];
            let index = self.b.with(Alu::IAdd, lane, index, *skipped);
            return self.b.like(Op::Lookup { is_long }, lane, &[&[index], &vectors[..]].concat());
        }

        // A shuffle of bytes gives 0 for a negative index. So each piece is searched for all indices from its own
        // on, and holds its entries' differences from the piece before. Those cancel up to the right one.
        let entries = (machine.pieces_per_group(lane) * machine.piece_entries(lane)).cast_signed();
        let index =
            if is_long { self.b.with(Alu::BitAnd, lane, index, entries - 1) } else { index };
        let bytes = self.b.byte_indices(index, lane);
        let mut before: Option<[Reg; 2]> = None;
        for (start, (vectors, skipped)) in (0..).step_by(PIECE_BYTES).zip(pieces) {
            let mut piece = vectors[0];
            if *skipped > 0 {
                let distance = skipped * lane.bytes().cast_signed();
                let order = self.b.constant(Lane::B8, |at| (at + distance) % PIECE_BYTES as i32);
                piece = self.b.like(Op::ShuffleBytes, Lane::B8, &[piece, order]);
            }
            let xor = |b: &mut Builder, new, old| b.alu(Alu::BitXor, Lane::B8, &[new, old]);
            let change = before.map_or(piece, |[earlier, _]| xor(&mut self.b, piece, earlier));
            let own = self.b.with(Alu::IAdd, Lane::B8, bytes, -start);
            let found = self.b.like(Op::ShuffleBytes, Lane::B8, &[change, own]);
            before = Some([piece, before.map_or(found, |[_, sum]| xor(&mut self.b, found, sum))]);
        }
        before.expect("a group has a piece")[1]
    }

    /// Narrows indices to `lane`. If a byte does not hold them, their high bytes come second.
    fn digits(&mut self, indices: Parts, count: u32, [own, lane]: [Lane; 2]) -> Vec<Parts> {
        if lane > Lane::B8 || count <= 1 << 8 {
            return vec![self.narrow(indices, own, lane, false)];
        }
        let words = self.narrow(indices, own, Lane::B16, false);
        let bytes = [(Alu::BitAnd, 0xff), (Alu::UShr, 8)].map(|(alu, constant)| {
            let parts = words.iter().map(|&part| self.b.with(alu, Lane::B16, part, constant));
            let parts = parts.collect();
            self.narrow(parts, Lane::B16, lane, false)
        });
        bytes.into()
    }

    /// The vectors that hold the piece from the entry `start` on. At the end of a row they start earlier,
    /// and the number of entries that they skip so comes second.
    fn piece(&mut self, entries: Entries<'_>, count: u32, start: u32, lane: Lane) -> (Parts, i32) {
        let machine = self.plan.machine;
        let per_vector = machine.piece_entries(lane).min(self.lanes_per_part(lane).cast_unsigned());
        let length = machine.piece_entries(lane).min((count - start).next_multiple_of(per_vector));
        let starts = (start..start + length).step_by(per_vector as usize);
        match entries {
            Entries::Literals(literals) => {
                let function = self.plan.function;
                let vector = |start: u32| {
                    self.b.constant(lane, |at| {
                        let entry =
                            literals.get((start + at.cast_unsigned() % per_vector) as usize);
                        entry.map_or(0, |&it| function.literal(it).expect("a literal") as i32)
                    })
                };
                (starts.map(vector).collect(), 0)
            }
            Entries::Row { row, layout, first } => {
                let skipped = (first + start + length).saturating_sub(layout.size.width);
                let vector = |start: u32| {
                    let place =
                        Address::at((first + start - skipped) as usize * layout.format.bytes());
                    let op = match machine.repeats_tables(lane) {
                        true => Op::LoadGroups(place),
                        false => Op::Load(Lane::of(layout.format), place),
                    };
                    match count / per_vector > MAX_HOISTED_VECTORS {
                        true => self.b.effect(op, Class::Vector, lane, &[row]),
                        false => self.b.pure(op, Class::Vector, lane, &[row]),
                    }
                };
                (starts.map(vector).collect(), skipped.cast_signed())
            }
        }
    }

    /// The mask of the lanes of `index` that have this bit set.
    fn has_bit(&mut self, index: Reg, bit: u32, lane: Lane) -> Reg {
        // A shift of words brings the bit to the top of each byte as well.
        let distance = (8 * lane.bytes() - 1 - bit).cast_signed();
        let moved = self.b.with(Alu::Shl, lane.max(Lane::B16), index, distance);
        self.b.with(Alu::SLt, lane, moved, 0)
    }
}
