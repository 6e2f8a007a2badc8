//! Runs a kernel on the scalar interpreter, one sample at a time.

use raddle_ir::PixelOp;
use raddle_ir::kernel::{PlaneMut, Trap};

use crate::job::{Interface, Job};
use crate::scalar::Program;

/// Computes the rows of `job`. The interpreter calls back here for each pixel operation.
pub(crate) fn run(
    program: &Program,
    interface: &Interface,
    job: &Job<'_>,
    outputs: &mut [PlaneMut<'_>],
) -> Result<(), Trap> {
    interface.check(job, outputs);
    let mut machine = program.machine();
    for row in job.rows.clone() {
        for column in 0..interface.size.width {
            let mut store = |output: u32, x: u32, y: u32, bits: u32| {
                let layout = interface.outputs[output as usize];
                let plane = &mut outputs[output as usize];
                if x < layout.size.width && y < layout.size.height {
                    layout.format.store(&mut plane.data[layout.offset(plane.stride, x, y)..], bits);
                }
                0
            };
            machine.run(&[], &mut |op, [a, b, c]: [u32; 3]| match op {
                PixelOp::Column => column,
                PixelOp::Row => row,
                PixelOp::Uniform(slot) => job.uniforms[slot as usize],
                PixelOp::Read(input, boundary) => {
                    let layout = interface.inputs[input as usize];
                    let plane = job.inputs[input as usize];
                    let x = boundary.resolve(a.cast_signed(), layout.size.width);
                    let y = boundary.resolve(b.cast_signed(), layout.size.height);
                    layout.format.load(&plane.data[layout.offset(plane.stride, x, y)..])
                }
                PixelOp::Write(output) => store(output, column, row - job.rows.start, a),
                PixelOp::Scatter(output) => store(output, a, b, c),
                _ => unreachable!("{op:?} is folded or interpreted"),
            })?;
        }
    }
    Ok(())
}
