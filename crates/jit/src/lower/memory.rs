//! What the loads, stores and atomic operations of a compute kernel share: finding their memory, staying
//! inside it, and falling back from a fast path to a slow one.
//!
//! Memory safety rests on this file alone, and on no analysis. Every address is a region's base plus an
//! index that has just been tested against the region's length, or that has been cut down to the margins
//! around it.

use std::mem::offset_of;

use raddle_ir::compute::Memory;
use raddle_ir::{Alu, Block, Value};
use smallvec::SmallVec;

use super::bases::{Bases, Guard};
use super::{Lowerer, Parts};
use crate::frame::{GridSlot, Reference, Slot, margin};
use crate::lane::{Address, Class, Exit, Lane, Op, Reg};
use crate::plan::{Access, MAX_GANG, Member, extent};

const WIDE: Lane = Lane::B32;
/// The bytes that hold one word for each lane.
pub(super) const LANE_ROW: usize = 4 * MAX_GANG;
/// The most operands that a loop over the lanes takes. A store of 16 bytes through a reference has these.
const MAX_LANE_OPERANDS: usize = 18;

/// The most tests that share a branch. Each needs a register.
const MAX_TESTS: usize = 5;

/// Memory that the code may touch.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub(super) base: Reg,
    pub(super) length: Reg,
    /// The [`margin`] around memory that the host has made itself.
    margin: Option<i32>,
}

/// Where some base lies in a region, once that is known to be safe.
#[derive(Clone)]
pub(super) struct Start {
    regs: Parts,
    offset: i32,
}

impl Start {
    /// The place so many bytes after the base.
    pub(super) fn at(&self, displacement: i32) -> Address {
        Address { scale: (self.regs.len() > 1).then_some(1), offset: self.offset + displacement }
    }

    /// The operands of that place, followed by `others`.
    pub(super) fn and(&self, others: &[Reg]) -> Parts {
        self.regs.iter().chain(others).copied().collect()
    }
}

/// The ways out of a fast path whose tests have failed.
#[derive(Default)]
pub(super) struct Fork(Vec<Block>);

/// How often a slow path is expected to run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Odds {
    Seldom,
    Often,
}

/// An operand of a loop over the lanes.
pub(super) enum Operand {
    Same(Reg),
    Each(Parts),
}

