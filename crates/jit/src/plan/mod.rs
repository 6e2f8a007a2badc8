//! Makes the decisions that lowering needs about a vectorized kernel, and records them in a [`Plan`].
//!
//! | Module | Decides |
//! |---|---|
//! | `schedule` | The order of the instructions in each block |
//! | `reads` | Which integers stay in scalar registers, and how each read fetches its samples |
//! | `footprints` | Which rows of each input the reads can reach |
//! | `widths` | How wide each value's lanes are, and how many samples an iteration computes |
//! | `dots` | Which sums become dot products |
//! | `grid` | How a compute kernel's workgroup is cut into gangs |
//! | `shapes` | How the offsets of its accesses differ between lanes |
//! | `accesses` | Which of its loads and stores take place together |

mod accesses;
mod dots;
mod footprints;
mod grid;
mod reads;
mod schedule;
mod shapes;
mod widths;

use raddle_ir::compute::Grid;
use raddle_ir::entity::Table;
use raddle_ir::kernel::Kernel;
use raddle_ir::{Alu, Block, Function, Module, Op, PixelOp, Value};
use raddle_opt::pipeline::kernel::is_huge;
use raddle_opt::{Range, Varying, ranges};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::job::{Interface, Rings};
use crate::lane::Lane;
use crate::machine::Machine;
pub(crate) use accesses::{Access, Member, ROW_BYTES};
pub(crate) use dots::Dot;
pub(crate) use grid::{GridPlan, compute_ops, required_lanes};
pub(crate) use reads::{Affine, Distance, Fetch, MAX_REACH, View, entry_lane};
pub(crate) use shapes::{MAX_DISPLACEMENT, MAX_GANG, Rule, Shape, extent, has_scalar_form};

/// A bicubic filter has 16 reads, which share their gathers well. Shaders that take several samples have more.
const MIN_PATCHED_READS: usize = 20;

/// A longer kernel is left to the register allocator, which reuses its slots and so keeps them in the cache.
/// The limit is a choice.
const MAX_SPILLED_EARLY: usize = 1500;

/// A kernel, with all that has been decided about its code.
pub(crate) struct Plan<'a> {
    pub(crate) machine: Machine,
    pub(crate) interface: &'a Interface,
    pub(crate) module: &'a Module,
    pub(crate) function: &'a Function,
    pub(crate) layout: Vec<Block>,
    /// The range of each value. Every branch is uniform by now, so it holds in inactive lanes too.
    pub(crate) ranges: Table<Value, Range>,
    pub(crate) varying: Varying,
    pub(crate) affine: Table<Value, Affine>,
    pub(crate) fetches: FxHashMap<Value, Fetch>,
    pub(crate) views: Vec<View>,
    /// The lanes that each varying value is computed in. A `bool` is a mask for such lanes.
    pub(crate) lanes: Table<Value, Lane>,
    /// The sums that are dot products.
    pub(crate) dots: FxHashMap<Value, Dot>,
    /// The instructions that are part of a dot product or of a group of accesses, and get no code of their own.
    pub(crate) absorbed: FxHashSet<Value>,
    /// The samples that one iteration computes. A narrower plane repeats its last column.
    pub(crate) samples: u32,
    /// The rows that one iteration computes.
    pub(crate) rows: u32,
    /// About how many vector registers the varying values need.
    pub(crate) pressure: u32,
    /// Whether it is mostly products with constants, as a layer of a neural network is.
    pub(crate) is_weighted: bool,
    /// The planes whose rows the code masks, so that they can be ring buffers.
    pub(crate) rings: Rings,
    /// What only a compute kernel has.
    pub(crate) grid: Option<GridPlan<'a>>,
}

impl<'a> Plan<'a> {
    /// Whether the kernel runs over a single sample, as a per-frame program does.
    pub(crate) fn runs_once(&self) -> bool {
        (self.interface.size.width, self.interface.size.height, self.varying.count) == (1, 1, 0)
    }

