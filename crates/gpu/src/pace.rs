//! Cuts the work on a plane into submissions that are short enough for any driver.
//!
//! A driver may take a long submission for a hang and reset the device; Windows allows two seconds.
//! So the first submission is only as much as a slow GPU surely does in a few tens of milliseconds,
//! which for most kernels is the whole frame. Each later one is sized by the time that the last
//! took.
//!
//! What a loop costs may depend on the picture. So the rows of a submission are spread over the
//! whole plane, and every run starts small again.
//!
//! The constants here are cautious choices, not measurements of any device.

use std::time::Duration;

use crate::Layout;

/// The instructions that may be submitted without having been timed.
const UNTIMED_WORK: f64 = (1_u64 << 33) as f64;
/// Any GPU runs this many workgroups side by side, so a smaller submission would end no sooner.
const LEAST_GROUPS: f64 = 8.0;
/// A dispatch with a barrier on both sides has the device to itself. However small it is, we reckon
/// that it takes as long as one of this many workgroups.
const GROUPS_THAT_FILL: f64 = 32.0;
/// The greatest factor by which one submission may exceed the last.
const MOST_GROWTH: f64 = 8.0;
/// The time that a submission should take.
const AIM: Duration = Duration::from_millis(30);
/// The aim grows up to this on a device with a long latency. It is a quarter of what Windows
/// allows.
const LONGEST_AIM: Duration = Duration::from_millis(500);

/// How many workgroups one submission of a kernel should have.
pub(crate) struct Pace {
    /// The size of the next submission.
    pub(crate) groups: f64,
    /// The size of the first submission, and the least of any.
    least: f64,
    /// The time that even the smallest submission takes. It may be spent behind the work of others,
    /// or on the longest loop, and cutting finer would only multiply it.
    latency: Duration,
}

impl Pace {
    pub(crate) fn new(layout: &Layout) -> Self {
        let work = layout.work * f64::from(layout.group[0] * layout.group[1]);
        let least = match layout.arrays.map(|arrays| f64::from(arrays.groups)) {
            Some(at_once) => (UNTIMED_WORK / work * (at_once / GROUPS_THAT_FILL).min(1.0)).max(1.0),
            None => (UNTIMED_WORK / work).max(LEAST_GROUPS),
        };
        Self { groups: least, least, latency: Duration::MAX }
    }

    /// Learns that a submission with so many workgroups took `time`.
    pub(crate) fn learn(&mut self, groups: u64, time: Duration) {
        self.latency = if self.groups > self.least { self.latency.min(time) } else { time };
        let aim = self.latency.saturating_mul(2).clamp(AIM, LONGEST_AIM);
        let growth = aim.div_duration_f64(time).min(MOST_GROWTH);
        self.groups = (groups as f64 * growth).max(self.least);
    }
}

/// The workgroups of one dispatch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    /// The column and row of its first workgroup.
    pub(crate) first: [u32; 2],
    /// Its workgroups across and down.
    pub(crate) groups: [u32; 2],
    /// The distance from each of its rows to the next.
    pub(crate) step: u32,
}

impl Piece {
    pub(crate) fn count(self) -> u64 {
        u64::from(self.groups[0]) * u64::from(self.groups[1])
    }

    /// Every other row, from the first or the second on.
    fn alternate_rows(self, start: u32) -> Self {
        let Self { first: [x, y], groups: [across, down], step } = self;
        let groups = [across, (down - start).div_ceil(2)];
        Self { first: [x, y + start * step], groups, step: 2 * step }
    }
}

/// The part of a plane that has yet to be dispatched.
pub(crate) struct Remainder {
    pieces: Vec<Piece>,
    /// The most workgroups across and down that one dispatch may have.
    largest: [u32; 2],
}

impl Remainder {
    pub(crate) fn new(groups: [u32; 2], layout: &Layout) -> Self {
        let largest = layout.arrays.map_or(groups, |arrays| [arrays.groups, 1]);
        Self { pieces: vec![Piece { first: [0, 0], groups, step: 1 }], largest }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// Takes away from 1 to `most` workgroups.
    pub(crate) fn take(&mut self, most: u64) -> Piece {
        let mut piece = self.pieces.pop().expect("work remains");
        // Halve the piece by taking alternate rows, until it fits or is a single row.
        while piece.groups[1] > 1 && (piece.count() > most || piece.groups[1] > self.largest[1]) {
            // The very first row to run is then from the middle, and not from a black border.
            let start = u32::from(piece.groups[1] <= 3);
            self.pieces.push(piece.alternate_rows(1 - start));
            piece = piece.alternate_rows(start);
        }

        // A single row that is still too large is cut across.
        let across = most.clamp(1, piece.groups[0].min(self.largest[0]).into()) as u32;
        if across < piece.groups[0] {
            let Piece { first: [x, y], groups: [all, down], step } = piece;
            self.pieces.push(Piece { first: [x + across, y], groups: [all - across, down], step });
            piece.groups[0] = across;
        }
        piece
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The milliseconds of each submission on a device that takes `time` for so many workgroups.
    fn submissions(mut left: u64, time: impl Fn(u64) -> u64) -> Vec<u64> {
        let mut pace = Pace { groups: LEAST_GROUPS, least: LEAST_GROUPS, latency: Duration::MAX };
        let next = || {
            let groups = Some(left.min(pace.groups as u64)).filter(|&count| count > 0)?;
            left -= groups;
            pace.learn(groups, Duration::from_millis(time(groups)));
            Some(time(groups))
        };
        std::iter::from_fn(next).collect()
    }

    #[test]
    fn submissions_grow_to_their_aim() {
        assert_eq!(submissions(8100, |_| 0).len(), 5);
        let times = submissions(8100, |groups| groups / 4);
        assert!(times.iter().all(|&time| time <= 31) && times.len() < 75, "{times:?}");
    }

    #[test]
    fn a_busy_queue_does_not_keep_them_small() {
        let times = submissions(8100, |groups| 100 + groups / 4);
        assert!(times.iter().all(|&time| time <= 205) && times.len() < 30, "{times:?}");
    }

    #[test]
    fn pieces_cover_a_plane_once() {
        for (groups, largest) in [([60, 135], [60, 135]), ([7, 9], [3, 1]), ([1, 1], [5, 1])] {
            let whole = Piece { first: [0, 0], groups, step: 1 };
            let mut remainder = Remainder { pieces: vec![whole], largest };
            let mut covered = vec![];
            for most in [1, 8, 64, 500, 3].into_iter().cycle() {
                let piece @ Piece { first: [x, y], groups: [across, down], step } =
                    remainder.take(most);
                assert!(piece.count() <= most && across <= largest[0] && down <= largest[1]);
                for row in (y..).step_by(step as usize).take(down as usize) {
                    covered.extend((x..x + across).map(|column| row * groups[0] + column));
                }
                if remainder.is_empty() {
                    break;
                }
            }
            covered.sort_unstable();
            assert!(covered.into_iter().eq(0..groups[0] * groups[1]));
        }
    }
}
