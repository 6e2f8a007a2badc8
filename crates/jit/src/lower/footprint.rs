//! Finds the few vectors of memory that hold all that one part of an access touches, if its offsets have
//! a shape.

use raddle_ir::Value;
use raddle_ir::order::sort;
use smallvec::SmallVec;

use super::Lowerer;
use super::bases::Bases;
use super::memory::{Fork, Region, Start};
use super::shuffles::Source;
use crate::lane::Reg;
use crate::plan::{Access, ROW_BYTES, extent};

/// With more windows than this, the permutations cost more than moving each lane by itself. This is an
/// estimate.
const MAX_WINDOWS: usize = 4;

type Offsets = SmallVec<[i32; 16]>;

/// How the lanes of one part lie in memory.
#[derive(Clone, PartialEq)]
pub(super) enum Layout {
    /// They all have one address.
    Same,
    /// Each follows the one before it.
    Consecutive,
    /// They lie within a few *windows* of as many elements as a vector has lanes. These are their starts.
    Windows(SmallVec<[i32; MAX_WINDOWS]>),
    /// They are further apart.
    Scattered,
}

/// What one part of an access touches, or one run of a part whose runs have different bases. All positions
/// are in bytes from the base.
pub(super) struct Footprint {
    base: Reg,
    pub(super) part: usize,
    /// The run, unless it is the whole part. The other lanes then go on in its steps, and are left out.
    pub(super) run: Option<usize>,
    /// The position of each lane, without the displacement of a member.
    pub(super) offsets: Offsets,
    pub(super) layout: Layout,
    /// The first and the last byte of all that is read or written.
    pub(super) span: [i32; 2],
    /// Whether two lanes or members have one address.
    pub(super) overlaps: bool,
    element: i32,
}

impl Footprint {
    fn new(access: &Access, base: Reg, part: usize, offsets: Offsets) -> Self {
        let element = access.bytes;
        let window = element * offsets.len() as i32;
        let displaced =
            |offset: i32| access.members.iter().map(move |member| offset + member.displacement);
        let mut positions: Vec<i32> =
            offsets.iter().flat_map(|&offset| displaced(offset)).collect();
        sort(&mut positions);

        let mut windows = SmallVec::new();
        for &position in &positions {
            if windows.last().is_none_or(|start| position >= start + window) {
                windows.push(position);
            }
        }
        let has_step = |step: i32| offsets.windows(2).all(|pair| pair[1] - pair[0] == step);
        let is_aligned = positions.iter().all(|position| (position - positions[0]) % element == 0);
        let [first, last] = extent(positions.iter().copied());
        let (layout, end) = match windows[..] {
            _ if has_step(0) => (Layout::Same, last + element),
            _ if has_step(element) => (Layout::Consecutive, last + element),
            [.., start] if is_aligned && windows.len() <= MAX_WINDOWS => {
                (Layout::Windows(windows), start + window)
            }
            _ => (
                Layout::Scattered,
                extent(offsets.iter().copied())[1] + access.span()[0] + ROW_BYTES,
            ),
        };
        let overlaps = positions.windows(2).any(|pair| pair[0] == pair[1]);
        Self { base, part, run: None, offsets, layout, span: [first, end - 1], overlaps, element }
    }

    /// The window among `starts` that holds `position`, and the element within it.
    pub(super) fn find(&self, starts: &[i32], position: i32) -> Source {
        let window = starts.partition_point(|&start| start <= position) - 1;
        (window, ((position - starts[window]) / self.element) as usize)
    }
}

impl Lowerer<'_> {
    /// The footprints of an access in the order of its lanes, if its offsets have a shape that gives any.
    pub(super) fn footprints(&mut self, access: &Access) -> Option<Vec<Footprint>> {
        let shape = self.shape(access.offset).filter(|shape| shape.is_small())?;
        let mut footprints = Vec::new();
        for (part, (bases, offsets)) in self.by_part(access.offset, shape).into_iter().enumerate() {
            if let [base] = bases[..] {
                footprints.push(Footprint::new(access, base, part, offsets.into()));
                continue;
            }
            for (run, (&base, own)) in
                bases.iter().zip(offsets.chunks(offsets.len() / 2)).enumerate()
            {
                let step = Some(own[1] - own[0]).filter(|step| step.abs() <= ROW_BYTES)?;
                let first = run * own.len();
                let all: Offsets = (0..offsets.len() as i32)
                    .map(|lane| own[0] + (lane - first as i32) * step)
                    .collect();
                if all[first..][..own.len()] != *own {
                    return None;
                }
                footprints
                    .push(Footprint { run: Some(run), ..Footprint::new(access, base, part, all) });
            }
        }
        Some(footprints)
    }

    /// Tests that the offsets have their shape and that the footprints lie inside the region. Returns
    /// where the base of each lies.
    pub(super) fn reach_footprints(
        &mut self,
        fork: &mut Fork,
        access: &Access,
        region: Region,
        footprints: &[Footprint],
    ) -> SmallVec<[Start; 2]> {
        let runs = footprints.iter().map(|footprint| footprint.base).collect();
        let bases = Bases { runs, ..self.bases(access.offset) };
        let spans: SmallVec<[_; 2]> = footprints.iter().map(|footprint| footprint.span).collect();
        let starts = self.reach_runs(fork, region, &bases, &spans);
        for (footprint, start) in footprints.iter().zip(&starts) {
            self.prefetch_after(access, start, footprint.span);
        }
        starts
    }

    /// A uniform offset as a base and a constant, so that accesses with one base share their address.
    pub(super) fn uniform_offset(&mut self, offset: Value) -> (Reg, i32) {
        match self.shape(offset).filter(|shape| shape.is_small()) {
            Some(shape) => (self.bases(offset).runs[0], shape.offsets[0]),
            None => (self.scalar(offset), 0),
        }
    }
}
