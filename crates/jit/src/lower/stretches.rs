//! Fetches reads whose lanes lie close together, by loading *stretches* of two vectors and permuting those.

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

    /// Fetches a dense read or a patch of the kernel's `block`: by permutations if every lane lies within its
    /// stretches, and otherwise by gathers.
    pub(super) fn dense(&mut self, block: Block, read: Read) -> Parts {
        let lanes = self.lanes_per_part(WIDE);
        let across = self.stretches(block, read, Axis::Columns);
        let down = (self.plan.affine[read.y].step != Some(0))
            .then(|| self.stretches(block, read, Axis::Rows));
        let farthest = down.iter().fold(across.farthest, |columns, down| {
            let rows = self.b.with(Alu::UMin, WIDE, down.farthest, 2);
            let scaled = self.b.with(Alu::Shl, WIDE, rows, lanes.ilog2().cast_signed());
            self.b.alu(Alu::UMax, WIDE, &[columns, scaled])
        });
        let row = down.is_none().then(|| self.input_row(read));
        let strays = self.b.with(Alu::UGe, WIDE, farthest, 2 * lanes);
        let has_strays = self.b.pure(Op::Any, Class::Scalar, WIDE, &[strays]);

        let [scattered, close] = self.b.branch(has_strays);
        let join = self.b.add_block();
        self.b.start(close);
        let part = |(part, &stretch): (usize, _)| match (row, &down) {
            (Some(row), _) => self.pick(read, row, stretch),
            (_, down) => self.pick_from_two(
                read,
                down.as_ref().expect("the rows differ").parts[part],
                stretch,
            ),
        };
        let picked = across.parts.iter().enumerate().map(part).collect();
        self.b.finish(Exit::Jump(join, picked));
        self.b.start(scattered);
        let gathered = self.gather(read).to_vec();
        self.b.finish(Exit::Jump(join, gathered));
        self.b.start(join);
        across.parts.iter().map(|_| self.b.param(join, Class::Vector)).collect()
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
            let reversed = self.reverse(positions, WIDE);
            let ends = self.b.alu(Alu::SMin, WIDE, &[positions, reversed]);
            let start = self.b.pure(Op::First, Class::Scalar, WIDE, &[ends]);
            match axis {
                Axis::Columns => self.stretch(read, start, positions),
                Axis::Rows => self.count_from(start, length - 2, positions),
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
        self.count_from(
            start,
            read.layout.size.width - 2 * self.lanes_per_part(WIDE).cast_unsigned(),
            columns,
        )
    }

    fn count_from(&mut self, start: Reg, last_start: u32, positions: Reg) -> (Reg, Reg) {
        let start = self.b.clamp(start, last_start);
        let starts = self.b.broadcast(start, Class::Vector, WIDE);
        (start, self.b.alu(Alu::ISub, WIDE, &[positions, starts]))
    }

    /// Takes each lane from a stretch of the row `first`, or from the row below it if its `distance` is not 0.
    fn pick_from_two(
        &mut self,
        read: Read,
        (first, distance): (Reg, Reg),
        stretch: (Reg, Reg),
    ) -> Reg {
        let [upper, lower] = [0, 1].map(|below| {
            let y = self.b.with(Alu::IAdd, WIDE, first, below);
            let row = self.row_address(PlaneId::Input(read.input), y);
            self.pick(read, row, stretch)
        });
        let is_upper = self.b.with(Alu::IEq, WIDE, distance, 0);
        self.b.alu(Alu::Select, WIDE, &[is_upper, upper, lower])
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
