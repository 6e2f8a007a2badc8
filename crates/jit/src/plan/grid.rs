//! The decisions that only a compute kernel needs: how a workgroup is cut into *gangs* of invocations
//! that run together in SIMD lanes, and how those reach memory.

use raddle_ir::compute::{ComputeOp, Grid, Memory};
use raddle_ir::dispatch::SUBGROUP_SIZE;
use raddle_ir::entity::Table;
use raddle_ir::{Function, Op, Value};
use raddle_opt::use_counts;
use rustc_hash::FxHashMap;

use super::Plan;
use super::accesses::{self, Access};
use super::shapes::{self, Gang, Shape};
use crate::machine::Machine;

/// A fast path takes several times the code of a gather. The most that a kernel gets is a choice that
/// bounds the compile time.
const MAX_FAST_PATHS: usize = 2000;

pub(crate) struct GridPlan<'a> {
    pub(crate) grid: &'a Grid,
    pub(crate) gang: Gang,
    /// Whether the gangs of a workgroup take turns at barriers. If not, each runs to its end.
    pub(crate) takes_turns: bool,
    pub(crate) uses_shared: bool,
    /// Whether an access to a buffer tries anything before a gather or a scatter.
    pub(crate) has_fast_paths: bool,
    /// Each group of loads or stores, under the instruction at which it takes place.
    pub(crate) accesses: FxHashMap<Value, Access>,
    /// The shapes of the offsets that have one, and of what they are computed from.
    pub(crate) shapes: FxHashMap<Value, Shape>,
    pub(crate) uses: Table<Value, u32>,
}

/// The operations of a compute kernel.
pub(crate) fn compute_ops(function: &Function) -> impl Iterator<Item = ComputeOp> {
    let insts = function.blocks.values().flat_map(|data| &data.insts);
    insts.filter_map(|&inst| if let Op::Compute(op) = function[inst].op { Some(op) } else { None })
}

/// The lanes that a gang must have, if the kernel can tell which invocations run together. Printing can,
/// by the order of its lines.
pub(crate) fn required_lanes(function: &Function) -> Option<u32> {
    use ComputeOp::*;
    let shows_lanes = |op| matches!(op, Ballot | First | Shuffle | Scan(..) | Print(_));
    compute_ops(function).any(shows_lanes).then_some(SUBGROUP_SIZE)
}

/// The lanes of a [run](Gang::run).
pub(super) fn run_length(grid: &Grid, machine: Machine) -> u32 {
    let lanes = machine.lanes();
    let [width, ..] = grid.workgroup;
    let has_short_lines =
        !grid.is_flattened() && width < grid.invocations() && width % lanes == lanes / 2;
    if has_short_lines { lanes / 2 } else { lanes }
}

impl<'a> Plan<'a> {
    /// Sets `grid`, once the gang's size has been chosen as the samples of an iteration.
    pub(super) fn plan_grid(&mut self, grid: &'a Grid) {
        let function = self.function;
        let gang = Gang {
            lanes: self.samples as usize,
            run: run_length(grid, self.machine) as usize,
            is_whole: self.samples == self.interface.size.width,
        };
        let mut groups = Vec::new();
        for &block in &self.layout {
            accesses::group(function, &self.varying, &function.blocks[block].insts, &mut groups);
        }
        for group in &groups {
            let leader = group.leader();
            self.absorbed.extend(
                group.members.iter().map(|member| member.inst).filter(|&inst| inst != leader),
            );
        }
        let is_spread =
            |group: &&Access| self.varying.contains(group.offset) && group.memory != Memory::Shared;
        let has_fast_paths = groups.iter().filter(is_spread).count() <= MAX_FAST_PATHS;
        let is_fast = |group: &&Access| has_fast_paths || !is_spread(group);
        let offsets = groups.iter().filter(is_fast).map(|group| group.offset).collect();
        let takes_turns =
            !gang.is_whole && compute_ops(function).any(|op| op == ComputeOp::Barrier);
        if takes_turns {
            // No register lasts across a barrier, so a constant is cheaper to read where it is used.
            self.pressure = self.machine.vector_registers;
        }
        self.grid = Some(GridPlan {
            grid,
            gang,
            takes_turns,
            has_fast_paths,
            uses_shared: compute_ops(function).any(|op| op.memory() == Some(Memory::Shared)),
            shapes: shapes::shapes(function, &self.layout, &self.varying, gang, offsets),
            accesses: groups.into_iter().map(|group| (group.leader(), group)).collect(),
            uses: use_counts(function),
        });
    }
}
