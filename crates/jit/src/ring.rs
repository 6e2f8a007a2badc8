//! Ring buffers, which hold only the latest rows of a plane.
//!
//! Row `y` lies at `y % rows`, and `rows` is a power of 2. So the code masks each row number, and no
//! number at all can lead it outside the buffer. Each row has a margin at both sides. The kernel that
//! writes the ring fills those by a boundary rule, and its readers then need no padded copies.

use std::ops::Range;

use raddle_ir::kernel::{Boundary, PlaneMut};

use crate::frame::ALIGNMENT;
use crate::job::Layout;
use crate::plan::MAX_REACH;

/// How the rows of a ring buffer are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ring {
    mask: u32,
    padding: Padding,
}

/// The samples beyond the left and right edges of a plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Padding {
    /// How many there are at each side.
    pub columns: u32,
    /// The rule that gives them.
    pub boundary: Boundary,
}

/// What a kernel reads of one input, around each row that it computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footprint {
    /// How many rows it reaches up or down.
    pub rows: u32,
    /// The padding that would spare it the most copies. It works with any other too.
    pub padding: Padding,
}

impl Footprint {
    /// That of a kernel which reads only the current sample.
    pub const POINT: Self = Self { rows: 0, padding: Padding::NONE };

    /// The same, widened for a read so many rows away. There is none if that is too far for a window.
    pub(crate) fn reaching(self, rows: i64) -> Option<Self> {
        (rows <= MAX_REACH).then(|| Self { rows: self.rows.max(rows.max(0) as u32), ..self })
    }
}

impl Padding {
    /// No padding.
    pub const NONE: Self = Self { columns: 0, boundary: Boundary::Clamp };

    /// The wider of the two.
    #[must_use]
    pub fn widest(self, other: Self) -> Self {
        if other.columns > self.columns { other } else { self }
    }

    /// Whether it holds the samples of `wanted`. The rules agree on the first sample beyond an edge.
    pub(crate) fn covers(self, wanted: Self) -> bool {
        wanted.columns <= self.columns && (wanted.columns <= 1 || wanted.boundary == self.boundary)
    }
}

impl Ring {
    /// A ring of at least so many rows.
    pub fn new(rows: u32, padding: Padding) -> Self {
        Self { mask: rows.next_power_of_two() - 1, padding }
    }

    /// The number of rows that it holds.
    pub fn rows(self) -> u32 {
        self.mask + 1
    }

    /// The least stride for rows of so many bytes. If the memory is aligned to a vector, so is each row.
    pub fn stride(self, row_bytes: usize) -> usize {
        row_bytes.next_multiple_of(ALIGNMENT) + 2 * self.margin()
    }

    pub(crate) fn mask(self) -> u32 {
        self.mask
    }

    pub(crate) fn padding(self) -> Padding {
        self.padding
    }

    /// The bytes before the first sample of each row.
    pub(crate) fn margin(self) -> usize {
        (self.padding.columns as usize * size_of::<f32>()).next_multiple_of(ALIGNMENT)
    }

    /// The offset of the first sample of `row`.
    pub(crate) fn offset(self, stride: usize, row: u32) -> usize {
        (row & self.mask) as usize * stride + self.margin()
    }

    /// Fills the margins of `rows`, which have just been written.
    pub(crate) fn pad(self, layout: Layout, plane: &mut PlaneMut<'_>, rows: Range<u32>) {
        match layout.format.bytes() {
            1 => self.pad_samples::<1>(layout.size.width, plane, rows),
            2 => self.pad_samples::<2>(layout.size.width, plane, rows),
            _ => self.pad_samples::<4>(layout.size.width, plane, rows),
        }
    }

    fn pad_samples<const BYTES: usize>(
        self,
        width: u32,
        plane: &mut PlaneMut<'_>,
        rows: Range<u32>,
    ) {
        let Padding { columns, boundary } = self.padding;
        let last = width as usize - 1;
        for distance in 1..=columns as usize {
            // Both rules treat the two edges alike.
            let inside = boundary.resolve(-(distance as i32), width) as usize;
            for row in rows.clone() {
                let start = self.offset(plane.stride, row) - distance * BYTES;
                let samples = plane.data[start..].as_chunks_mut::<BYTES>().0;
                samples[0] = samples[distance + inside];
                samples[last + 2 * distance] = samples[distance + last - inside];
            }
        }
    }
}
