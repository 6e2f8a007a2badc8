//! All that is decided about a masked kernel before it is lowered to lanes: the order of its
//! instructions, what is scalar, how reads fetch their samples, and how wide lanes are.

mod dots;
mod reads;
mod schedule;
mod widths;

use raddle_ir::entity::Table;
use raddle_ir::kernel::Kernel;
use raddle_ir::{Block, Function, Module, Op, PixelOp, Value};
use raddle_opt::{Range, Varying, ranges};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::job::Interface;
use crate::lane::Lane;
use crate::x86::Isa;
pub(crate) use dots::Dot;
pub(crate) use reads::{Affine, Distance, Fetch, View};

pub(crate) struct Plan<'a> {
    pub(crate) isa: Isa,
    pub(crate) interface: &'a Interface,
    pub(crate) module: &'a Module,
    pub(crate) function: &'a Function,
    pub(crate) layout: Vec<Block>,
    /// Every branch is uniform, so these hold in every lane, active or not.
    pub(crate) ranges: Table<Value, Range>,
    pub(crate) varying: Varying,
    pub(crate) affine: Table<Value, Affine>,
    pub(crate) fetches: FxHashMap<Value, Fetch>,
    pub(crate) views: Vec<View>,
    /// The lanes that each varying value is computed in. A `bool` is a mask for such lanes.
    pub(crate) lanes: Table<Value, Lane>,
    /// The sums that are dot products.
    pub(crate) dots: FxHashMap<Value, Dot>,
    /// The instructions that are part of one.
    pub(crate) absorbed: FxHashSet<Value>,
    /// The samples that one iteration computes. A narrower plane repeats its last column.
    pub(crate) samples: u32,
    /// The rows that one iteration computes.
    pub(crate) rows: u32,
    /// About how many vector registers the varying values need.
    pub(crate) pressure: u32,
}

impl<'a> Plan<'a> {
    /// Whether the kernel runs over a single sample, as a per-frame program does.
    pub(crate) fn runs_once(&self) -> bool {
        (self.interface.size.width, self.interface.size.height, self.varying.count) == (1, 1, 0)
    }

    pub(crate) fn new(
        kernel: &'a mut Kernel,
        layout: Vec<Block>,
        interface: &'a Interface,
        rows: u32,
        isa: Isa,
    ) -> Self {
        // What is undefined must still lie in its range.
        let function = kernel.function_mut();
        for value in function.values() {
            if function[value].op == Op::Undef {
                function[value].op = Op::Literal(0);
            }
        }
        schedule::schedule(function, rows);

        let function = kernel.function();
        let (ranges, varying) = (ranges(kernel, Some(interface.size)), Varying::new(function));
        let lanes = isa.vector_bytes() / 4;
        let affine = reads::affine_values(function, &layout, &varying, &ranges, interface, lanes);
        let mut classifier = reads::Classifier {
            interface,
            affine: &affine,
            ranges: &ranges,
            lanes,
            rows,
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
        let mut plan = Self {
            isa,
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
        };
        plan.choose_widths();
        plan
    }
}
