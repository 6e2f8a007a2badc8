//! Prefetches the input rows that the next pass over the columns will read.
//!
//! The hardware prefetcher starts anew at every page and follows only a few rows at once, and a kernel
//! with much arithmetic fills the reorder buffer before its next loads can start. When this was added,
//! window kernels became about a quarter faster, and light ones a few percent.

use raddle_ir::{Alu, Op as IrOp, PixelOp};

use super::Lowerer;
use crate::frame::PlaneId;
use crate::lane::{Address, Class, Lane, Op};
use crate::plan::Fetch;

/// How many rows below the current one a gather is assumed to reach. A warp mostly stays this close,
/// and a gather that misses the cache stalls everything else. This is an estimate.
const LIKELY_REACH: i32 = 8;
const CACHE_LINE: usize = 64;

impl Lowerer<'_> {
    /// Emits the prefetches of one iteration.
    pub(super) fn prefetch(&mut self) {
        let plan = self.plan;
        // For each input, the lowest row that reads reach near the current sample.
        let mut reaches = vec![None; plan.interface.inputs.len()];
        for (&read, fetch) in &plan.fetches {
            let (IrOp::Pixel(PixelOp::Read(input, _)), &[x, y]) =
                (plan.function[read].op, plan.function.args(read))
            else {
                unreachable!("{read} is not a read")
            };
            let is_like_output = plan.interface.inputs[input as usize].size == plan.interface.size;
            let below = match (plan.affine[x].distances[0], plan.affine[y].distances[1]) {
                (across, Some([_, below])) if across.is_some() || is_like_output => below as i32,
                _ if *fetch == Fetch::Gather && is_like_output => LIKELY_REACH,
                _ => continue,
            };
            reaches[input as usize] = reaches[input as usize].max(Some(below));
        }

        // Prefetch this iteration's columns in the rows just below that.
        for (input, reach) in reaches.into_iter().enumerate() {
            let bytes = plan.interface.inputs[input].format.bytes();
            for below in reach.into_iter().flat_map(|reach| (reach + 1..).take(plan.rows as usize))
            {
                let row = self.b.with(Alu::IAdd, Lane::B32, self.row, below);
                let row = self.row_address(PlaneId::Input(input), row);
                for offset in (0..plan.samples as usize * bytes).step_by(CACHE_LINE) {
                    let address = Address { scale: Some(bytes as u8), offset: offset as i32 };
                    self.b.effect(
                        Op::Prefetch(address),
                        Class::Scalar,
                        Lane::B32,
                        &[row, self.column],
                    );
                }
            }
        }
    }
}