impl Lowerer<'_> {
    /// The region of `memory`. `buffer` is the upper half of a reference's address.
    pub(super) fn region(&mut self, memory: Memory, buffer: Option<Reg>, writes: bool) -> Region {
        let grid = self.grid().grid;
        let (slot, bytes) = match memory {
            Memory::Shared => (GridSlot::Shared, grid.shared_bytes as usize),
            Memory::Table => (GridSlot::Table, 4 * grid.table.len()),
            Memory::ReadOnly(number) | Memory::Writable(number) => {
                let slot = Slot::Buffer(number.into());
                let entry = self.slot_address(slot, 0).offset;
                return self.referenced(
                    Start { regs: Parts::from_slice(&[self.base]), offset: entry },
                    writes,
                );
            }
            Memory::Referenced => {
                let table = self.wide_argument(Slot::Grid(GridSlot::References), 0);
                let last = self.argument(Slot::Grid(GridSlot::LastReference));
                let number = self.b.alu(
                    Alu::UMin,
                    WIDE,
                    &[buffer.expect("a reference names a buffer"), last],
                );
                let entry = self.b.with(Alu::IMul, WIDE, number, size_of::<Reference>() as i32);
                return self.referenced(
                    Start { regs: Parts::from_slice(&[table, entry]), offset: 0 },
                    writes,
                );
            }
        };
        let base = match slot {
            GridSlot::Shared => self.b.pure(Op::Pinned, Class::Scalar, WIDE, &[]),
            _ => self.wide_argument(Slot::Grid(slot), 0),
        };
        Region { base, length: self.b.int(bytes as i32), margin: Some(margin(bytes) as i32) }
    }

    /// The region of the [`Reference`] at `entry`.
    fn referenced(&mut self, entry: Start, writes: bool) -> Region {
        let length =
            if writes { offset_of!(Reference, writable) } else { offset_of!(Reference, readable) };
        let [base, length] =
            [Op::LoadAddress(entry.at(0)), Op::Load(WIDE, entry.at(length as i32))]
                .map(|op| self.b.pure(op, Class::Scalar, WIDE, &entry.regs));
        Region { base, length, margin: None }
    }

    /// The offsets below this, read as unsigned, are followed by so many more `bytes` of the region.
    pub(super) fn bound(&mut self, region: Region, bytes: i32) -> Reg {
        if bytes == 1 {
            return region.length;
        }
        let enough = self.b.with(Alu::SMax, WIDE, region.length, bytes - 1);
        self.b.with(Alu::IAdd, WIDE, enough, 1 - bytes)
    }

    /// Makes it safe to touch the bytes of `span` from `base`, with a test if that takes one.
    pub(super) fn reach(
        &mut self,
        fork: &mut Fork,
        region: Region,
        base: Reg,
        span: [i32; 2],
    ) -> Start {
        let bases = Bases { runs: Parts::from_slice(&[base]), guards: SmallVec::new() };
        self.reach_runs(fork, region, &bases, &[span]).swap_remove(0)
    }

    /// Tests the guards of `bases`, and reaches a span from each. Runs with one base share one test.
    pub(super) fn reach_runs(
        &mut self,
        fork: &mut Fork,
        region: Region,
        bases: &Bases,
        spans: &[[i32; 2]],
    ) -> SmallVec<[Start; 2]> {
        let mut tests = Vec::new();
        for &Guard { base, span: [lo, hi], limit } in &bases.guards {
            let enough = self.b.with(Alu::SMax, WIDE, limit, hi - lo - 1);
            tests.push(
                [(base, lo), (enough, lo - hi + 1)]
                    .map(|(reg, term)| self.b.with(Alu::IAdd, WIDE, reg, term)),
            );
        }
        let starts = if bases.runs.iter().all(|&base| base == bases.runs[0]) {
            let span = extent(spans.iter().flatten().copied());
            smallvec::smallvec![self.start_if(&mut tests, region, bases.runs[0], span); spans.len()]
        } else {
            bases
                .runs
                .iter()
                .zip(spans)
                .map(|(&base, &span)| self.start_if(&mut tests, region, base, span))
                .collect()
        };

        // Several tests share one branch, since the register allocator's time grows with the blocks.
        tests.retain(|pair| match pair.map(|reg| self.b.program.int(reg)) {
            [Some(number), Some(bound)] => number.cast_unsigned() >= bound.cast_unsigned(),
            _ => true,
        });
        for pairs in tests.chunks(MAX_TESTS) {
            let passes = self.b.effect(Op::AllBelow, Class::Scalar, WIDE, pairs.as_flattened());
            self.fork(fork, passes, true);
        }
        starts
    }

    /// Where `base` lies in the region. `span` is safe from there if each pair that this adds to `tests` is
    /// in ascending order, read as unsigned.
    fn start_if(
        &mut self,
        tests: &mut Vec<[Reg; 2]>,
        region: Region,
        base: Reg,
        [lo, hi]: [i32; 2],
    ) -> Start {
        let (index, offset) = match region.margin.filter(|&margin| -margin <= lo && hi < margin) {
            // If any of these bytes is inside, the base lies in `-margin..2 * margin` and keeps its value.
            Some(margin) => {
                let moved = self.b.with(Alu::IAdd, WIDE, base, margin);
                (self.b.with(Alu::BitAnd, WIDE, moved, 4 * margin - 1), -margin)
            }
            None => {
                let first = self.b.with(Alu::IAdd, WIDE, base, lo);
                tests.push([first, self.bound(region, hi - lo + 1)]);
                (first, -lo)
            }
        };
        match self.b.program.int(index).and_then(|index| i16::try_from(index).ok()) {
            Some(index) => {
                Start { regs: Parts::from_slice(&[region.base]), offset: offset + i32::from(index) }
            }
            None => Start { regs: Parts::from_slice(&[region.base, index]), offset },
        }
    }

    /// The place of so many `bytes` at a scalar offset, or that of some zeros if they lie outside. It
    /// takes no branch, so a load from there can be hoisted.
    pub(super) fn locate(
        &mut self,
        region: Region,
        base: Reg,
        displacement: i32,
        bytes: i32,
    ) -> Start {
        if region.margin.is_some_and(|margin| displacement.abs() + bytes < margin) {
            let start = self.reach(
                &mut Fork::default(),
                region,
                base,
                [displacement, displacement + bytes - 1],
            );
            return Start { offset: start.offset + displacement, ..start };
        }
        let offset = self.b.with(Alu::IAdd, WIDE, base, displacement);
        let bound = self.bound(region, bytes);
        let zeros = self.wide_argument(Slot::Grid(GridSlot::Zeros), 0);
        let address = self.b.like(Op::Locate, WIDE, &[region.base, offset, bound, zeros]);
        Start { regs: Parts::from_slice(&[address]), offset: 0 }
    }

    /// For each part of `offsets`, those of one member, and the mask of the active lanes that lie inside.
    pub(super) fn inside(
        &mut self,
        access: &Access,
        region: Region,
        offsets: &[Reg],
        member: &Member,
    ) -> SmallVec<[[Reg; 2]; 2]> {
        let bound = self.bound(region, access.bytes);
        let bounds = self.b.broadcast(bound, Class::Vector, WIDE);
        let at: Parts = offsets
            .iter()
            .map(|&part| self.b.with(Alu::IAdd, WIDE, part, member.displacement))
            .collect();
        let masks = at.iter().map(|&at| self.b.alu(Alu::ULt, WIDE, &[at, bounds])).collect();
        at.into_iter().zip(self.within(access.mask, masks)).map(Into::into).collect()
    }

    /// Goes on only if the comparison of two scalars holds.
    pub(super) fn require(&mut self, fork: &mut Fork, comparison: Alu, a: Reg, b: Reg) {
        let holds = self.b.alu(comparison, WIDE, &[a, b]);
        if self.b.program.int(holds) != Some(1) {
            let holds = self.b.rematerialize(holds);
            self.fork(fork, holds, true);
        }
    }

    /// Goes on only if the scalar `truth` is as `expected`.
    pub(super) fn fork(&mut self, fork: &mut Fork, truth: Reg, expected: bool) {
        let ways = self.b.branch(truth);
        fork.0.push(ways[usize::from(expected)]);
        self.b.start(ways[usize::from(!expected)]);
    }

    /// Goes on only if no lane of `mask` is among `strays`.
    pub(super) fn require_none(&mut self, fork: &mut Fork, mask: Value, strays: Parts) {
        let strays = self.within(mask, strays);
        let any = self.b.effect(Op::Any, Class::Scalar, WIDE, &strays);
        self.fork(fork, any, false);
    }

    /// Goes on only if `mask` holds in some lane.
    pub(super) fn require_any(&mut self, fork: &mut Fork, mask: Value) {
        if !self.is_full(mask) {
            let any = self.any(mask);
            let any = self.b.rematerialize(any);
            self.fork(fork, any, true);
        }
    }

    /// Ends a fast path that gave `results`, and adds the `slow` path for where its tests failed.
    pub(super) fn otherwise(
        &mut self,
        fork: Fork,
        results: Vec<Reg>,
        odds: Odds,
        slow: impl FnOnce(&mut Self) -> Vec<Reg>,
    ) -> Vec<Reg> {
        if fork.0.is_empty() {
            return results;
        }
        let join = self.b.add_block();
        let params = results.iter().map(|&reg| self.b.param(join, self.b.class(reg))).collect();
        self.b.finish(Exit::Jump(join, results));

        let was_cold = self.b.is_cold;
        self.b.is_cold |= odds == Odds::Seldom;
        self.enter(fork);
        let results = slow(self);
        self.b.finish(Exit::Jump(join, results));
        self.b.is_cold = was_cold;
        self.b.start(join);
        params
    }

    /// Goes on where the tests of `fork` lead when they fail.
    pub(super) fn enter(&mut self, Fork(failures): Fork) {
        let start = if let [only] = failures[..] { only } else { self.b.add_block() };
        for failure in failures.into_iter().filter(|&failure| failure != start) {
            self.b.start(failure);
            self.b.finish(Exit::Jump(start, Vec::new()));
        }
        self.b.start(start);
    }

    /// Ends code that is skipped where its tests fail.
    pub(super) fn or_skip(&mut self, fork: Fork, odds: Odds) {
        self.otherwise(fork, Vec::new(), odds, |_| Vec::new());
    }

    pub(super) fn is_full(&self, mask: Value) -> bool {
        self.plan.function.literal(mask) == Some(1)
    }

    /// The lanes of `masks` in which `mask` holds too.
    pub(super) fn within(&mut self, mask: Value, masks: Parts) -> Parts {
        if self.is_full(mask) {
            return masks;
        }
        let pairs = self.vector(mask, WIDE).into_iter().zip(masks);
        pairs.map(|(mask, other)| self.b.alu(Alu::And, WIDE, &[mask, other])).collect()
    }

    /// A scalar with a bit for each lane of the gang.
    pub(super) fn all_lanes(&mut self) -> Reg {
        self.b.int((u32::MAX >> (u32::BITS - self.plan.samples)).cast_signed())
    }

    /// A scalar with a bit for each lane in which `mask` holds.
    pub(super) fn mask_bits(&mut self, mask: Value) -> Reg {
        if self.is_full(mask) {
            return self.all_lanes();
        }
        let mut bits = None;
        for (first, part) in
            (0..).step_by(self.lanes_per_part(WIDE) as usize).zip(self.vector(mask, WIDE))
        {
            let own = self.b.pure(Op::MaskBits, Class::Scalar, WIDE, &[part]);
            let moved = self.b.with(Alu::Shl, WIDE, own, first);
            bits = Some(bits.map_or(moved, |lower| self.b.alu(Alu::BitOr, WIDE, &[lower, moved])));
        }
        bits.expect("a mask has a part")
    }

    /// A word as an operand of [`Self::each_lane`].
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        match self.plan.varying.contains(value) {
            true => Operand::Each(self.recomputed(value)),
            false => Operand::Same(self.scalar(value)),
        }
    }

    /// Stores the lanes of `parts` to one of the frame's rows for that, and returns its offset.
    pub(super) fn spill(&mut self, row: usize, parts: &[Reg]) -> usize {
        let rows = *self
            .lane_rows
            .get_or_insert_with(|| self.frame.allocate(LANE_ROW * (1 + MAX_LANE_OPERANDS)));
        self.store_all(self.base, rows + row * LANE_ROW, parts);
        rows + row * LANE_ROW
    }

    /// Emits a loop that runs `body` for each lane of `mask` in turn, on that lane's `operands`. Returns
    /// the lanes of what it gives, if anything.
    pub(super) fn each_lane(
        &mut self,
        mask: Value,
        operands: &[Operand],
        body: impl FnOnce(&mut Self, &[Reg]) -> Option<Reg>,
    ) -> Option<Parts> {
        assert!(operands.len() <= MAX_LANE_OPERANDS);
        let mut fork = Fork::default();
        let all = self.mask_bits(mask);
        let zero = self.b.int(0);
        self.require(&mut fork, Alu::INe, all, zero);
        let results = self.spill(0, &[]);
        let spill = |(row, operand): (usize, &Operand)| match operand {
            Operand::Each(parts) => self.spill(row, parts),
            Operand::Same(_) => 0,
        };
        let rows: SmallVec<[usize; 8]> = (1..).zip(operands).map(spill).collect();

        let header = self.b.add_block();
        let outer = self.b.preheader.replace(self.b.block);
        self.b.finish(Exit::Jump(header, vec![all]));
        self.b.start(header);
        let left = self.b.param(header, Class::Scalar);
        let lane = self.b.like(Op::LowestBit, WIDE, &[left]);
        let in_row = |row: usize| Address { scale: Some(4), offset: row as i32 };
        let load = |(operand, &row): (&Operand, &usize)| match *operand {
            Operand::Same(reg) => reg,
            Operand::Each(_) => {
                self.b.effect(Op::Load(WIDE, in_row(row)), Class::Scalar, WIDE, &[self.base, lane])
            }
        };
        let scalars: SmallVec<[Reg; 8]> = operands.iter().zip(&rows).map(load).collect();
        let result = body(self, &scalars);
        if let Some(result) = result {
            self.b.effect(
                Op::Store(4, in_row(results)),
                Class::Scalar,
                WIDE,
                &[self.base, lane, result],
            );
        }
        let lower = self.b.with(Alu::IAdd, WIDE, left, -1);
        let rest = self.b.alu(Alu::BitAnd, WIDE, &[lower, left]);
        let more = self.b.with(Alu::INe, WIDE, rest, 0);
        let [again, done] = self.b.branch(more);
        self.b.start(again);
        self.b.finish(Exit::Jump(header, vec![rest]));
        self.b.preheader = outer;
        self.b.start(done);
        self.or_skip(fork, Odds::Often);

        let part = |part: usize| {
            let op =
                Op::Load(WIDE, Address::at(results + part * self.b.machine.vector_bytes as usize));
            self.b.effect(op, Class::Vector, WIDE, &[self.base])
        };
        let count = result
            .map(|_| self.plan.samples as usize * 4 / self.plan.machine.vector_bytes as usize)?;
        Some((0..count).map(part).collect())
    }
}
