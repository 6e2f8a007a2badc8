//! Chooses how each read fetches its samples.
//!
//! A gather can serve any read, but it is slow. So [`affine_values`] first finds how each integer
//! depends on the current column and row. From that, the [`Classifier`] picks the cheapest [`Fetch`]
//! for the coordinates of each read.

use raddle_ir::entity::Table;
use raddle_ir::kernel::{Boundary, Storage};
use raddle_ir::{Alu, Block, Function, Op, PixelOp, Type, Value};
use raddle_opt::{Range, Varying};

use crate::job::{Interface, Layout};
use crate::lane::Lane;
use crate::machine::Machine;
use crate::ring::Padding;

/// The greatest offset of a read that counts as part of the window. The border that `run` copies grows
/// with the window, so this trades that copy against faster reads. The number is a choice.
pub(crate) const MAX_REACH: i64 = 64;
/// Distances are tracked only below this, so that no sum of a distance and a coordinate wraps.
const MAX_DISTANCE: i64 = 1 << 30;

/// The least and greatest difference between two integers.
pub(crate) type Distance = [i64; 2];

/// How an `i32` depends on the coordinates of the current sample.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Affine {
    /// The difference between neighbouring lanes, if it is constant. A uniform `bool` has 0 too.
    /// A value with a step lives in a scalar register, which holds its first lane.
    pub(crate) step: Option<i32>,
    /// Its distance from the column and from the row, where those are bounded.
    pub(crate) distances: [Option<Distance>; 2],
    /// Whether all 32-bit lanes of each vector have the same value, as the start of a block of 8 columns may.
    is_same_in_vectors: bool,
    /// Whether it depends on the contents of a picture or on a block parameter, and not just on the column.
    follows_samples: bool,
    /// Whether it may change from one row to the next.
    pub(crate) follows_row: bool,
}

/// How the samples of a read are fetched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fetch {
    /// One sample serves all lanes.
    Single,
    /// One sample serves all lanes of each vector.
    PerVector,
    /// A plain load near the current sample, through a [`View`].
    Window { view: usize, dx: Distance, dy: Distance },
    /// A plain load of consecutive samples anywhere inside the plane, perhaps from right to left.
    Run { reversed: bool },
    /// All lanes read from one row, within two vectors that start `lead` columns from the current
    /// one. It takes two loads and a permutation.
    Nearby { lead: i32 },
    /// All lanes read from one row, at columns that do not depend on the picture, as in a shift or a
    /// zoom. Such columns are mostly close together. The code tests for that, and then works as for
    /// `Nearby`; otherwise it gathers.
    Dense,
    /// The same for lanes that may lie in different rows, as in a slight warp. The code tests for two neighbouring
    /// rows, and takes each lane from a stretch of one or the other.
    Patch,
    /// All lanes read from one row, among so few `entries` from the column `first` on that permutations
    /// can search them all. That serves lookup tables, and curves that a clip holds in a row. It is still
    /// a gather if the kernel's lanes turn out too wide.
    Lookup { first: u32, entries: u32 },
    /// A gather or a load for each lane, which serve any read.
    Gather,
}

/// An input that is padded beyond its edges, so that reads in the window need no bounds checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct View {
    pub(crate) input: usize,
    pub(crate) boundary: Boundary,
    /// The samples that windows reach to the left and right.
    pub(crate) columns: [u32; 2],
    /// The samples that windows reach up and down.
    pub(crate) rows: [u32; 2],
}

impl View {
    /// The padding with which a ring buffer serves it at the left and right edges.
    pub(crate) fn padding(&self) -> Padding {
        Padding { columns: self.columns[0].max(self.columns[1]), boundary: self.boundary }
    }
}

