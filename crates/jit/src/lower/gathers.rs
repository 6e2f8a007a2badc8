//! Fetches reads whose lanes may lie anywhere: by gathers, or by a load for each lane.

use raddle_ir::kernel::Boundary;
use raddle_ir::{Alu, Block, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::reads::Read;
use super::stretches::{Axis, Stretches};
use super::{Lowerer, Parts};
use crate::frame::PlaneId;
use crate::lane::{Address, Class, EVEN, Lane, ODD, Op, Reg};
use crate::plan::Fetch;

const WIDE: Lane = Lane::B32;

/// What the reads that may be gathered have to know of each other.
#[derive(Default)]
pub(super) struct Gathers {
    count: usize,
    /// For each that clamps: its input, its row, and its column as a base and an offset.
    places: FxHashSet<(usize, Value, Value, i32)>,
    /// The dense reads and those of patches that have yet to be fetched.
    pub(super) cells: FxHashMap<Cell, Vec<Value>>,
    /// The stretches so far, by their block and their coordinate, and the length and the boundary of its axis.
    pub(super) stretches: FxHashMap<(Block, Value, Axis, u32, Boundary), Stretches>,
}

/// A block, an input, whether the reads are dense, and for each axis a base and half the offset from that.
type Cell = (Block, usize, Boundary, bool, [(Value, i32); 2]);

impl Lowerer<'_> {
    /// The cell of 2x2 samples in which a read of `block` lies. Mirroring swaps neighbours, so it makes cells of one.
    /// A cell of dense reads has one row.
    pub(super) fn cell(&self, block: Block, inst: Value) -> Cell {
        let Read { input, boundary, x, y, .. } = self.describe(inst);
        let mut place = [x, y].map(|coordinate| match (boundary, self.split_offset(coordinate)) {
            (Boundary::Clamp, (base, offset)) => (base, offset.div_euclid(2)),
            (Boundary::Mirror, _) => (coordinate, 0),
        });
        let is_dense = self.plan.fetches[&inst] == Fetch::Dense;
        if is_dense {
            place[1] = (y, 0);
        }
        (block, input, boundary, is_dense, place)
    }

    pub(super) fn find_gathers(&self) -> Gathers {
        let mut gathers = Gathers::default();
        for (&inst, fetch) in &self.plan.fetches {
            let may_gather = match fetch {
                Fetch::Lookup { .. } => self.plan.searched(inst, self.plan.lanes[inst]).is_none(),
                _ => matches!(fetch, Fetch::Gather | Fetch::Dense | Fetch::Patch),
            };
            gathers.count += usize::from(may_gather);
            let read = self.describe(inst);
            if may_gather && read.boundary == Boundary::Clamp {
                let (base, offset) = self.split_offset(read.x);
                gathers.places.insert((read.input, read.y, base, offset));
            }
        }
        for &block in &self.plan.layout {
            for &inst in &self.plan.function.blocks[block].insts {
                if let Some(Fetch::Dense | Fetch::Patch) = self.plan.fetches.get(&inst) {
                    gathers.cells.entry(self.cell(block, inst)).or_default().push(inst);
                }
            }
        }
        gathers
    }

    /// Fetches any read. A gather that serves one sample is mostly the slower way: for a row of floats in the cache
    /// of a Zen 5, a loop in C took 5.7 ns for 16 lanes with it, and 4.9 ns with a load for each lane. The `row`
    /// kernels of `bench/pixels.py` gain 10 to 30%.
    pub(super) fn fetch_scattered(&mut self, read: Read) -> Parts {
        if self.gathers.count > self.plan.machine.tuning.max_loaded_by_lane
            || self.shares_gather(read)
        {
            return self.gather(read);
        }
        let columns = self.positions(read.x, 0, read.layout.size.width, read.boundary);
        let (base, scale, indices) = self.index_vectors(read, columns);
        let staged = self.frame.allocate(indices.len() * self.b.machine.vector_bytes as usize);
        self.store_all(self.base, staged, &indices);

        // Fill each group of four lanes, and then put the groups together.
        let (lane, place) =
            (Lane::of(read.layout.format), Address { scale: Some(scale), offset: 0 });
        let zeros = self.b.constant(WIDE, |_| 0);
        let mut offsets = (staged..).step_by(4);
        let groups = self.b.machine.vector_bytes as u8 / 16;
        let part = |_| {
            (0..groups).fold(zeros, |others, group| {
                let filled = (0..4).zip(&mut offsets).fold(zeros, |before, (position, offset)| {
                    let load = Op::Load(WIDE, Address::at(offset));
                    let index = self.b.effect(load, Class::Scalar, WIDE, &[self.base]);
                    self.b.like(Op::LoadLane(position, place), lane, &[base, index, before])
                });
                if group == 0 {
                    filled
                } else {
                    self.b.like(Op::InsertGroup(group), WIDE, &[others, filled])
                }
            })
        };
        (0..indices.len()).map(part).collect()
    }

    /// Fetches a read by gathers, which load 32 bits for each lane, or 64 for two neighbours of that size.
    ///
    /// Where that is more than a sample, the bits start at an *anchor* column, and the sample is taken out of
    /// them. Anchors keep the load inside the row. Reads of neighbouring columns get the same anchor, so value
    /// numbering leaves one gather for all of them.
    pub(super) fn gather(&mut self, read: Read) -> Parts {
        let size = read.layout.size;
        let bytes = read.layout.format.bytes() as i32;
        let is_paired = bytes == 4 && self.shares_gather(read);
        let per_word = if is_paired { 2 } else { 4 / bytes };
        let columns = self.positions(read.x, 0, size.width, read.boundary);
        let last_anchor = size.width.saturating_sub(per_word.cast_unsigned()) + 1;
        let anchors = match read.boundary {
            _ if per_word == 1 => columns.clone(),
            Boundary::Clamp => {
                // Bytes at offsets -1..=2 share an anchor, as the taps of a cubic filter do. So do
                // wider samples at offsets 0..=1.
                let offset = self.split_offset(read.x).1;
                let nudge = -(offset + per_word / 4).rem_euclid(per_word);
                self.positions(read.x, nudge, last_anchor, Boundary::Clamp)
            }
            Boundary::Mirror => columns
                .iter()
                .map(|&column| self.b.with(Alu::SMin, WIDE, column, last_anchor.cast_signed() - 1))
                .collect(),
        };
        let (base, scale, indices) = self.index_vectors(read, anchors.clone());
        let part = |part: usize| {
            if is_paired {
                let [first, second] = self.gather_pairs(scale, [base, indices[part]]);
                let is_first = self.b.alu(Alu::IEq, WIDE, &[columns[part], anchors[part]]);
                return self.b.alu(Alu::Select, WIDE, &[is_first, first, second]);
            }
            let words = self.b.like(Op::Gather { scale }, WIDE, &[base, indices[part]]);
            if per_word == 1 {
                return words;
            }
            let skipped = self.b.alu(Alu::ISub, WIDE, &[columns[part], anchors[part]]);
            let bits = self.b.with(Alu::Shl, WIDE, skipped, 2 + bytes);
            let shifted = self.b.alu(Alu::UShr, WIDE, &[words, bits]);
            self.b.with(Alu::BitAnd, WIDE, shifted, (1 << (8 * bytes)) - 1)
        };
        (0..columns.len()).map(part).collect()
    }

    /// An address, a scale and indices that together lead to `columns` in the rows that `read` names.
    fn index_vectors(&mut self, read: Read, mut columns: Parts) -> (Reg, u8, Parts) {
        let bytes = read.layout.format.bytes() as u8;
        if self.plan.affine[read.y].step == Some(0) {
            return (self.input_row(read), bytes, columns);
        }
        let rows = self.positions(read.y, 0, read.layout.size.height, read.boundary);
        let [origin, stride] = self.plane(PlaneId::Input(read.input));
        let strides = self.b.broadcast(stride, Class::Vector, WIDE);
        for (column, row) in columns.iter_mut().zip(rows) {
            let down = self.b.alu(Alu::IMul, WIDE, &[row, strides]);
            let across = self.b.with(Alu::Shl, WIDE, *column, i32::from(bytes / 2));
            *column = self.b.alu(Alu::IAdd, WIDE, &[down, across]);
        }
        (origin, 1, columns)
    }

    /// Gathers 64 bits for each lane, and returns their first and their second halves. In a loop of its own on
    /// Zen 5, that takes 13.8 cycles for 16 lanes, where two plain gathers take 25.
    fn gather_pairs(&mut self, scale: u8, place: [Reg; 2]) -> [Reg; 2] {
        let pairs =
            [false, true].map(|upper| self.b.like(Op::GatherPairs { scale, upper }, WIDE, &place));
        // A pick takes two lanes from each vector in turn.
        let half = self.lanes_per_part(WIDE) / 2;
        let order = self.b.constant(WIDE, |at| at % half / 2 * 4 + at / half * 2 + at % 2);
        [EVEN, ODD].map(|lanes| {
            let picked = self.b.like(Op::Pick(lanes), WIDE, &pairs);
            self.b.like(Op::Permute, WIDE, &[order, picked])
        })
    }

    /// Whether another read has the same anchor as `read`.
    fn shares_gather(&self, read: Read) -> bool {
        let (base, offset) = self.split_offset(read.x);
        let per_word = if read.layout.format.bytes() == 1 { 4 } else { 2 };
        let anchor = offset - (offset + per_word / 4).rem_euclid(per_word);
        let is_read = |other| self.gathers.places.contains(&(read.input, read.y, base, other));
        read.boundary == Boundary::Clamp
            && read.layout.size.width > 1
            && (anchor..anchor + per_word).any(|other| other != offset && is_read(other))
    }
}
