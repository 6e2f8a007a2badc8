//! Handles the edges of a plane, so that the machine code needs no bounds checks for its window.
//!
//! The plane is cut into rectangles. The code reads the plane itself for those in the interior. For one
//! at the border, it reads a small copy that is padded beyond the edges by the boundary rule. A ring
//! buffer mostly has that padding at its sides already, and needs copies only at the top and bottom.

use std::ops::Range;

use raddle_ir::kernel::Size;
use smallvec::SmallVec;

use crate::job::{Job, Layout, Window};
use crate::plan::View;
use crate::ring::Ring;

/// The height of a band of rectangles. A band's border is computed right after its interior, while its
/// rows are still in the cache. The number is a choice.
const BAND: u32 = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Rectangle {
    pub(super) columns: Range<u32>,
    pub(super) rows: Range<u32>,
}

/// Where the code finds the rows of a plane: row `y` starts at `origin + (y & mask) * stride`.
pub(super) struct Rows {
    pub(super) origin: *const u8,
    pub(super) stride: usize,
    pub(super) mask: u32,
}

impl Rows {
    /// The rows of a plane or of a `ring`, whose memory begins at `start`.
    pub(super) fn new(start: *const u8, stride: usize, ring: Option<Ring>) -> Self {
        let (margin, mask) = ring.map_or((0, u32::MAX), |ring| (ring.margin(), ring.mask()));
        Self { origin: start.wrapping_add(margin), stride, mask }
    }
}

impl From<&Window<'_>> for Rows {
    fn from(Window { plane, ring }: &Window<'_>) -> Self {
        Self::new(plane.data.as_ptr(), plane.stride, *ring)
    }
}

/// Whether `window` holds all that `view` reaches beyond the left and right edges.
fn is_padded(view: &View, window: &Window<'_>) -> bool {
    window.ring.is_some_and(|ring| ring.padding().covers(view.padding()))
}

/// Covers the job's rows with rectangles that are no smaller than `tile`, unless the plane is narrower.
/// They may overlap. All but a few lie so far inside that no view needs a copy.
pub(super) fn rectangles(
    size: Size,
    job: &Job<'_>,
    tile: Size,
    views: &[View],
) -> impl Iterator<Item = Rectangle> + use<> {
    let (samples, rows) = (tile.width, job.rows.clone());
    let [mut before, mut after, mut above, mut below] = [0; 4];
    for view in views {
        [above, below] = [above.max(view.rows[0]), below.max(view.rows[1])];
        if !is_padded(view, &job.inputs[view.input]) {
            [before, after] = [before.max(view.columns[0]), after.max(view.columns[1])];
        }
    }

    // Cut the columns into the interior and a strip at each side, at multiples of the tile's width.
    let left = before.next_multiple_of(samples);
    let right = match after {
        0 => size.width,
        reach => size.width.saturating_sub(reach.max(samples)) / samples * samples,
    };
    let strips = match left + samples <= right {
        true => [left..right, 0..left, right..size.width],
        false => [0..size.width, 0..0, 0..0],
    };

    // Cut the rows into bands, with further cuts where the window stops reaching past an edge.
    let band = if before + after > 0 { BAND } else { size.height };
    let [above, below] = [above, below].map(|rows| rows.next_multiple_of(tile.height));
    let cuts = [above, size.height.saturating_sub(below)];
    let (mut rest, mut strip) = (rows.clone(), strips.len());
    let mut current = 0..0;
    std::iter::from_fn(move || {
        strip += strips.iter().skip(strip).take_while(|columns| columns.is_empty()).count();
        if strip == strips.len() {
            let top = (!rest.is_empty()).then_some(rest.start)?;
            let next_cuts = cuts.into_iter().filter(|&cut| cut > top);
            let bottom = next_cuts.fold(top + band, u32::min).max(top + tile.height).min(rows.end);
            (current, rest.start, strip) = (top.min(bottom - tile.height)..bottom, bottom, 0);
        }
        strip += 1;
        Some(Rectangle { columns: strips[strip - 1].clone(), rows: current.clone() })
    })
}

/// Returns the rows of a view, which are valid for all that it reaches from `rectangle`. If `window` does
/// not hold all that, they are those of a padded copy in `buffer`.
pub(super) fn address_view(
    view: &View,
    layout: Layout,
    window: &Window<'_>,
    rectangle: &Rectangle,
    buffer: &mut Vec<u8>,
) -> Rows {
    let widen = |range: &Range<u32>, [before, after]: [u32; 2]| {
        range.start.cast_signed() - before.cast_signed()..(range.end + after).cast_signed()
    };
    let columns = widen(&rectangle.columns, view.columns);
    let rows = widen(&rectangle.rows, view.rows);
    let (width, height) = (layout.size.width, layout.size.height);
    let inside = columns.start.max(0)..columns.end.min(width.cast_signed());
    let has_columns = inside == columns || is_padded(view, window);
    if has_columns && rows.start >= 0 && rows.end <= height.cast_signed() {
        return window.into();
    }

    // Copy each row: its inside in one piece, and then the samples beyond the edges one by one.
    let bytes = layout.format.bytes();
    let stride = columns.len() * bytes;
    buffer.resize(buffer.len().max(stride * rows.len()), 0);
    let offset = |column: i32| (column - columns.start) as usize * bytes;
    let outside = (columns.start..inside.start).chain(inside.end..columns.end);
    let outside: SmallVec<[_; 8]> = outside
        .map(|column| (offset(column), view.boundary.resolve(column, width) as usize * bytes))
        .collect();
    for (row, copy) in rows.clone().zip(buffer.chunks_exact_mut(stride)) {
        let source = window.row(view.boundary.resolve(row, height));
        copy[offset(inside.start)..offset(inside.end)]
            .copy_from_slice(&source[inside.start as usize * bytes..inside.end as usize * bytes]);
        match bytes {
            1 => copy_samples::<1>(source, copy, &outside),
            2 => copy_samples::<2>(source, copy, &outside),
            _ => copy_samples::<4>(source, copy, &outside),
        }
    }
    let first = rows.start as isize * stride as isize + columns.start as isize * bytes as isize;
    Rows::new(buffer.as_ptr().wrapping_offset(-first), stride, None)
}

fn copy_samples<const BYTES: usize>(source: &[u8], copy: &mut [u8], moves: &[(usize, usize)]) {
    for &(to, from) in moves {
        copy[to..to + BYTES].copy_from_slice(&source[from..from + BYTES]);
    }
}
