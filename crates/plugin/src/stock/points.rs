//! The stock filters that read only the current sample of each clip.

use raddle::graph::Operation;

use super::chains::Chain;
use super::{Replacement, Request, is_chroma};

pub(super) fn make_diff(request: &Request<'_>) -> Replacement {
    request.filter(&[c"clipa", c"clipb"], |_| Operation::MakeDiff)
}

pub(super) fn merge_diff(request: &Request<'_>) -> Replacement {
    request.filter(&[c"clipa", c"clipb"], |_| Operation::MergeDiff)
}

pub(super) fn merge(request: &Request<'_>) -> Replacement {
    // Integers have 15 bits of the weight, so a small one counts as 0.
    let least = if request.peak().is_some() { 0.5 / 32768.0 } else { f32::from_bits(1) };
    request.filter(&[c"clipa", c"clipb"], |plane| {
        match request.for_plane(c"weight", plane).unwrap_or(0.5) as f32 {
            1.0 => Chain::Copy(1),
            weight if weight < least => Chain::Copy(0),
            weight => Operation::Merge { weight }.into(),
        }
    })
}

impl Request<'_> {
    /// The least, the middle and the greatest sample of a plane. A mask has no chroma.
    fn span(&self, plane: usize, is_mask: bool) -> [f64; 3] {
        match self.peak() {
            Some(peak) => [0.0, (peak + 1.0) / 2.0, peak],
            None if is_chroma(self.shape, plane) && !is_mask => [-0.5, 0.0, 0.5],
            None => [0.0, 0.5, 1.0],
        }
    }

    /// The sample under `key` for `plane`.
    fn sample_or(&self, key: &std::ffi::CStr, plane: usize, default: f64) -> f32 {
        self.sample(self.for_plane(key, plane).unwrap_or(default))
    }
}

pub(super) fn binarize(request: &Request<'_>, is_mask: bool) -> Replacement {
    request.filter(&[c"clip"], |plane| {
        let [least, middle, greatest] = request.span(plane, is_mask);
        Operation::Binarize {
            threshold: request.sample_or(c"threshold", plane, middle),
            low: request.sample_or(c"v0", plane, least),
            high: request.sample_or(c"v1", plane, greatest),
        }
    })
}

pub(super) fn invert(request: &Request<'_>, is_mask: bool) -> Replacement {
    let is_centred = |plane| is_chroma(request.shape, plane) && !is_mask;
    request.filter(&[c"clip"], |plane| Operation::Invert { is_centred: is_centred(plane) })
}

pub(super) fn limiter(request: &Request<'_>) -> Replacement {
    request.filter(&[c"clip"], |plane| {
        let [least, _, greatest] = request.span(plane, false);
        Operation::Limit {
            least: request.sample_or(c"min", plane, least),
            most: request.sample_or(c"max", plane, greatest),
        }
    })
}

pub(super) fn vszip_limiter(request: &Request<'_>) -> Replacement {
    let is_mask = request.flag(c"mask", false);
    request.filter(&[c"clip"], |plane| {
        let given = request.for_plane(c"min", plane).zip(request.for_plane(c"max", plane));
        let [least, _, greatest] = request.span(plane, is_mask);
        let (least, most) = match (given, request.peak()) {
            (Some((least, most)), Some(_)) => (least.trunc(), most.trunc()),
            (Some(given), None) => given,
            (None, Some(peak)) if request.flag(c"tv_range", false) => {
                let top = if is_chroma(request.shape, plane) && !is_mask { 240.0 } else { 235.0 };
                (16.0 * (peak + 1.0) / 256.0, top * (peak + 1.0) / 256.0)
            }
            (None, _) => (least, greatest),
        };
        Operation::Limit { least: least as f32, most: most as f32 }
    })
}

pub(super) fn levels(request: &Request<'_>) -> Replacement {
    request.filter(&[c"clip"], |plane| {
        let [least, _, greatest] = request.span(plane, true);
        let range = |low, high| {
            [request.sample_or(low, plane, least), request.sample_or(high, plane, greatest)]
        };
        Operation::Levels {
            input: range(c"min_in", c"max_in"),
            gamma: request.for_plane(c"gamma", plane).unwrap_or(1.0) as f32,
            output: range(c"min_out", c"max_out"),
        }
    })
}
