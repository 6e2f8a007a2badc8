//! Makes a compute kernel of a kernel on a canvas, by putting its planes into buffers.
//!
//! That serves compute shaders, and the fragment shaders that need more than a pixel kernel has: derivatives,
//! buffers, tables with computed indices, and the rarer types.

use raddle_ir::compute::{Buffer, ComputeKernel, ComputeOp, Grid, Memory, Parameter};
use raddle_ir::dispatch::Slot;
use raddle_ir::edit::{at_start, with};
use raddle_ir::kernel::{Kernel, Size};
use raddle_ir::query::insts;
use raddle_ir::{Alu, Builder, Effect, Function, Op, PixelOp, Type, Value};

use super::{CanvasKernel, Layout};
use crate::{rewrite, simplify};

/// The fragments of a workgroup, which are enough to keep several vectors or a GPU's wave busy.
const FRAGMENTS: u32 = 64;

/// Where a plane lies.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// The descriptor of its buffer, which the shader itself has no use for.
    pub slot: Slot,
    /// The bytes before its first sample.
    pub start: u32,
    /// The bytes from one row to the next.
    pub stride: u32,
}

impl CanvasKernel {
    /// The compute kernel that has its inputs and its outputs at these addresses, and its workgroups.
    pub fn to_grid(&self, inputs: &[Address], outputs: &[Address]) -> (ComputeKernel, [u32; 2]) {
        let (mut kernel, mut grid, size) = (self.kernel.clone(), self.grid.clone(), self.size);
        let sizes: Vec<_> =
            kernel.inputs.drain(..).map(|input| input.size.unwrap_or(size)).collect();
        kernel.outputs.clear();
        let (pixel, groups) = match self.layout {
            Layout::Compute(groups) => (None, groups),
            Layout::Fragment { row_bit } => {
                let (pixel, [width, height]) = place_fragments(&mut kernel, &mut grid, row_bit);
                (Some(pixel), [size.width.div_ceil(width), size.height.div_ceil(height)])
            }
        };

        rewrite(kernel.function_mut(), |b, inst| {
            let mut store = |b: &mut Builder<'_>, output: u32, at: [Value; 2], sample| {
                let address = outputs[output as usize];
                let args = [is_inside(b, at, size), offset(b, address, at), sample];
                b.compute(
                    ComputeOp::Store(Memory::Writable(buffer(&mut grid, address)), 4),
                    Type::VOID,
                    &args,
                )
            };
            match (b.function[inst].op, b.function.args(inst), pixel) {
                (Op::Pixel(PixelOp::Write(output)), &[sample], Some([x, y])) => {
                    let at = [x, self.turned(b, y)];
                    Some(store(b, output, at, sample))
                }
                (Op::Pixel(PixelOp::Scatter(output)), &[x, y, sample], _) => {
                    Some(store(b, output, [x, y], sample))
                }
                (Op::Pixel(PixelOp::Read(input, _)), &[x, y], _) => {
                    let address = inputs[input as usize];
                    let Size { width, height } = sizes[input as usize];
                    let at = [(x, width), (y, height)].map(|(coordinate, side)| {
                        let raised = with(b, Alu::SMax, coordinate, 0);
                        with(b, Alu::SMin, raised, side - 1)
                    });
                    let args = [b.bool(true), offset(b, address, at)];
                    Some(b.compute(
                        ComputeOp::Load(Memory::ReadOnly(buffer(&mut grid, address)), 4),
                        Type::F32,
                        &args,
                    ))
                }
                // The fragments beyond the edges are only there to fill lanes.
                (Op::Compute(op), &[mask, ..], Some(at))
                    if op.effect() == Effect::Writes && op.has_mask() =>
                {
                    let is_inside = is_inside(b, at, size);
                    b.function.args_mut(inst)[0] = b.alu(Alu::And, &[mask, is_inside]);
                    None
                }
                _ => None,
            }
        });
        simplify(kernel.function_mut());
        (ComputeKernel { kernel, grid }, groups)
    }
}

/// Makes the columns and rows of `kernel` those of a grid. Returns the values that now have the pixel's own, and
/// the pixels across and down that a workgroup covers.
fn place_fragments(kernel: &mut Kernel, grid: &mut Grid, row_bit: u32) -> ([Value; 2], [u32; 2]) {
    grid.parameters.push(Parameter::GroupY);
    kernel.uniforms += 1;
    let group_y = PixelOp::Uniform(kernel.uniforms - 1);
    let function = kernel.function_mut();
    let has_subgroups = has_subgroup_operations(function);
    let last_old = function.values().next_back();
    let (pixel, covered) = at_start(function, |b| {
        let [index, group_x, group_y] =
            [PixelOp::Column, PixelOp::Row, group_y].map(|op| b.pixel(op, Type::I32, &[]));
        let (within, covered) = if has_subgroups {
            // The subgroups lie side by side, so the column is the index without the bit of the row.
            let below = with(b, Alu::BitAnd, index, (1 << row_bit) - 1);
            let above = with(b, Alu::UShr, index, row_bit + 1);
            let above = with(b, Alu::Shl, above, row_bit);
            let row = with(b, Alu::UShr, index, row_bit);
            grid.workgroup = [1 << row_bit, FRAGMENTS >> row_bit, 1];
            ([b.alu(Alu::IAdd, &[above, below]), with(b, Alu::BitAnd, row, 1)], [FRAGMENTS / 2, 2])
        } else {
            grid.workgroup = [FRAGMENTS, 1, 1];
            ([index, b.i32(0)], [FRAGMENTS, 1])
        };
        let pixel = [(group_x, 0), (group_y, 1)].map(|(group, axis)| {
            let first = with(b, Alu::IMul, group, covered[axis]);
            b.alu(Alu::IAdd, &[first, within[axis]])
        });

        (pixel, covered)
    });
    rewrite(function, |b, inst| match b.function[inst].op {
        Op::Pixel(PixelOp::Column) if Some(inst) <= last_old => Some(pixel[0]),
        Op::Pixel(PixelOp::Row) if Some(inst) <= last_old => Some(pixel[1]),
        _ => None,
    });
    (pixel, covered)
}

fn has_subgroup_operations(function: &Function) -> bool {
    insts(function).any(|inst| function[inst].op.effect().is_convergent())
}

/// The number of the buffer that holds a plane.
fn buffer(grid: &mut Grid, address: Address) -> u16 {
    let buffer = Buffer::Bound(address.slot);
    grid.buffers.iter().position(|&it| it == buffer).unwrap_or_else(|| {
        grid.buffers.push(buffer);
        grid.buffers.len() - 1
    }) as u16
}

fn is_inside(b: &mut Builder<'_>, [x, y]: [Value; 2], size: Size) -> Value {
    let tests = [with(b, Alu::ULt, x, size.width), with(b, Alu::ULt, y, size.height)];
    b.alu(Alu::And, &tests)
}

fn offset(b: &mut Builder<'_>, address: Address, [x, y]: [Value; 2]) -> Value {
    let parts = [with(b, Alu::IMul, y, address.stride), with(b, Alu::IMul, x, 4)];
    let within = b.alu(Alu::IAdd, &parts);
    with(b, Alu::IAdd, within, address.start)
}
