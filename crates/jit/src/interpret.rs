//! Runs a kernel on the scalar interpreter, one sample at a time.

use raddle_ir::kernel::{Kernel, PlaneMut, Trap, window_offset};
use raddle_ir::{Op, PixelOp};

use crate::job::{Interface, Job, Layout};
use crate::ring::Footprint;
use crate::scalar::Program;

/// The footprint of each input that `kernel` reads only at small fixed offsets.
pub(crate) fn footprints(kernel: &Kernel, interface: &Interface) -> Vec<Option<Footprint>> {
    let mut footprints: Vec<_> = (interface.inputs.iter())
        .map(|input| (input.size == interface.size).then_some(Footprint::POINT))
        .collect();
    let function = kernel.function();
    for &inst in function.blocks.values().flat_map(|block| &block.insts) {
        let Op::Pixel(PixelOp::Read(input, _)) = function[inst].op else { continue };
        let reach = window_offset(function, inst).map(|(_, [_, dy])| dy.unsigned_abs());
        let footprint = &mut footprints[input as usize];
        *footprint = footprint.and_then(|footprint| footprint.reaching(reach?.into()));
    }
    footprints
}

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
            machine.run(&[], &mut |op, [a, b, c]: [u32; 3]| match op {
                PixelOp::Column => column,
                PixelOp::Row => row,
                PixelOp::Uniform(slot) => job.uniforms[slot as usize],
                PixelOp::Read(input, boundary) => {
                    let layout = interface.inputs[input as usize];
                    let x = boundary.resolve(a.cast_signed(), layout.size.width) as usize;
                    let y = boundary.resolve(b.cast_signed(), layout.size.height);
                    let samples = job.inputs[input as usize].row(y);
                    layout.format.load(&samples[x * layout.format.bytes()..])
                }
                PixelOp::Write(output) => {
                    let format = interface.outputs[output as usize].format;
                    let samples = job.row_of(&mut outputs[output as usize], row);
                    format.store(&mut samples[column as usize * format.bytes()..], a);
                    0
                }
                PixelOp::Scatter(output) => {
                    let Layout { format, size } = interface.outputs[output as usize];
                    if a < size.width && b < size.height {
                        let samples = job.row_of(&mut outputs[output as usize], b);
                        format.store(&mut samples[a as usize * format.bytes()..], c);
                    }
                    0
                }
                _ => unreachable!("{op:?} is folded or interpreted"),
            })?;
        }
    }
    Ok(())
}