    /// Whether the lane IR gets its [spills](crate::lane::Program::spill) before registers are assigned. That pays
    /// for pixel kernels on a machine whose few registers also hold the masks.
    pub(crate) fn spills_early(&self) -> bool {
        let blocks = self.layout.iter().map(|&block| &self.function.blocks[block]);
        let length: usize = blocks.map(|data| data.params.len() + data.insts.len()).sum();
        let is_cramped = self.machine.vector_registers <= 16 && !self.machine.has_mask_registers;
        is_cramped && self.grid.is_none() && self.varying.count > 0 && length <= MAX_SPILLED_EARLY
    }

    /// If `read` is a [`Fetch::Lookup`] that permutations of `lane`s serve, returns its first column and
    /// the number of its entries.
    pub(crate) fn searched(&self, read: Value, lane: Lane) -> Option<[u32; 2]> {
        let (&Fetch::Lookup { first, entries }, Op::Pixel(PixelOp::Read(input, _))) =
            (self.fetches.get(&read)?, self.function[read].op)
        else {
            return None;
        };
        let layout = self.interface.inputs[input as usize];
        (lane >= entry_lane(layout.format) && reads::searches(self.machine, layout, lane, entries))
            .then_some([first, entries])
    }

    /// Schedules `kernel` and plans its code. `layout` has its blocks in the order of the code.
    pub(crate) fn new(
        kernel: &'a mut Kernel,
        layout: Vec<Block>,
        interface: &'a Interface,
        rows: u32,
        machine: Machine,
        grid: Option<&'a Grid>,
    ) -> Self {
        // Undefined values become 0, so that their ranges are true of what the registers hold.
        let function = kernel.function_mut();
        for value in function.values() {
            if function[value].op == Op::Undef {
                function[value].op = Op::Literal(0);
            }
        }
        let is_weighted = is_weighted(function);
        schedule::schedule(function, is_weighted);

        // Choose how each read fetches its samples.
        let function = kernel.function();
        let ranges = match grid.is_some() && is_huge(function) {
            true => function.values().map(|value| Range::full(function[value].ty)).collect(),
            false => ranges(kernel, Some(interface.size)),
        };
        let varying = Varying::new(function);
        let lanes = machine.lanes();
        let affine = reads::affine_values(function, &layout, &varying, &ranges, interface, lanes);
        let mut classifier = reads::Classifier {
            machine,
            interface,
            affine: &affine,
            ranges: &ranges,
            lanes,
            rows,
            tries_patches: kernel.pixel_ops().filter(|op| matches!(op, PixelOp::Read(..))).count()
                >= MIN_PATCHED_READS,
            views: Vec::new(),
        };
        let mut fetches = FxHashMap::default();
        for &inst in layout.iter().flat_map(|&block| &function.blocks[block].insts) {
            if let (Op::Pixel(PixelOp::Read(input, boundary)), &[x, y]) =
                (function[inst].op, function.args(inst))
            {
                fetches.insert(inst, classifier.classify(input as usize, boundary, x, y));
            }
        }

        // Choose the lane widths, which depend on all of the above.
        let mut plan = Self {
            machine,
            interface,
            module: &kernel.module,
            function,
            layout,
            views: classifier.views,
            ranges,
            varying,
            affine,
            fetches,
            lanes: Table::new(),
            dots: FxHashMap::default(),
            absorbed: FxHashSet::default(),
            samples: lanes,
            rows,
            pressure: 0,
            is_weighted,
            rings: Rings::default(),
            grid: None,
        };
        match grid {
            Some(grid) => {
                plan.choose_gang(grid);
                plan.plan_grid(grid);
            }
            None => plan.choose_widths(),
        }
        plan
    }
}

/// Whether at least a third of a long kernel is products with constants. Both numbers are choices.
fn is_weighted(function: &Function) -> bool {
    const MIN_WEIGHTS: usize = 96;
    let insts = function.blocks.values().flat_map(|data| &data.insts);
    let weights = insts.clone().filter(|&&inst| weight_of(function, inst).is_some()).count();
    weights >= MIN_WEIGHTS && 3 * weights >= insts.count()
}

/// The position among its operands of the constant that `inst` multiplies by.
pub(crate) fn weight_of(function: &Function, inst: Value) -> Option<usize> {
    let is_product = matches!(function[inst].op, Op::Alu(Alu::FMul | Alu::Fma));
    (0..2).find(|&position| is_product && function.literal(function.args(inst)[position]).is_some())
}
