//! The stages from a front end's kernel to machine code, in order.

use raddle_ir::kernel::{Kernel, Size};
use raddle_opt::{MAX_INSTRUCTIONS, MathTarget, optimize_kernel};

use crate::Unsupported;
use crate::job::Interface;
use crate::lower::lower;
use crate::mask::apply_masks;
use crate::plan::Plan;
use crate::reshape::{
    branch_around_costly_arms, combine_rows, copied_input, curve_input, expand_clears,
    extract_tables, meld_arms, relieve_adders, relieve_divider, use_saturation,
};
use crate::run::{Curve, MAX_PLANE_BYTES, Main, Native, Pass};
use crate::x86::{self, Isa};

pub(crate) fn compile(
    mut kernel: Kernel,
    size: Size,
    isa: Isa,
    math: MathTarget,
) -> Result<Native, Unsupported> {
    // The write of a kernel that never gets to its end is optimized away.
    let scatters = kernel.scatters();
    optimize_kernel(&mut kernel, size, math);
    kernel.function_mut().compact();
    let length: usize = kernel.function().blocks.values().map(|it| it.insts.len()).sum();
    // Only a kernel that would have grown past the limit calls functions.
    if length > MAX_INSTRUCTIONS || kernel.module.functions.len() > 1 {
        return Err(Unsupported(format!("more than {MAX_INSTRUCTIONS} instructions")));
    }
    let copied = copied_input(&kernel);
    meld_arms(kernel.function_mut());
    relieve_divider(&mut kernel, size);
    let tables = extract_tables(&mut kernel, size, isa).into_iter();
    let tables =
        tables.map(|(filler, size)| generate(Interface::new(&filler, size), filler, 1, isa));
    let tables = tables.collect::<Result<_, _>>()?;
    let interface = Interface { scatters, ..Interface::new(&kernel, size) };
    if let Some(input) = curve_input(&kernel) {
        return Ok(Native::new(tables, Main::Curve(Curve { interface, input }), copied));
    }
    use_saturation(&mut kernel, size);
    let rows = combine_rows(&mut kernel, size);
    branch_around_costly_arms(kernel.function_mut());
    relieve_adders(kernel.function_mut());
    expand_clears(&mut kernel, size);
    Ok(Native::new(tables, Main::Pass(generate(interface, kernel, rows, isa)?), copied))
}

/// Makes the code of a kernel that computes `rows` rows at once.
fn generate(
    interface: Interface,
    mut kernel: Kernel,
    rows: u32,
    isa: Isa,
) -> Result<Pass, Unsupported> {
    let size = interface.size;
    let grid = 4 * size.width as usize * size.height as usize;
    let planes = interface.inputs.iter().map(|it| it.row_bytes().max(4) * it.size.height as usize);
    if planes.chain(interface.scatters.then_some(grid)).any(|bytes| bytes > MAX_PLANE_BYTES) {
        return Err(Unsupported("a plane of 2 GiB or more".into()));
    }
    let has_uniforms = kernel.pixel_ops().any(|op| matches!(op, raddle_ir::PixelOp::Uniform(_)));
    let layout = apply_masks(&kernel.module.types, &mut kernel.module.functions[kernel.entry])?;
    let plan = Plan::new(&mut kernel, layout, &interface, rows, isa);
    let (program, frame) = lower(&plan)?;
    let code = x86::compile(program, isa, plan.pressure)?;
    let (views, tile) = (plan.views, Size { width: plan.samples, height: rows });
    Pass::new(code, isa, frame, interface, views, tile, has_uniforms)
        .map_err(|error| Unsupported(format!("a system that refuses executable memory ({error})")))
}
