//! The stages from a front end's kernel to machine code, in order.

use raddle_ir::PixelOp;
use raddle_ir::compute::ComputeKernel;
use raddle_ir::compute::ComputeOp::{Atomic, CompareExchange, CompareExchangeWide};
use raddle_ir::kernel::{Kernel, Size};
use raddle_opt::pipeline::announce;
use raddle_opt::pipeline::kernel::{OPTIMIZE, OPTIMIZE_COMPUTE, PixelKernel};

use crate::frame::Frame;
use crate::isa::{self, MachineCode};
use crate::job::Rings;
use crate::lower::lower;
use crate::passes::{FILL_GANGS, SimdKernel, TUNE, TUNE_COMPUTE, VECTORIZE, check_length};
use crate::plan::{Plan, compute_ops};
use crate::run::{Gangs, GridRoutine, Lookup, MAX_PLANE_BYTES, Main, Native, Routine};
use crate::{Machine, Unsupported, tune};

/// The name under which the lane IR is [announced](announce).
pub const LANE_STAGE: &str = "lane";

/// Compiles a kernel to machine code. It runs none of that code, so any `machine` works on any processor.
pub(crate) fn compile(
    kernel: &Kernel,
    size: Size,
    rings: &Rings,
    machine: Machine,
) -> Result<Native, Unsupported> {
    let optimized = PixelKernel::new(kernel.clone(), Some(size), machine.math()).after(&OPTIMIZE);
    let mut simd = SimdKernel::new(optimized, size, machine)?;
    // The host must run the kernel as it expects to, even if its scatters were optimized away.
    simd.interface.scatters = kernel.scatters();
    let copied_input = tune::copied_input(&simd.kernel);
    TUNE.try_apply(&mut simd)?;

    // The kernels that fill lookup tables are compiled too, but are not tuned.
    let mut fillers = Vec::new();
    for (filler, size) in std::mem::take(&mut simd.fillers) {
        fillers.push(generate(SimdKernel::unchanged(filler, size, machine), &Rings::default())?);
    }
    let main = match simd.lookup_key {
        Some(key) => Main::Lookup(Lookup::new(simd.interface, key, rings)),
        None => Main::Routine(generate(simd, rings)?),
    };
    Ok(Native::new(fillers, main, copied_input))
}

/// Vectorizes, plans and encodes a tuned pixel kernel.
fn generate(mut simd: SimdKernel, rings: &Rings) -> Result<Routine, Unsupported> {
    check_plane_sizes(&simd)?;
    let has_uniforms = simd.kernel.pixel_ops().any(|op| matches!(op, PixelOp::Uniform(_)));
    VECTORIZE.try_apply(&mut simd)?;

    let SimdKernel { mut kernel, machine, interface, rows, layout, .. } = simd;
    let mut plan = Plan::new(&mut kernel, layout, &interface, rows, machine, None);
    let footprints = plan.footprints();
    plan.rings = rings.possible(&footprints, interface.scatters);
    let (code, frame) = encode(&plan)?;
    let tile = Size { width: plan.samples, height: rows };
    let views = plan.views;
    let interface = interface.with_rings(rings, footprints);
    Routine::new(code, machine.vector_bytes, frame, interface, views, tile, has_uniforms)
        .map_err(not_executable)
}

/// Compiles a compute kernel to machine code, for any `machine` on any processor.
pub(crate) fn compile_grid(
    kernel: ComputeKernel,
    machine: Machine,
) -> Result<GridRoutine, Unsupported> {
    let mut simd = SimdKernel::compute(kernel, machine);
    FILL_GANGS.try_apply(&mut simd)?;
    simd.kernel =
        PixelKernel::new(simd.kernel, Some(simd.size), machine.math()).after(&OPTIMIZE_COMPUTE);
    check_length(&mut simd.kernel)?;
    TUNE_COMPUTE.try_apply(&mut simd)?;
    VECTORIZE.try_apply(&mut simd)?;

    let SimdKernel { mut kernel, interface, layout, grid, .. } = simd;
    let grid = grid.expect("a compute kernel has a grid");
    let plan = Plan::new(&mut kernel, layout, &interface, 1, machine, Some(&grid));
    let (code, frame) = encode(&plan)?;
    let takes_turns = plan.grid.as_ref().is_some_and(|plan| plan.takes_turns);
    let is_atomic = |op| matches!(op, Atomic(..) | CompareExchange(_) | CompareExchangeWide(_));
    let gangs = Gangs {
        lanes: plan.samples,
        frames: if takes_turns { interface.size.width / plan.samples } else { 1 },
        has_atomics: compute_ops(plan.function).any(is_atomic),
    };
    GridRoutine::new(code, frame, grid, gangs).map_err(not_executable)
}

/// Lowers a planned kernel to the lane IR, and encodes that.
fn encode(plan: &Plan<'_>) -> Result<(MachineCode, Frame), Unsupported> {
    let (mut program, mut frame) = lower(plan)?;
    announce(LANE_STAGE, &program);
    if plan.spills_early() {
        program.spill(&mut frame, plan.machine);
    }
    if cfg!(debug_assertions)
        && let Err(error) = program.verify()
    {
        panic!("lowering made invalid lane IR: {error}\n{program}");
    }
    // After those spills, every constant that is still hoisted has a register.
    let pressure = if plan.spills_early() { 0 } else { plan.pressure };
    Ok((isa::compile(&program, plan.machine, pressure)?, frame))
}

fn not_executable(error: std::io::Error) -> Unsupported {
    Unsupported(format!("a system that refuses executable memory ({error})"))
}

/// Refuses planes that are too large for 32-bit offsets. Gathers use such offsets, and a scatter
/// keeps a 32-bit word for each sample.
fn check_plane_sizes(SimdKernel { interface, size, .. }: &SimdKernel) -> Result<(), Unsupported> {
    let scatter_bytes =
        interface.scatters.then_some(4 * size.width as usize * size.height as usize);
    let input_bytes =
        interface.inputs.iter().map(|input| input.row_bytes().max(4) * input.size.height as usize);
    if input_bytes.chain(scatter_bytes).any(|bytes| bytes > MAX_PLANE_BYTES) {
        return Err(Unsupported("a plane of 2 GiB or more".into()));
    }
    Ok(())
}
