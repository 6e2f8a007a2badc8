//! The stages from a front end's kernel to machine code, in order.

use raddle_ir::kernel::Kernel;
use raddle_opt::{MathTarget, optimize_kernel};

use crate::Unsupported;
use crate::clears::expand_clears;
use crate::job::Interface;
use crate::lower::lower;
use crate::mask::apply_masks;
use crate::plan::Plan;
use crate::run::{MAX_PLANE_BYTES, Native};
use crate::x86::{self, Isa};

/// A longer kernel would take more time to compile than it could save.
const MAX_INSTRUCTIONS: usize = 2_000_000;

pub(crate) fn compile(
    mut kernel: Kernel,
    interface: &Interface,
    isa: Isa,
) -> Result<Native, Unsupported> {
    let grid = 4 * interface.size.width as usize * interface.size.height as usize;
    let planes = interface.inputs.iter().map(|it| it.row_bytes().max(4) * it.size.height as usize);
    if planes.chain(interface.scatters.then_some(grid)).any(|bytes| bytes > MAX_PLANE_BYTES) {
        return Err(Unsupported("a plane of 2 GiB or more".into()));
    }
    let math = if isa == Isa::Avx512 { MathTarget::CpuWithExponents } else { MathTarget::Cpu };
    optimize_kernel(&mut kernel, interface.size, math);
    if kernel.function().blocks.values().map(|block| block.insts.len()).sum::<usize>()
        > MAX_INSTRUCTIONS
    {
        return Err(Unsupported(format!("more than {MAX_INSTRUCTIONS} instructions")));
    }
    expand_clears(&mut kernel);
    let layout = apply_masks(&kernel.module.types, &mut kernel.module.functions[kernel.entry])?;
    let plan = Plan::new(&mut kernel, layout, interface, isa);
    let (program, frame) = lower(&plan)?;
    let code = x86::compile(program, isa, plan.pressure)?;
    Native::new(code, frame, plan.views, plan.samples)
        .map_err(|error| Unsupported(format!("a system that refuses executable memory ({error})")))
}
