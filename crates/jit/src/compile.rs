//! The stages from a front end's kernel to machine code, in order.

use raddle_ir::PixelOp;
use raddle_ir::kernel::{Kernel, Size};
use raddle_opt::pipeline::announce;
use raddle_opt::pipeline::kernel::{OPTIMIZE, PixelKernel};

use crate::lower::lower;
use crate::passes::{SimdKernel, TUNE, VECTORIZE};
use crate::plan::Plan;
use crate::run::{Lookup, MAX_PLANE_BYTES, Main, Native, Routine};
use crate::{Isa, Unsupported, tune, x86};

/// The name under which the lane IR is [announced](announce).
pub const LANE_STAGE: &str = "lane";

/// Compiles a kernel to machine code. It runs none of that code, so any `isa` works on any processor.
pub(crate) fn compile(kernel: &Kernel, size: Size, isa: Isa) -> Result<Native, Unsupported> {
    let optimized = PixelKernel::new(kernel.clone(), Some(size), isa.math()).after(&OPTIMIZE);
    let mut simd = SimdKernel::new(optimized, size, isa)?;
    // The host must run the kernel as it expects to, even if its scatters were optimized away.
    simd.interface.scatters = kernel.scatters();
    let copied_input = tune::copied_input(&simd.kernel);
    TUNE.try_apply(&mut simd)?;

    // The kernels that fill lookup tables are compiled too, but are not tuned.
    let mut fillers = Vec::new();
    for (filler, size) in std::mem::take(&mut simd.fillers) {
        fillers.push(generate(SimdKernel::unchanged(filler, size, isa))?);
    }
    let main = match simd.lookup_input {
        Some(input) => Main::Lookup(Lookup { interface: simd.interface, input }),
        None => Main::Routine(generate(simd)?),
    };
    Ok(Native::new(fillers, main, copied_input))
}

/// Vectorizes a tuned kernel, plans it, lowers it to the lane IR, and encodes that.
fn generate(mut simd: SimdKernel) -> Result<Routine, Unsupported> {
    check_plane_sizes(&simd)?;
    let has_uniforms = simd.kernel.pixel_ops().any(|op| matches!(op, PixelOp::Uniform(_)));
    VECTORIZE.try_apply(&mut simd)?;

    let SimdKernel { mut kernel, isa, interface, rows, layout, .. } = simd;
    let plan = Plan::new(&mut kernel, layout, &interface, rows, isa);
    let (program, frame) = lower(&plan)?;
    announce(LANE_STAGE, &program);
    if cfg!(debug_assertions)
        && let Err(error) = program.verify()
    {
        panic!("lowering made invalid lane IR: {error}\n{program}");
    }

    let code = x86::compile(program, isa, plan.pressure)?;
    let tile = Size { width: plan.samples, height: rows };
    let views = plan.views;
    Routine::new(code, isa, frame, interface, views, tile, has_uniforms)
        .map_err(|error| Unsupported(format!("a system that refuses executable memory ({error})")))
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
