//! Prefetches the input rows that the next pass over the columns will read, and what the next workgroups
//! of a compute kernel will touch.
//!
//! The hardware prefetcher starts anew at every page and follows only a few rows at once, and a kernel
//! with much arithmetic fills the reorder buffer before its next loads can start. When this was added,
//! window kernels became about a quarter faster, and light ones a few percent.

use raddle_ir::compute::Memory;
use raddle_ir::{Alu, Block, Op as IrOp, PixelOp, Value};

use super::Lowerer;
use super::memory::{Region, Start};
use crate::frame::{CACHE_LINE, PlaneId};
use crate::lane::{Address, Class, Lane, Op, Reg};
use crate::plan::{Access, Fetch, Rule};

/// How many rows below the current one a gather is assumed to reach. A warp mostly stays this close,
/// and a gather that misses the cache stalls everything else. This is an estimate.
const LIKELY_REACH: i32 = 8;
/// How many bytes ahead a compute kernel prefetches, if its workgroups are tiles of a larger array and if
/// they are not. Half or twice these measure the same with `bench/compute`. Without them, kernels that
/// stream are 1.3 to 2.4 times as slow, since gangs take their turns in an order that the hardware does not follow.
const NEXT_TILES: i32 = 256;
const NEXT_PAGE: i32 = 4096;
/// How many bytes ahead it starts to prefetch lists, and how many it then covers.
const NEXT_LISTS: i32 = 2048;
/// The spans of one part that are worth prefetching after.
const STREAMED_BYTES: std::ops::RangeInclusive<i32> = 16..=2048;

/// How many instructions may lie between an offset and the index of its loop. This is a choice.
const MAX_DEPTH: u32 = 4;

impl Lowerer<'_> {
    /// Prefetches what later workgroups are likely to touch, if this gang touches `span` of a buffer.
    pub(super) fn prefetch_after(&mut self, access: &Access, start: &Start, [lo, hi]: [i32; 2]) {
        let grid = self.grid().grid;
        let is_tiled = !grid.is_flattened() && grid.workgroup[0] < grid.invocations();
        let distance = if is_tiled { NEXT_TILES } else { NEXT_PAGE };
        let is_stream = STREAMED_BYTES.contains(&(hi - lo + 1));
        let is_buffer = !matches!(access.memory, Memory::Shared | Memory::Table);
        // A loop of a flattened kernel mostly reads what its neighbours have just read, unless it reads
        // whole records, or steps through a buffer from the invocation's own index.
        let has_records = hi - lo >= self.b.machine.vector_bytes.cast_signed();
        let is_new = || has_records || self.is_carried(access.offset, MAX_DEPTH);
        let is_in_loop = grid.is_flattened() && self.b.preheader.is_some();
        if !is_stream || !is_buffer || is_in_loop && !is_new() {
            return;
        }
        for offset in (lo..=hi).step_by(CACHE_LINE) {
            let address = start.at(offset + distance);
            let line = (start.and(&[]), address.offset.div_euclid(CACHE_LINE as i32));
            if self.prefetched.insert(line) {
                self.b.effect(Op::Prefetch(address), Class::Scalar, Lane::B32, &start.and(&[]));
            }
        }
    }

    /// Prefetches for a gather in a loop in which each lane walks along a list of its own, as in a sparse
    /// matrix. The lists of the next gangs mostly follow. As the first lane steps through the words of 128
    /// bytes, this steps through the cache lines of [`NEXT_LISTS`].
    pub(super) fn prefetch_lists(&mut self, access: &Access, region: Region, offsets: Reg) {
        let function = self.plan.function;
        let mut index = access.offset;
        while let (IrOp::Alu(Alu::IAdd | Alu::IMul | Alu::Shl | Alu::UMin), &[inner, other]) =
            (function[index].op, function.args(index))
            && !self.plan.varying.contains(other)
        {
            index = inner;
        }
        let is_buffer = !matches!(access.memory, Memory::Shared | Memory::Table);
        if is_buffer && function[index].op == IrOp::Param && self.b.preheader.is_some() {
            let first = self.b.pure(Op::First, Class::Scalar, Lane::B32, &[offsets]);
            let word = self.b.with(Alu::BitAnd, Lane::B32, first, NEXT_LISTS / 16 - 4);
            let line = self.b.with(Alu::Shl, Lane::B32, word, 4);
            let ahead = self.b.alu(Alu::IAdd, Lane::B32, &[first, line]);
            let op = Op::Prefetch(Address::indexed(NEXT_LISTS));
            self.b.effect(op, Class::Scalar, Lane::B32, &[region.base, ahead]);
        }
    }

    /// Whether `value` has its shape from a block parameter that differs between lanes, as the index of
    /// a grid-stride loop does.
    fn is_carried(&self, value: Value, depth: u32) -> bool {
        match self.grid().shapes.get(&value).map(|shape| shape.rule) {
            Some(Rule::Param) => self.plan.varying.contains(value),
            Some(_) if depth > 0 => {
                self.plan.function.args(value).iter().any(|&arg| self.is_carried(arg, depth - 1))
            }
            _ => false,
        }
    }

    /// Emits the prefetches of one iteration, for the reads in `blocks`.
    pub(super) fn prefetch(&mut self, blocks: &[Block]) {
        let plan = self.plan;
        if !plan.machine.tuning.prefetches_rows {
            return;
        }
        // For each input, the lowest row that reads reach near the current sample.
        let mut reaches = vec![None; plan.interface.inputs.len()];
        let insts = blocks.iter().flat_map(|&block| &plan.function.blocks[block].insts);
        for (&read, fetch) in insts.filter_map(|inst| plan.fetches.get_key_value(inst)) {
            let (IrOp::Pixel(PixelOp::Read(input, _)), &[x, y]) =
                (plan.function[read].op, plan.function.args(read))
            else {
                unreachable!("{read} is not a read")
            };
            let is_like_output = plan.interface.inputs[input as usize].size == plan.interface.size;
            let below = match (plan.affine[x].distances[0], plan.affine[y].distances[1]) {
                (across, Some([_, below])) if across.is_some() || is_like_output => below as i32,
                // A row that does not move with the current one is read again and again, and stays cached.
                _ if !plan.affine[y].follows_row => continue,
                _ if matches!(fetch, Fetch::Gather | Fetch::Patch | Fetch::Lookup { .. })
                    && is_like_output =>
                {
                    LIKELY_REACH
                }
                _ => continue,
            };
            reaches[input as usize] = reaches[input as usize].max(Some(below));
        }

        // Prefetch this iteration's columns in the rows just below that. A ring is in the cache already.
        let reaches = reaches.into_iter().enumerate();
        for (input, reach) in reaches.filter(|&(input, _)| !plan.rings.has_input(input)) {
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
