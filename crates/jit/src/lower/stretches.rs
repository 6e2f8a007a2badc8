//! Fetches reads whose lanes lie close together, by loading *stretches* of two vectors and permuting those.

use std::collections::BTreeSet;

use raddle_ir::kernel::Boundary;
use raddle_ir::{Alu, Block};

use super::reads::{Read, address};
use super::{Lowerer, Parts};
use crate::frame::PlaneId;
use crate::lane::{Class, Exit, Lane, Op, Reg};

const WIDE: Lane = Lane::B32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Axis {
    Columns,
    Rows,
}

/// Where the lanes of a coordinate lie, if they are within two vectors across or two rows down.
#[derive(Clone)]
pub(super) struct Stretches {
    /// For each part, the first column or row, and the lanes counted from there.
    parts: Vec<(Reg, Reg)>,
    /// The greatest of those counts in each lane, as unsigned.
    farthest: Reg,
}

impl Lowerer<'_> {
    /// Fetches a [`Fetch::Nearby`](crate::plan::Fetch::Nearby). Clamping brings columns no further apart, so at an edge of the plane
    /// they still lie within the two vectors.
    pub(super) fn nearby(&mut self, read: Read, lead: i32) -> Parts {
        let row = self.input_row(read);
        let lanes = self.lanes_per_part(WIDE);
        let columns = self.positions(read.x, 0, read.layout.size.width, Boundary::Clamp);
        let part = |(part, columns): (i32, Reg)| {
            let start = self.b.with(Alu::IAdd, WIDE, self.column, part * lanes + lead);
            let stretch = self.stretch(read, start, columns);
            self.pick(read, row, stretch)
        };
        (0..).zip(columns).map(part).collect()
    }

    /// Fetches the `reads` of a [`Fetch::Dense`](crate::plan::Fetch::Dense) that are neighbours in a row of the
    /// kernel's `block`. They share one test and their loads.
    pub(super) fn dense(&mut self, block: Block, reads: &[Read]) -> Vec<Parts> {
        let (stretches, indices) = self.shared_stretches(block, reads);
        let farthest = self.greatest(indices);
        let row = self.input_row(reads[0]);
        self.pick_or_gather(farthest, reads, |this, number| {
            stretches[number].iter().map(|&stretch| this.pick(reads[0], row, stretch)).collect()
        })
    }

    /// Fetches the `reads` of a [`Fetch::Patch`](crate::plan::Fetch::Patch) that lie in one cell of 2x2, as those of a
    /// bilinear sample do. They share one test and most of their loads.
    pub(super) fn patch(&mut self, block: Block, reads: &[Read]) -> Vec<Parts> {
        let offset = |this: &Self, coordinate| this.split_offset(coordinate).1;
        let mut lowest =
            *reads.iter().max_by_key(|it| offset(self, it.y)).expect("there is a read");
        let rises: Vec<_> =
            reads.iter().map(|it| offset(self, lowest.y) - offset(self, it.y)).collect();
        // The lowest row is followed beyond the edge until the one above it has reached the edge too.
        let height = lowest.layout.size.height;
        lowest.layout.size.height += u32::from(rises.contains(&1));
        let (stretches, indices) = self.shared_stretches(block, reads);
        let down = self.stretches(block, lowest, Axis::Rows);

        let rows = self.b.with(Alu::UMin, WIDE, down.farthest, 2);
        let shift = self.lanes_per_part(WIDE).ilog2().cast_signed();
        let rows = self.b.with(Alu::Shl, WIDE, rows, shift);
        let farthest = self.greatest([rows].into_iter().chain(indices));

        self.pick_or_gather(farthest, reads, |this, number| {
            let own = &stretches[number];
            let part = |(&(first, distance), &stretch)| {
                let [upper, lower] = [0, 1].map(|below| {
                    let y = this.b.with(Alu::IAdd, WIDE, first, below - rises[number]);
                    let y = this.b.clamp(y, height - 1);
                    let row = this.row_address(PlaneId::Input(lowest.input), y);
                    this.pick(reads[0], row, stretch)
                });
                let is_upper = this.b.with(Alu::IEq, WIDE, distance, 0);
                this.b.alu(Alu::Select, WIDE, &[is_upper, upper, lower])
            };
            down.parts.iter().zip(own).map(part).collect()
        })
    }

    /// For each read and part, the start of the leftmost read's stretch and its own columns counted from there.
    /// The distinct counts come second.
    fn shared_stretches(
        &mut self,
        block: Block,
        reads: &[Read],
    ) -> (Vec<Vec<(Reg, Reg)>>, BTreeSet<Reg>) {
        let leftmost = reads.iter().min_by_key(|it| self.split_offset(it.x).1);
        let across = self.stretches(block, *leftmost.expect("there is a read"), Axis::Columns);
        let count = |read: &Read| {
            let columns = self.positions(read.x, 0, read.layout.size.width, read.boundary);
            let parts = across.parts.iter().zip(columns);
            parts.map(|(&(start, _), columns)| self.count_from(start, columns)).collect()
        };
        let stretches: Vec<Vec<_>> = reads.iter().map(count).collect();
        let indices = stretches.iter().flatten().map(|stretch| stretch.1).collect();
        (stretches, indices)
    }

    /// The greatest of some vectors in each lane, as unsigned.
    fn greatest(&mut self, vectors: impl IntoIterator<Item = Reg>) -> Reg {
        let greater = |a, b| self.b.alu(Alu::UMax, WIDE, &[a, b]);
        vectors.into_iter().reduce(greater).expect("there is a vector")
    }

    /// Fetches each of `reads`: by `pick`, which takes its number, if the `farthest` lanes lie within two vectors, and
    /// otherwise by gathers.
    fn pick_or_gather(
        &mut self,
        farthest: Reg,
        reads: &[Read],
        pick: impl Fn(&mut Self, usize) -> Parts,
    ) -> Vec<Parts> {
        let strays = self.b.with(Alu::UGe, WIDE, farthest, 2 * self.lanes_per_part(WIDE));
        let has_strays = self.b.pure(Op::Any, Class::Scalar, WIDE, &[strays]);
        let [scattered, close] = self.b.branch(has_strays);
        let join = self.b.add_block();
        self.b.start(close);
        let picked = (0..reads.len()).flat_map(|number| pick(self, number)).collect();
        self.b.finish(Exit::Jump(join, picked));
        let was_cold = std::mem::replace(&mut self.b.is_cold, true);
        self.b.start(scattered);
        let gathered = reads.iter().flat_map(|&read| self.gather(read)).collect();
        self.b.finish(Exit::Jump(join, gathered));
        self.b.is_cold = was_cold;
        self.b.start(join);
        let parts = self.parts(WIDE);
        reads
            .iter()
            .map(|_| (0..parts).map(|_| self.b.param(join, Class::Vector)).collect())
            .collect()
    }

    /// Finds the stretches of one coordinate, or takes those of an earlier read.
    fn stretches(&mut self, block: Block, read: Read, axis: Axis) -> Stretches {
        let size = read.layout.size;
        let (coordinate, length) =
            if axis == Axis::Columns { (read.x, size.width) } else { (read.y, size.height) };
        let key = (block, coordinate, axis, length, read.boundary);
        if let Some(known) = self.gathers.stretches.get(&key) {
            return known.clone();
        }
        // Each part's stretch starts at the lesser of its first and last lane.
        let positions = self.positions(coordinate, 0, length, read.boundary);
        let stretch = |&positions: &Reg| {
            let reversed = self.b.like(Op::Reverse, WIDE, &[positions]);
            let ends = self.b.alu(Alu::SMin, WIDE, &[positions, reversed]);
            let start = self.b.pure(Op::First, Class::Scalar, WIDE, &[ends]);
            match axis {
                Axis::Columns => self.stretch(read, start, positions),
                Axis::Rows => self.count_from(start, positions),
            }
        };
        let parts: Vec<_> = positions.iter().map(stretch).collect();
        let stretches =
            Stretches { farthest: self.greatest(parts.iter().map(|part| part.1)), parts };
        self.gathers.stretches.entry(key).or_insert(stretches).clone()
    }

    /// Places a stretch inside the row, as near to `start` as it can. Returns its first column, and `columns`
    /// counted from there.
    fn stretch(&mut self, read: Read, start: Reg, columns: Reg) -> (Reg, Reg) {
        let last_start = read.layout.size.width - 2 * self.lanes_per_part(WIDE).cast_unsigned();
        let start = self.b.clamp(start, last_start);
        self.count_from(start, columns)
    }

    fn count_from(&mut self, start: Reg, positions: Reg) -> (Reg, Reg) {
        let starts = self.b.broadcast(start, Class::Vector, WIDE);
        (start, self.b.alu(Alu::ISub, WIDE, &[positions, starts]))
    }

    /// Loads a stretch of `row`, and permutes each lane's sample into place.
    fn pick(&mut self, read: Read, row: Reg, (start, indices): (Reg, Reg)) -> Reg {
        let [low, high] = [0, self.lanes_per_part(WIDE)].map(|further| {
            let op = Op::Load(Lane::of(read.layout.format), address(read, further));
            self.b.pure(op, Class::Vector, WIDE, &[row, start])
        });
        self.b.like(Op::Permute, WIDE, &[indices, low, high])
    }
}
