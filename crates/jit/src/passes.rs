//! The passes from an optimized kernel to one with uniform branches and lane masks, in order.

use raddle_ir::compute::{ComputeKernel, Grid};
use raddle_ir::dispatch::MAX_GROUPS;
use raddle_ir::kernel::{Kernel, Size};
use raddle_ir::{Block, Module};
use raddle_opt::pipeline::Step::{Analyze, If, Pipeline};
use raddle_opt::pipeline::kernel::{BUILD_COMPUTE_SSA, PixelKernel, is_huge};
use raddle_opt::pipeline::{self, Subject, fallible_pass, pass};
use raddle_opt::{MAX_INSTRUCTIONS, MathTarget};

use crate::job::Interface;
use crate::{Machine, Unsupported, tune, vectorize};

type Step = pipeline::Step<SimdKernel>;

/// Rewrites that pay only in SIMD code. None changes a result.
pub const TUNE: Step = Pipeline(
    "tune",
    &[
        CHOOSE_PIECES,
        MELD_ARMS,
        REDUCE_DIVISIONS,
        EXPAND_EXPONENTS,
        PAIR_BYTES,
        LOOKUP_TABLES,
        Analyze(SimdKernel::fix_interface),
        // A kernel that is one table lookup gets no code of its own.
        If(
            |simd| simd.lookup_key.is_none(),
            &[SATURATE, COMBINE_ROWS, SPLIT_SPANS, SKIP_COSTLY_ARMS, BALANCE_PORTS, EXPAND_CLEARS],
        ),
    ],
);

/// Those of them that serve a compute kernel.
pub const TUNE_COMPUTE: Step = Pipeline(
    "tune-compute",
    &[
        EXPAND_EXPONENTS,
        If(|simd| !is_huge(simd.kernel.function()), &[REDUCE_DIVISIONS, SKIP_COSTLY_ARMS]),
        EXPAND_CLEARS,
    ],
);

/// Arranges the invocations of a compute kernel so that they fill vectors. It runs before the optimizer, which
/// then knows the range of the column.
pub const FILL_GANGS: Step = pass("fill-gangs", |simd| {
    let Some(grid) = &mut simd.grid else { return };
    tune::fill_gangs(&mut simd.kernel, grid, &mut simd.size, simd.machine.lanes());
    simd.interface.size = simd.size;
});

/// Turns control flow into uniform branches and lane masks.
pub const VECTORIZE: Step = fallible_pass("vectorize", |simd| {
    let Kernel { module, entry, .. } = &mut simd.kernel;
    simd.layout = vectorize::vectorize(&module.types, &mut module.functions[*entry])?;
    Ok(())
});

const CHOOSE_PIECES: Step =
    pass("choose-pieces", |simd| tune::choose_pieces(&mut simd.kernel, simd.size, simd.machine));
const MELD_ARMS: Step = pass("meld-arms", |simd| tune::meld_arms(simd.kernel.function_mut()));
const REDUCE_DIVISIONS: Step =
    pass("reduce-divisions", |simd| tune::reduce_divisions(&mut simd.kernel, simd.size));
const EXPAND_EXPONENTS: Step = pass("expand-exponents", |simd| {
    if simd.machine.math() == MathTarget::Cpu {
        tune::expand_exponents(&mut simd.kernel, simd.size);
    }
});
const PAIR_BYTES: Step =
    pass("pair-bytes", |simd| tune::pair_bytes(&mut simd.kernel, simd.size, simd.machine));
const LOOKUP_TABLES: Step = pass("lookup-tables", |simd| {
    simd.fillers = tune::use_lookup_tables(&mut simd.kernel, simd.size, simd.machine)
});
const SATURATE: Step = pass("saturate", |simd| tune::saturate(&mut simd.kernel, simd.size));
const COMBINE_ROWS: Step =
    pass("combine-rows", |simd| simd.rows = tune::combine_rows(&mut simd.kernel, simd.size));