/// Finds the [`Affine`] facts of every value. `lanes` is the number of 32-bit lanes in a vector.
pub(super) fn affine_values(
    function: &Function,
    layout: &[Block],
    varying: &Varying,
    ranges: &Table<Value, Range>,
    interface: &Interface,
    lanes: u32,
) -> Table<Value, Affine> {
    let is_scalar =
        |value| matches!(function[value].ty, Type::I32 | Type::BOOL) && !varying.contains(value);
    let mut affine: Table<Value, Affine> = function
        .values()
        .map(|value| Affine {
            step: is_scalar(value).then_some(0),
            distances: [None; 2],
            is_same_in_vectors: !varying.contains(value),
            follows_samples: varying.contains(value),
            follows_row: !function[value].op.is_leaf(),
        })
        .collect();
    for &inst in layout.iter().flat_map(|&block| &function.blocks[block].insts) {
        let inherited = function.args(inst).iter().any(|&arg| affine[arg].follows_samples);
        affine[inst].follows_samples &= match function[inst].op {
            Op::Alu(_) => inherited,
            // A plane of one row is a lookup table, and not a picture.
            Op::Pixel(PixelOp::Read(input, _)) => {
                inherited || interface.inputs[input as usize].size.height > 1
            }
            op => op != Op::Pixel(PixelOp::Column),
        };
        affine[inst].follows_row = match function[inst].op {
            Op::Alu(_) => function.args(inst).iter().any(|&arg| affine[arg].follows_row),
            op => !matches!(op, Op::Pixel(PixelOp::Uniform(_))),
        };
        affine[inst].is_same_in_vectors |= matches!(function[inst].op, Op::Alu(_))
            && function.args(inst).iter().all(|&arg| affine[arg].is_same_in_vectors)
            // Vectors start at multiples of their length, but for one that is moved back to end a row.
            || interface.size.width.is_multiple_of(lanes)
                && block_length(function, inst).is_some_and(|length| length.is_multiple_of(lanes));
        // The distance of `from + sign * by` from the column (axis 0) or the row (axis 1).
        let moved = |from: Value, by: Value, sign: i64, axis: usize| {
            let [lo, hi] = affine[from].distances[axis]?;
            let by = [ranges[by].lo, ranges[by].hi].map(|end| end as i64 * sign);
            let distance = [lo + by[0].min(by[1]), hi + by[0].max(by[1])];
            distance.iter().all(|end| end.abs() < MAX_DISTANCE).then_some(distance)
        };
        let steps = |a: Value, b: Value| affine[a].step.zip(affine[b].step);
        let (step, distances) = match (function[inst].op, function.args(inst)) {
            (Op::Pixel(PixelOp::Column), _) if interface.size.width >= lanes => {
                (Some(1), [Some([0, 0]), None])
            }
            (Op::Pixel(PixelOp::Row), _) => (Some(0), [None, Some([0, 0])]),
            (Op::Alu(Alu::IAdd), &[a, b]) => (
                steps(a, b).map(|(a, b)| a.wrapping_add(b)),
                [0, 1].map(|axis| moved(a, b, 1, axis).or(moved(b, a, 1, axis))),
            ),
            (Op::Alu(Alu::ISub), &[a, b]) => (
                steps(a, b).map(|(a, b)| a.wrapping_sub(b)),
                [0, 1].map(|axis| moved(a, b, -1, axis)),
            ),
            (Op::Alu(Alu::INeg), &[a]) => (affine[a].step.map(i32::wrapping_neg), [None; 2]),
            (Op::Alu(Alu::IMul), &[a, b]) => {
                let Some(factor) = function.literal_i32(b) else { continue };
                (affine[a].step.map(|step| step.wrapping_mul(factor)), [None; 2])
            }
            _ => continue,
        };
        affine[inst] = Affine { step, distances, ..affine[inst] };
    }
    affine
}

/// If `value` changes only at the columns that are multiples of some number, returns that number.
fn block_length(function: &Function, value: Value) -> Option<u32> {
    // The operation and the literal, if `value` applies those to the column.
    let on_column = |value: Value| match (function[value].op, function.args(value)) {
        (Op::Alu(alu), &[column, other]) if function[column].op == Op::Pixel(PixelOp::Column) => {
            Some((alu, other, function.literal_i32(other).map(i32::cast_unsigned)))
        }
        _ => None,
    };
    match on_column(value)? {
        (Alu::UShr | Alu::SShr, _, Some(count)) => 1_u32.checked_shl(count),
        (Alu::BitAnd, _, Some(mask)) => 1_u32.checked_shl(mask.trailing_zeros()),
        (Alu::UDiv, _, divisor) => divisor,
        (Alu::ISub, rest, _) => match on_column(rest)? {
            (Alu::UMod, _, divisor) => divisor,
            (Alu::BitAnd, _, Some(mask)) => 1_u32.checked_shl(mask.trailing_ones()),
            _ => None,
        },
        _ => None,
    }
}

/// The narrowest lanes in which a table of this format can be searched.
pub(crate) fn entry_lane(format: Storage) -> Lane {
    if format == Storage::F16 { Lane::B32 } else { Lane::of(format) }
}

/// Whether permutations of `lane`s can search so many entries of a row, and faster than a gather.
pub(crate) fn searches(machine: Machine, layout: Layout, lane: Lane, entries: u32) -> bool {
    // A shuffle takes its piece as it lies in memory, and a piece must not reach past the row.
    (lane == Lane::of(layout.format) || !machine.repeats_tables(lane))
        && layout.size.width >= machine.piece_entries(lane)
        && machine.search_cost(lane, entries) < machine.gather_cost()
}

