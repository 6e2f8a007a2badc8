//! Handles the edges of a plane, so that the machine code needs no bounds checks for its window.
//!
//! The plane is cut into rectangles. The code reads the plane itself for those in the interior. For one
//! at the border, it reads a small copy that is padded beyond the edges by the boundary rule.

use std::ops::Range;

use raddle_ir::kernel::{Plane, Size};

use crate::job::Layout;
use crate::plan::View;

/// The height of a band of rectangles. A band's border is computed right after its interior, while its
/// rows are still in the cache. The number is a choice.
const BAND: u32 = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Rectangle {
    pub(super) columns: Range<u32>,
    pub(super) rows: Range<u32>,
}

/// Covers `rows` with rectangles that are no smaller than `tile`, unless the plane is narrower. They
/// may overlap. All but a few lie so far inside that no view leaves the plane.
pub(super) fn rectangles(
    size: Size,
    rows: Range<u32>,
    tile: Size,
    views: &[View],
) -> Vec<Rectangle> {
    let samples = tile.width;
    let reach = |side: fn(&View) -> u32| views.iter().map(side).max().unwrap_or(0);

    // Cut the columns into the interior and a strip at each side, at multiples of the tile's width.
    let left = reach(|view| view.columns[0]).next_multiple_of(samples);
    let right = match reach(|view| view.columns[1]) {
        0 => size.width,
        reach => size.width.saturating_sub(reach.max(samples)) / samples * samples,
    };
    let strips = if left + samples <= right {
        vec![left..right, 0..left, right..size.width]
    } else {
        vec![0..size.width; 1]
    };

    // Cut the rows into bands, with further cuts where the window stops reaching past an edge.
    let band = if reach(|view| view.columns[0] + view.columns[1]) > 0 { BAND } else { size.height };
    let [above, below] = [reach(|view| view.rows[0]), reach(|view| view.rows[1])]
        .map(|rows| rows.next_multiple_of(tile.height));
    let cuts = [above, size.height.saturating_sub(below)];
    let mut rectangles = Vec::new();
    let mut top = rows.start;
    while top < rows.end {
        let bottom =
            cuts.into_iter().filter(|&cut| cut > top).fold(rows.end.min(top + band), u32::min);
        let bottom = bottom.max(top + tile.height).min(rows.end);
        top = top.min(bottom - tile.height);
        let columns = strips.iter().filter(|strip| !strip.is_empty()).cloned();
        rectangles.extend(columns.map(|columns| Rectangle { columns, rows: top..bottom }));
        top = bottom;
    }
    rectangles
}

/// Returns the address of a view's sample (0, 0) and its stride, which are valid for all that the window
/// reaches from `rectangle`. If the window leaves the plane, they describe a padded copy in `buffer`.
pub(super) fn address_view(
    view: &View,
    layout: Layout,
    plane: Plane<'_>,
    rectangle: &Rectangle,
    buffer: &mut Vec<u8>,
) -> (*const u8, usize) {
    let widen = |range: &Range<u32>, [before, after]: [u32; 2]| {
        range.start.cast_signed() - before.cast_signed()..(range.end + after).cast_signed()
    };
    let columns = widen(&rectangle.columns, view.columns);
    let rows = widen(&rectangle.rows, view.rows);
    let (width, height) = (layout.size.width, layout.size.height);
    let inside = columns.start.max(0)..columns.end.min(width.cast_signed());
    if inside == columns && rows.start >= 0 && rows.end <= height.cast_signed() {
        return (plane.data.as_ptr(), plane.stride);
    }

    // Copy each row: its inside in one piece, and then the samples beyond the edges one by one.
    let bytes = layout.format.bytes();
    let stride = columns.len() * bytes;
    buffer.resize(buffer.len().max(stride * rows.len()), 0);
    let offset = |column: i32| (column - columns.start) as usize * bytes;
    let outside = (columns.start..inside.start).chain(inside.end..columns.end);
    let outside: smallvec::SmallVec<[_; 8]> = outside
        .map(|column| (offset(column), view.boundary.resolve(column, width) as usize * bytes))
        .collect();
    for (row, copy) in rows.clone().zip(buffer.chunks_exact_mut(stride)) {
        let source = &plane.data[view.boundary.resolve(row, height) as usize * plane.stride..];
        copy[offset(inside.start)..offset(inside.end)]
            .copy_from_slice(&source[inside.start as usize * bytes..inside.end as usize * bytes]);
        match bytes {
            1 => copy_samples::<1>(source, copy, &outside),
            2 => copy_samples::<2>(source, copy, &outside),
            _ => copy_samples::<4>(source, copy, &outside),
        }
    }
    let first = rows.start as isize * stride as isize + columns.start as isize * bytes as isize;
    (buffer.as_ptr().wrapping_offset(-first), stride)
}

fn copy_samples<const BYTES: usize>(source: &[u8], copy: &mut [u8], moves: &[(usize, usize)]) {
    for &(to, from) in moves {
        copy[to..to + BYTES].copy_from_slice(&source[from..from + BYTES]);
    }
}