const SPLIT_SPANS: Step = pass("split-spans", |simd| {
    if simd.rows == 1 {
        tune::split_spans(&mut simd.kernel, simd.size, simd.machine);
    }
});
const SKIP_COSTLY_ARMS: Step =
    pass("skip-costly-arms", |simd| tune::skip_costly_arms(simd.kernel.function_mut()));
const BALANCE_PORTS: Step = pass("balance-ports", |simd| {
    if simd.machine.tuning.has_separate_adders {
        tune::balance_ports(simd.kernel.function_mut());
    }
});
const EXPAND_CLEARS: Step =
    pass("expand-clears", |simd| tune::expand_clears(&mut simd.kernel, simd.size));

/// A kernel on its way to SIMD code, and what the passes have decided about it.
pub struct SimdKernel {
    /// The kernel as it is now.
    pub kernel: Kernel,
    pub(crate) size: Size,
    pub(crate) machine: Machine,
    /// The planes that its code takes. They include the lookup tables, but not the extra outputs
    /// that `combine-rows` writes to.
    pub(crate) interface: Interface,
    /// The kernels that fill its lookup tables, and the size that each runs over.
    pub(crate) fillers: Vec<(Kernel, Size)>,
    /// If the whole kernel is one lookup in a table, the samples that index that table.
    pub(crate) lookup_key: Option<tune::KeySamples>,
    /// The rows that it computes at once.
    pub(crate) rows: u32,
    /// Its blocks in the order of the code, once it is vectorized.
    pub(crate) layout: Vec<Block>,
    /// The workgroups and memories of a compute kernel.
    pub(crate) grid: Option<Grid>,
}

impl Subject for SimdKernel {
    type Error = Unsupported;
    const STEPS: &'static [Step] = &[TUNE, FILL_GANGS, TUNE_COMPUTE, VECTORIZE];

    fn module(&self) -> &Module {
        &self.kernel.module
    }
}

impl SimdKernel {
    /// A kernel that has been through [`OPTIMIZE`](pipeline::kernel::OPTIMIZE), for planes of `size`.
    pub fn new(mut kernel: Kernel, size: Size, machine: Machine) -> Result<Self, Unsupported> {
        check_length(&mut kernel)?;
        Ok(Self::unchanged(kernel, size, machine))
    }

    /// A compute kernel, which this puts into SSA form. Its rows are the workgroups along x.
    pub fn compute(ComputeKernel { kernel, grid }: ComputeKernel, machine: Machine) -> Self {
        let kernel = PixelKernel::new(kernel, None, machine.math()).after(&BUILD_COMPUTE_SSA);
        let size = Size { width: grid.invocations(), height: MAX_GROUPS };
        // No plane could be that high.
        let this = Self::unchanged(kernel, Size { height: 1, ..size }, machine);
        Self { size, interface: Interface { size, ..this.interface }, grid: Some(grid), ..this }
    }

    /// Wraps a kernel as it is, without checking its length.
    pub(crate) fn unchanged(kernel: Kernel, size: Size, machine: Machine) -> Self {
        Self {
            interface: Interface::new(&kernel, size),
            kernel,
            size,
            machine,
            fillers: Vec::new(),
            lookup_key: None,
            rows: 1,
            layout: Vec::new(),
            grid: None,
        }
    }

    /// Records the planes that the code will take, now that the lookup tables are among them.
    fn fix_interface(&mut self) {
        let scatters = self.interface.scatters;
        self.interface = Interface { scatters, ..Interface::new(&self.kernel, self.size) };
        self.lookup_key = tune::lookup_key(&self.kernel);
    }
}

/// Frees what the optimizer has left unused, and refuses a kernel that is too long.
pub(crate) fn check_length(kernel: &mut Kernel) -> Result<(), Unsupported> {
    kernel.function_mut().compact();
    let length: usize = kernel.function().blocks.values().map(|block| block.insts.len()).sum();
    // Only a kernel that would have grown past the limit calls functions.
    if length > MAX_INSTRUCTIONS || kernel.module.functions.len() > 1 {
        return Err(Unsupported(format!("more than {MAX_INSTRUCTIONS} instructions")));
    }
    Ok(())
}
