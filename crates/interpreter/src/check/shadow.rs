//! Remembers enough of the accesses to shared memory to find every location that has a race.
//!
//! A clock ticks at the start of each subgroup's turn and at each of its own barriers. A *round* is the
//! turns between two barriers of the workgroup. So an earlier access is unordered with the current one if
//! it is from an earlier turn of this round, or from another invocation at this tick. Two accesses of
//! each kind are therefore enough: one from an earlier turn conflicts with all that follow, and of two
//! from this tick, one is always another invocation's.

use std::ops::Range;

use crate::Access;
use crate::program::{Program, Site};

/// An access to shared memory.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub(super) access: Access,
    pub(super) invocation: u16,
    pub(super) site: Site,
}

/// The history of the bytes of one narrowest scalar.
#[derive(Clone, Copy, Default)]
struct Cell {
    /// When it was last written.
    written: u64,
    /// For each [kind](Access::kind) of access, two with their times.
    events: [[Option<(u64, Event)>; 2]; 4],
}

impl Access {
    /// Its first bit says whether it writes, and its second whether it is atomic.
    fn kind(self) -> usize {
        match self {
            Self::Read | Self::Point => 0b00,
            Self::Write => 0b01,
            Self::AtomicRead => 0b10,
            Self::AtomicWrite | Self::AtomicUpdate => 0b11,
        }
    }
}

pub(super) struct Shadow {
    cells: Vec<Cell>,
    /// The bytes of each cell.
    grain: usize,
    now: u64,
    /// When the current workgroup, round and turn began.
    workgroup: u64,
    round: u64,
    turn: u64,
}

impl Shadow {
    pub(super) fn new(program: &Program) -> Self {
        let grain = program.shared_grain.unwrap_or(u32::MAX) as usize;
        let cells = vec![Cell::default(); program.shared_bytes.div_ceil(grain)];
        let mut shadow = Self { cells, grain, now: 0, workgroup: 0, round: 0, turn: 0 };
        for bytes in &program.initialized_shared {
            shadow.cells(bytes.clone()).iter_mut().for_each(|cell| cell.written = u64::MAX);
        }
        shadow
    }

    pub(super) fn start_workgroup(&mut self) {
        self.workgroup = self.tick();
    }

    pub(super) fn end_round(&mut self) {
        self.round = self.tick();
    }

    pub(super) fn start_turn(&mut self) {
        self.turn = self.tick();
    }

    pub(super) fn tick(&mut self) -> u64 {
        self.now += 1;
        self.now
    }

    fn cells(&mut self, bytes: Range<usize>) -> &mut [Cell] {
        let cells = bytes.start / self.grain..bytes.end.div_ceil(self.grain);
        self.cells.get_mut(cells).unwrap_or_default()
    }

    /// Whether the workgroup has written all of these bytes.
    pub(super) fn is_written(&mut self, bytes: Range<usize>) -> bool {
        let workgroup = self.workgroup;
        self.cells(bytes).iter().all(|cell| cell.written >= workgroup)
    }

    /// Records an access, and returns an earlier one that it races with.
    pub(super) fn record(&mut self, bytes: Range<usize>, event: Event) -> Option<Event> {
        let Self { now, round, turn, .. } = *self;
        let is_unordered = |&(time, other): &(u64, Event)| {
            (round..turn).contains(&time) || time == now && other.invocation != event.invocation
        };
        let kind = event.access.kind();
        let mut rival = None;
        for cell in self.cells(bytes) {
            let conflicts = |&other: &usize| (kind | other) & 0b01 != 0 && kind & other & 0b10 == 0;
            let mut earlier =
                (0..4).filter(conflicts).flat_map(|other| cell.events[other]).flatten();
            rival = rival.or_else(|| earlier.find(is_unordered));

            let [first, second] = &mut cell.events[kind];
            let place = if first.as_ref().is_some_and(is_unordered) { second } else { first };
            *place = Some((now, event));
            if kind & 0b01 != 0 {
                cell.written = cell.written.max(now);
            }
        }
        rival.map(|(_, event)| event)
    }
}
