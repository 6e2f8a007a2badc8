//! The filters that rank or average a 3x3 window.

use raddle_opt::number::Number;

use crate::sketch::{Sketch, peak};

/// The way in which a filter may change a sample.
#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Up,
    Down,
}

impl Direction {
    /// The one of two numbers that lies further this way.
    fn further<'a>(self, a: Number<'a>, b: Number<'a>) -> Number<'a> {
        match self {
            Self::Up => a.max(b),
            Self::Down => a.min(b),
        }
    }

    /// `moved`, but no further than `threshold` from the current sample.
    fn limited<'a>(self, s: &Sketch<'a>, moved: Number<'a>, threshold: Option<f32>) -> Number<'a> {
        let Some(threshold) = threshold.map(|it| s.value(it)) else { return moved };
        // The clamps change nothing here, but let the JIT use saturating arithmetic in narrow lanes.
        let container = s.bits().map(|bits| peak(if bits > 8 { 16 } else { 8 }));
        match (self, container) {
            (Self::Up, Some(peak)) => moved.min((s.own(0) + threshold).min(peak)),
            (Self::Down, Some(_)) => moved.max((s.own(0) - threshold).max(0)),
            (Self::Up, None) => moved.min(s.own(0) + threshold),
            (Self::Down, None) => moved.max(s.own(0) - threshold),
        }
    }
}

pub(crate) fn extreme<'a>(
    s: &Sketch<'a>,
    direction: Direction,
    [a, b, c, d, e, f, g, h]: [bool; 8],
    threshold: Option<f32>,
) -> Number<'a> {
    let further = |a, b| direction.further(a, b);
    let rows = s.square().into_iter().zip([[a, b, c], [d, true, e], [f, g, h]]);
    let rows = rows.filter_map(|(row, counts)| {
        row.into_iter().zip(counts).filter_map(|(it, counts)| counts.then_some(it)).reduce(further)
    });
    direction.limited(s, rows.reduce(further).expect("the centre counts"), threshold)
}

pub(crate) fn toward_mean<'a>(
    s: &Sketch<'a>,
    direction: Direction,
    threshold: Option<f32>,
) -> Number<'a> {
    let [above, own, below] = s.square().map(|[left, middle, right]| [left + right, middle]);
    let sum = (above[0] + above[1]) + own[0] + (below[0] + below[1]);
    let mean = if s.bits().is_some() { (sum + 4) >> 3 } else { sum * 0.125 };
    direction.limited(s, direction.further(mean, own[1]), threshold)
}

/// Once each row is sorted, the median is that of the greatest of their least samples, the median of their
/// medians, and the least of their greatest.
pub(crate) fn median<'a>(s: &Sketch<'a>) -> Number<'a> {
    let [a, b, c] = s.square().map(sorted);
    let [lows, middles, highs] = [0, 1, 2].map(|rank| sorted([a[rank], b[rank], c[rank]]));
    sorted([lows[2], middles[1], highs[0]])[1]
}

fn sorted([a, b, c]: [Number<'_>; 3]) -> [Number<'_>; 3] {
    let (low, high) = (a.min(b), a.max(b));
    [low.min(c), high.min(c).max(low), high.max(c)]
}
