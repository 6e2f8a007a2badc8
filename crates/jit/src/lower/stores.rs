//! Lowers the stores of a compute kernel. The first of these ways that fits is taken:
//!
//! | The offsets | The code |
//! |---|---|
//! | Are uniform, and so is the value | One store |
//! | Have a shape within a few vectors | Masked stores, after permutations if they are not consecutive |
//! | Have a wider shape, for four words | A transposition, and 16 bytes for each lane |
//! | Prove at run time to be consecutive | A masked store |
//! | Are any | A scatter, or else a loop over the lanes. This is also what runs when a test fails |

use raddle_ir::compute::Memory;
use raddle_ir::{Alu, Value};

use super::footprint::{Footprint, Layout};
use super::memory::{Fork, Odds, Operand, Region, Start};
use super::{Lowerer, Parts};
use crate::lane::{Class, Lane, Op, Reg};
use crate::plan::{Access, Member};

const WIDE: Lane = Lane::B32;

impl Lowerer<'_> {
    pub(super) fn store_group(&mut self, access: &Access) {
        let is_varying = |value| self.plan.varying.contains(value);
        if access.buffer.is_some_and(is_varying) {
            return self.store_each_lane(access, None);
        }
        let is_spread = is_varying(access.offset);
        let is_uniform = !is_spread && !is_varying(self.stored(&access.members[0]));
        let buffer = access.buffer.map(|buffer| self.scalar(buffer));
        let region = self.region(access.memory, buffer, true);

        let mut fork = Fork::default();
        if is_uniform {
            let [offset, value] =
                [access.offset, self.stored(&access.members[0])].map(|value| self.scalar(value));
            self.require_any(&mut fork, access.mask);
            self.store_scalar(access, region, offset, &access.members[0], value);
            self.or_skip(fork, Odds::Often);
            return;
        }
        let packed = access.in_words();
        let words = packed.as_ref().unwrap_or(access);
        let odds = match self.footprints(words) {
            Some(footprints) if footprints.iter().all(|footprint| can_store(words, footprint)) => {
                let values = self.stored_vectors(access, (words.bytes / access.bytes) as usize);
                self.store_shaped(&mut fork, words, &values, region, &footprints);
                Odds::Seldom
            }
            None if self.grid().has_fast_paths
                && access.bytes == 4
                && access.members.len() == 1 =>
            {
                self.store_if_consecutive(&mut fork, access, region);
                Odds::Often
            }
            // Mostly a single lane is active then.
            Some(footprints) if footprints[0].layout == Layout::Same => {
                return self.store_each_lane(access, Some(region));
            }
            _ => return self.store_anywhere(access, region),
        };
        self.otherwise(fork, Vec::new(), odds, |this| {
            this.store_anywhere(access, region);
            Vec::new()
        });
    }

    /// The value that a member stores.
    fn stored(&self, member: &Member) -> Value {
        self.plan.function.args(member.inst)[2]
    }

    /// What the members store, with so many of them packed into each word.
    fn stored_vectors(&mut self, access: &Access, per_word: usize) -> Vec<Parts> {
        let bits = 8 * access.bytes;
        let word = |members: &[Member]| {
            let fields: Vec<Value> = members.iter().map(|member| self.stored(member)).collect();
            self.for_parts(&fields, WIDE, |this, fields| {
                let (&last, lower) = fields.split_last().expect("a word has a field");
                lower.iter().rfold(last, |higher, &field| {
                    let moved = this.b.with(Alu::Shl, WIDE, higher, bits);
                    let field = this.b.with(Alu::BitAnd, WIDE, field, (1 << bits) - 1);
                    this.b.alu(Alu::BitOr, WIDE, &[moved, field])
                })
            })
        };
        access.members.chunks(per_word).map(word).collect()
    }

    fn store_shaped(
        &mut self,
        fork: &mut Fork,
        access: &Access,
        values: &[Parts],
        region: Region,
        footprints: &[Footprint],
    ) {
        // Only whole words can be stored under a mask.
        let is_scattered = footprints.iter().any(|footprint| footprint.layout == Layout::Scattered);
        let needs_all_lanes = access.bytes < 4 || is_scattered;
        if needs_all_lanes {
            let [bits, all] = [self.mask_bits(access.mask), self.all_lanes()];
            self.require(fork, Alu::IEq, bits, all);
        }
        let starts = self.reach_footprints(fork, access, region, footprints);
        let masks = (!needs_all_lanes && !self.is_full(access.mask))
            .then(|| self.vector(access.mask, WIDE));
        for (footprint, start) in footprints.iter().zip(&starts) {
            let values: Parts = values.iter().map(|parts| parts[footprint.part]).collect();
            let active = masks.as_ref().map(|masks| masks[footprint.part]);
            let own = footprint.run.map(|run| self.run_mask(run));
            let mask =
                active.into_iter().chain(own).reduce(|a, b| self.b.alu(Alu::And, WIDE, &[a, b]));
            self.store_part(access, footprint, start, &values, mask);
        }
    }

    /// Stores one part, of which `values` has a vector for each member.
    fn store_part(
        &mut self,
        access: &Access,
        footprint: &Footprint,
        start: &Start,
        values: &[Reg],
        mask: Option<Reg>,
    ) {
        let first = footprint.offsets[0] + access.span()[0];
        match &footprint.layout {
            Layout::Consecutive if access.bytes < 4 => {
                let low_bits =
                    self.b.with(Alu::BitAnd, WIDE, values[0], (1 << (8 * access.bytes)) - 1);
                let packed = self.narrow(
                    Parts::from_slice(&[low_bits]),
                    WIDE,
                    Lane::of_bytes(access.bytes),
                    false,
                );
                let op =
                    Op::Store((access.bytes * self.lanes_per_part(WIDE)) as u8, start.at(first));
                self.b.effect(op, Class::Scalar, WIDE, &start.and(&packed));
            }
            Layout::Consecutive => self.store_vector(access, start, first, values[0], mask),
            Layout::Windows(starts) => {
                // For each word of each window, the member and the lane that go there.
                let mut sources = vec![vec![None; footprint.offsets.len()]; starts.len()];
                for (position, member) in access.members.iter().enumerate() {
                    for (lane, offset) in footprint.offsets.iter().enumerate() {
                        let (window, word) = footprint.find(starts, offset + member.displacement);
                        sources[window][word] = Some((position, lane));
                    }
                }
                for (&at, sources) in starts.iter().zip(&sources) {
                    let words = self.assemble(values, |word| sources[word]);
                    let mask = self.moved_mask(mask, |word| sources[word].map(|(_, lane)| lane));
                    self.store_vector(access, start, at, words, mask);
                }
            }
            _ => {
                let rows = self.transpose(values.try_into().expect("a row has four words"));
                for (lane, offset) in footprint.offsets.iter().enumerate() {
                    let op = Op::StoreGroup(lane as u8 / 4, start.at(offset + access.span()[0]));
                    self.b.effect(op, Class::Scalar, WIDE, &start.and(&[rows[lane % 4]]));
                }
            }
        }
    }

    /// The mask of the words that come from an active lane, unless that is sure to be all of them.
    fn moved_mask(
        &mut self,
        mask: Option<Reg>,
        lane_of: impl Fn(usize) -> Option<usize>,
    ) -> Option<Reg> {
        let Some(mask) = mask else {
            let has_gaps =
                (0..self.lanes_per_part(WIDE) as usize).any(|word| lane_of(word).is_none());
            return has_gaps.then(|| self.constant_mask(|word| lane_of(word as usize).is_some()));
        };
        let [ones, zeros] = [-1, 0].map(|bits| self.b.constant(WIDE, |_| bits));
        let signs = self.b.alu(Alu::Select, WIDE, &[mask, ones, zeros]);
        let moved = self
            .assemble(&[signs, zeros], |word| Some(lane_of(word).map_or((1, 0), |lane| (0, lane))));
        Some(self.b.with(Alu::SLt, WIDE, moved, 0))
    }

    fn store_vector(
        &mut self,
        access: &Access,
        start: &Start,
        displacement: i32,
        words: Reg,
        mask: Option<Reg>,
    ) {
        let address = start.at(displacement);
        let whole = Op::Store(self.b.machine.vector_bytes as u8, address);
        let (op, args) = match mask {
            // No other thread can write the words that this one stores back.
            Some(mask)
                if access.memory == Memory::Shared && !self.plan.machine.has_masked_stores =>
            {
                let old =
                    self.b.effect(Op::Load(WIDE, address), Class::Vector, WIDE, &start.and(&[]));
                (whole, start.and(&[self.b.alu(Alu::Select, WIDE, &[mask, words, old])]))
            }
            Some(mask) => (Op::StoreMasked(address), start.and(&[words, mask])),
            None => (whole, start.and(&[words])),
        };
        self.b.effect(op, Class::Scalar, WIDE, &args);
    }

    /// Stores one word for each lane, on the condition that the offsets turn out to be consecutive.
    fn store_if_consecutive(&mut self, fork: &mut Fork, access: &Access, region: Region) {
        let member = &access.members[0];
        let offsets = self.vector(access.offset, WIDE);
        let expected = self.b.constant(WIDE, |lane| 4 * lane);
        let distances = self.distances_from_first(&offsets);
        let strays = distances
            .iter()
            .map(|&distance| self.b.alu(Alu::INe, WIDE, &[distance, expected]))
            .collect();
        self.require_none(fork, access.mask, strays);

        // All tests come before the first store, since the slow path stores every lane again.
        let span =
            [member.displacement, member.displacement + self.b.machine.vector_bytes as i32 - 1];
        let reach = |&part: &Reg| {
            let first = self.b.pure(Op::First, Class::Scalar, WIDE, &[part]);
            self.reach(fork, region, first, span)
        };
        let starts: Vec<Start> = offsets.iter().map(reach).collect();
        let masks = (!self.is_full(access.mask)).then(|| self.vector(access.mask, WIDE));
        for (part, words) in self.vector(self.stored(member), WIDE).into_iter().enumerate() {
            self.store_vector(
                access,
                &starts[part],
                member.displacement,
                words,
                masks.as_ref().map(|masks| masks[part]),
            );
        }
    }

    /// Stores at any offsets.
    fn store_anywhere(&mut self, access: &Access, region: Region) {
        if access.bytes < 4 || !self.plan.machine.has_scatter {
            return self.store_each_lane(access, Some(region));
        }
        let offsets = self.recomputed(access.offset);
        for member in &access.members {
            let values = self.vector(self.stored(member), WIDE);
            for ([at, mask], words) in
                self.inside(access, region, &offsets, member).into_iter().zip(values)
            {
                self.b.effect(
                    Op::Scatter { scale: 1 },
                    Class::Scalar,
                    WIDE,
                    &[region.base, at, words, mask],
                );
            }
        }
    }

    /// Stores lane by lane. Without a `region`, each lane finds its own.
    fn store_each_lane(&mut self, access: &Access, region: Option<Region>) {
        let stored = access.members.iter().map(|member| self.stored(member));
        let values: Vec<Value> =
            [access.offset].into_iter().chain(stored).chain(access.buffer).collect();
        let operands: Vec<Operand> = values.into_iter().map(|value| self.operand(value)).collect();
        self.each_lane(access.mask, &operands, |this, regs| {
            let region =
                region.unwrap_or_else(|| this.region(access.memory, regs.last().copied(), true));
            for (member, &value) in access.members.iter().zip(&regs[1..]) {
                this.store_scalar(access, region, regs[0], member, value);
            }
            None
        });
    }

    /// Stores one member of one lane, unless it lies outside the region.
    fn store_scalar(
        &mut self,
        access: &Access,
        region: Region,
        offset: Reg,
        member: &Member,
        value: Reg,
    ) {
        let mut fork = Fork::default();
        let at = member.displacement;
        let start = self.reach(&mut fork, region, offset, [at, at + access.bytes - 1]);
        self.b.effect(
            Op::Store(access.bytes as u8, start.at(at)),
            Class::Scalar,
            WIDE,
            &start.and(&[value]),
        );
        self.or_skip(fork, Odds::Seldom);
    }
}

/// Whether one part of a store can do without the loop over its lanes.
fn can_store(access: &Access, footprint: &Footprint) -> bool {
    let is_whole_row = (0..)
        .step_by(4)
        .take(4)
        .eq(access.members.iter().map(|member| member.displacement - access.span()[0]));
    let takes_mask = access.bytes == 4 && footprint.layout != Layout::Scattered;
    !footprint.overlaps
        && (takes_mask || footprint.run.is_none())
        && match footprint.layout {
            Layout::Same => false,
            Layout::Consecutive => access.members.len() == 1,
            Layout::Windows(_) => access.bytes == 4,
            Layout::Scattered => access.bytes == 4 && is_whole_row,
        }
}