/// Chooses a [`Fetch`] for each read, and collects the views that they need.
pub(super) struct Classifier<'a> {
    pub(super) machine: Machine,
    pub(super) interface: &'a Interface,
    pub(super) affine: &'a Table<Value, Affine>,
    pub(super) ranges: &'a Table<Value, Range>,
    /// The 32-bit lanes of a vector.
    pub(super) lanes: u32,
    /// The rows that the kernel computes at once.
    pub(super) rows: u32,
    /// Whether it has so many reads that a failed test for a [`Fetch::Patch`] costs little beside them.
    pub(super) tries_patches: bool,
    pub(super) views: Vec<View>,
}

impl Classifier<'_> {
    /// The cheapest way to read `input` at (`x`, `y`). The cases are tried from the cheapest on.
    pub(super) fn classify(
        &mut self,
        input: usize,
        boundary: Boundary,
        x: Value,
        y: Value,
    ) -> Fetch {
        let layout = self.interface.inputs[input];
        let column = self.affine[x];
        let row = self.affine[y];
        let size = layout.size;
        // Every other kind of fetch needs all lanes to read from one row.
        if row.step != Some(0) {
            let is_warp = !column.follows_samples && !row.follows_samples;
            let has_room = size.width >= 2 * self.lanes && size.height >= 2;
            return if is_warp && has_room && self.tries_patches {
                Fetch::Patch
            } else {
                Fetch::Gather
            };
        }
        let is_near = |distance: &Distance| distance.iter().all(|end| end.abs() <= MAX_REACH);
        let is_inside = self.ranges[x].within(0, size.width - 1);
        let is_clamped = is_inside || boundary == Boundary::Clamp;
        let lanes = i64::from(self.lanes);
        let lookup = self.lookup(layout, is_clamped, x);
        match (column.step, column.distances[0], row.distances[1]) {
            (Some(0), ..) => Fetch::Single,
            (Some(1), Some(dx), Some(dy))
                if size == self.interface.size && is_near(&dx) && is_near(&dy) =>
            {
                Fetch::Window { view: self.extend_view(input, boundary, dx, dy), dx, dy }
            }
            (Some(step @ (1 | -1)), ..) if is_inside && size.width >= self.interface.size.width => {
                Fetch::Run { reversed: step < 0 }
            }
            _ if column.is_same_in_vectors => Fetch::PerVector,
            _ if size.width < 2 * self.lanes => lookup,
            (_, Some([lo, hi]), _) if is_clamped && hi - lo <= lanes => {
                // Reads that agree on the lead share their loads.
                let is_central = -lanes / 2 <= lo && hi <= lanes / 2;
                Fetch::Nearby { lead: if is_central { -lanes / 2 } else { lo } as i32 }
            }
            // A row of a picture is mostly read near the last place, and a table anywhere.
            _ if !column.follows_samples && (size.height > 1 || lookup == Fetch::Gather) => {
                Fetch::Dense
            }
            _ => lookup,
        }
    }

    /// A [`Fetch::Lookup`] of the columns that `x` may name, or a gather if that is cheaper.
    fn lookup(&self, layout: Layout, is_clamped: bool, x: Value) -> Fetch {
        let last = layout.size.width - 1;
        let ends = [self.ranges[x].lo, self.ranges[x].hi].map(|end| (end as u32).min(last));
        let [first, last] = if is_clamped { ends } else { [0, last] };
        let entries = last - first + 1;
        match searches(self.machine, layout, entry_lane(layout.format), entries) {
            true => Fetch::Lookup { first, entries },
            false => Fetch::Gather,
        }
    }

    /// Widens the view of `input` so that it covers these offsets, and returns its index.
    fn extend_view(
        &mut self,
        input: usize,
        boundary: Boundary,
        dx: Distance,
        dy: Distance,
    ) -> usize {
        let found =
            self.views.iter().position(|view| (view.input, view.boundary) == (input, boundary));
        let index = found.unwrap_or_else(|| {
            self.views.push(View { input, boundary, columns: [0; 2], rows: [0; 2] });
            self.views.len() - 1
        });
        // The rows that are computed at once already lie inside the rectangle, and need no padding.
        let view = &mut self.views[index];
        let dy = [dy[0], dy[1] - i64::from(self.rows - 1)];
        for (reach, [lo, hi]) in [(&mut view.columns, dx), (&mut view.rows, dy)] {
            *reach = [reach[0].max((-lo).max(0) as u32), reach[1].max(hi.max(0) as u32)];
        }
        index
    }
}
