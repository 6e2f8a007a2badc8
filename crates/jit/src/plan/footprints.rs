//! Finds how far from the current row a kernel reads each input, and so which inputs can be ring buffers.

use raddle_ir::{Op, PixelOp};

use super::Plan;
use crate::ring::{Footprint, Padding};

impl Plan<'_> {
    /// The footprint of each input. One has none if a read may reach any of its rows, or if the lanes of
    /// a read may reach different rows.
    pub(crate) fn footprints(&self) -> Vec<Option<Footprint>> {
        let is_like_output = |size| size == self.interface.size;
        let mut footprints: Vec<_> = (self.interface.inputs.iter())
            .map(|input| is_like_output(input.size).then_some(Footprint::POINT))
            .collect();
        for &read in self.fetches.keys() {
            let (Op::Pixel(PixelOp::Read(input, _)), &[_, y]) =
                (self.function[read].op, self.function.args(read))
            else {
                unreachable!("{read} is not a read")
            };
            let row = self.affine[y];
            // The rows that are computed at once all belong to the job.
            let reach = row.distances[1]
                .map(|[least, greatest]| (-least).max(greatest - i64::from(self.rows - 1)))
                .filter(|_| row.step == Some(0));
            let footprint = &mut footprints[input as usize];
            *footprint = footprint.and_then(|footprint| footprint.reaching(reach?));
        }
        for view in &self.views {
            if let Some(footprint) = &mut footprints[view.input] {
                footprint.padding = Padding::widest(footprint.padding, view.padding());
            }
        }
        footprints
    }
}
