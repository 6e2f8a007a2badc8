//! Fetches reads whose lanes lie close together, by loading *stretches* of two vectors and permuting those.

use std::collections::BTreeSet;

use raddle_ir::kernel::{Boundary, Size};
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

    /// Fetches a [`Fetch::Dense`](crate::plan::Fetch::Dense) of the kernel's `block`.
    pub(super) fn dense(&mut self, block: Block, read: Read) -> Parts {
        let across = self.stretches(block, read, Axis::Columns);
        let row = self.input_row(read);
        self.pick_or_gather(across.farthest, &[read], |this, _| {
            across.parts.iter().map(|&stretch| this.pick(read, row, stretch)).collect()
        })
        .remove(0)
    }

    /// Fetches the `reads` of a [`Fetch::Patch`](crate::plan::Fetch::Patch) that lie in one cell of 2x2, as those of a
    /// bilinear sample do. They share one test and most of their loads.
    pub(super) fn patch(&mut self, block: Block, reads: &[Read]) -> Vec<Parts> {
        let offset = |this: &Self, coordinate| this.split_offset(coordinate).1;
        let leftmost = *reads.iter().min_by_key(|it| offset(self, it.x)).expect("there is a read");
        let mut lowest =
            *reads.iter().max_by_key(|it| offset(self, it.y)).expect("there is a read");
        let rises: Vec<_> =
            reads.iter().map(|it| offset(self, lowest.y) - offset(self, it.y)).collect();
        // The lowest row is followed beyond the edge until the one above it has reached the edge too.
        let Size { width, height } = lowest.layout.size;
        lowest.layout.size.height += u32::from(rises.contains(&1));
        let across = self.stretches(block, leftmost, Axis::Columns);
        let down = self.stretches(block, lowest, Axis::Rows);

        let rows = self.b.with(Alu::UMin, WIDE, down.farthest, 2);
        let shift = self.lanes_per_part(WIDE).ilog2().cast_signed();
        let mut farthest = self.b.with(Alu::Shl, WIDE, rows, shift);
        let mut stretches = Vec::new();
        for read in reads {
            let columns = self.positions(read.x, 0, width, read.boundary);
            for (&(start, _), columns) in across.parts.iter().zip(columns) {
                stretches.push(self.count_from(start, columns));
            }
        }
        for indices in stretches.iter().map(|it| it.1).collect::<BTreeSet<_>>() {
            farthest = self.b.alu(Alu::UMax, WIDE, &[farthest, indices]);
        }

        self.pick_or_gather(farthest, reads, |this, number| {
            let own = &stretches[number * down.parts.len()..];
            let part = |(&(first, distance), &stretch)| {
                let [upper, lower] = [0, 1].map(|below| {
                    let y = this.b.with(Alu::IAdd, WIDE, first, below - rises[number]);
                    let y = this.b.clamp(y, height - 1);
                    let row = this.row_address(PlaneId::Input(leftmost.input), y);
                    this.pick(leftmost, row, stretch)
                });
                let is_upper = this.b.with(Alu::IEq, WIDE, distance, 0);
                this.b.alu(Alu::Select, WIDE, &[is_upper, upper, lower])
            };
            down.parts.iter().zip(own).map(part).collect()
        })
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
        self.b.start(scattered);
        let gathered = reads.iter().flat_map(|&read| self.gather(read)).collect();
        self.b.finish(Exit::Jump(join, gathered));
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
        let farthest =
            parts.iter().map(|part| part.1).reduce(|a, b| self.b.alu(Alu::UMax, WIDE, &[a, b]));
        let stretches = Stretches { parts, farthest: farthest.expect("there is a part") };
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
