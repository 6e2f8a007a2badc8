//! `fill-gangs`: makes the workgroup of a compute kernel a whole number of SIMD vectors.
//!
//! Consecutive lanes should have consecutive x, since that is what makes their accesses contiguous. So
//! where workgroups are narrower than a vector and cannot tell, those that are neighbours along x are
//! merged into one. Two workgroups of 8x8 become one of 16x8, and 32 of one invocation fill two vectors.
//!
//! The lanes that are left over, past the last invocation or the last workgroup, skip the whole kernel.

use raddle_ir::compute::{ComputeOp, Grid, Parameter};
use raddle_ir::kernel::Kernel;
use raddle_ir::{Alu, Block, Builder, Function, Op, PixelOp, Terminator, Type, Value};
use raddle_opt::{promote, rewrite, simplify};

use crate::plan::{compute_ops, required_lanes};

/// What [`fill_gangs`] has made of the workgroups.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Filled {
    /// How many of the shader's workgroups make one of the kernel's.
    pub(crate) merged: u32,
    /// The columns of the kernel, which are a multiple of the least gang.
    pub(crate) columns: u32,
}

/// Merges and pads the workgroups for vectors of so many `lanes`.
pub(crate) fn fill_gangs(kernel: &mut Kernel, grid: &mut Grid, lanes: u32) -> Filled {
    let merged = merged_workgroups(kernel.function(), grid, lanes);
    let invocations = merged * grid.invocations();
    let columns = invocations.next_multiple_of(required_lanes(kernel.function()).unwrap_or(lanes));
    if merged > 1 {
        grid.parameters.push(Parameter::Groups(0));
        kernel.uniforms += 1;
        let groups = PixelOp::Uniform(kernel.uniforms - 1);
        merge(kernel.function_mut(), grid, merged, groups);
    } else if columns > invocations {
        let function = kernel.function_mut();
        let skip = enclose(function);
        let mut b = Builder::new(function);
        let [column, end] = [b.pixel(PixelOp::Column, Type::I32, &[]), b.i32(invocations as i32)];
        let exists = b.alu(Alu::SLt, &[column, end]);
        b.branch(exists, skip.body, skip.exit);
    }
    Filled { merged, columns }
}

/// How many workgroups to merge, so that each row is whole vectors and there are at least two of those.
fn merged_workgroups(function: &Function, grid: &Grid, lanes: u32) -> u32 {
    let can_tell = grid.may_wait
        || grid.shared_bytes > 0
        || required_lanes(function).is_some()
        || compute_ops(function).any(|op| op == ComputeOp::Barrier);
    let [width, ..] = grid.workgroup;
    // A long single row wastes only part of its last vector.
    if can_tell || width == grid.invocations() && width >= 2 * lanes {
        return 1;
    }
    let for_rows = lanes >> width.trailing_zeros().min(lanes.ilog2());
    if for_rows * grid.invocations() < 2 * lanes { 2 * for_rows } else { for_rows }
}

/// The blocks that the entry may go on to.
struct Skip {
    body: Block,
    exit: Block,
}

/// Empties the entry block. Its code moves to a new block, and the return to another.
fn enclose(function: &mut Function) -> Skip {
    let [body, exit] = [(); 2].map(|()| function.add_block());
    function.blocks[body] = std::mem::take(&mut function.blocks[Block::ENTRY]);
    for data in function.blocks.values_mut() {
        if let Terminator::Return(_) = data.terminator {
            data.terminator = Terminator::Jump(exit.into());
        }
    }
    Builder::at(function, exit).ret(None);
    Skip { body, exit }
}

/// Rewrites the kernel for workgroups that are `count` times as wide. `groups` gives the number of the
/// shader's workgroups along x.
fn merge(function: &mut Function, grid: &Grid, count: u32, groups: PixelOp) {
    promote(function);
    simplify(function);
    let width = grid.workgroup[0] as i32;
    let wide = width * count as i32;
    let skip = enclose(function);

    // Find each invocation's place among the shader's workgroups.
    let with = |b: &mut Builder<'_>, alu: Alu, value: Value, number: i32| {
        let number = b.i32(number);
        b.alu(alu, &[value, number])
    };
    let scaled_sum = |b: &mut Builder<'_>, value: Value, factor: i32, term: Value| {
        let product = with(b, Alu::IMul, value, factor);
        b.alu(Alu::IAdd, &[product, term])
    };
    let mut b = Builder::new(function);
    let [column, row, groups] =
        [PixelOp::Column, PixelOp::Row, groups].map(|op| b.pixel(op, Type::I32, &[]));
    let [wide_x, line] = [Alu::UMod, Alu::UDiv].map(|alu| with(&mut b, alu, column, wide));
    let [local_x, neighbour] = [Alu::UMod, Alu::UDiv].map(|alu| with(&mut b, alu, wide_x, width));
    let index = scaled_sum(&mut b, line, width, local_x);
    let group = scaled_sum(&mut b, row, count as i32, neighbour);
    let global_x = scaled_sum(&mut b, row, wide, wide_x);
    let exists = b.alu(Alu::ULt, &[group, groups]);
    b.branch(exists, skip.body, skip.exit);

    // The ids could all be computed from the index and the group, but their shapes would then be lost.
    let is_single_line = grid.invocations() == width as u32;
    rewrite(function, |b, inst| {
        let function = &*b.function;
        let is = |value: Value, op| b.block != Block::ENTRY && function[value].op == Op::Pixel(op);
        let applied = |value: Value, alu: Alu, to: PixelOp| {
            let [operand, number] = function.match_alu(value, alu)?;
            function.literal_i32(number).filter(|_| is(operand, to))
        };
        let is_local_x = |value: Value| {
            applied(value, Alu::UMod, PixelOp::Column) == Some(width)
                || is_single_line && is(value, PixelOp::Column)
        };
        let is_global_x = |[a, b]: [Value; 2]| {
            applied(a, Alu::IMul, PixelOp::Row) == Some(width) && is_local_x(b)
        };
        let sum = function.match_alu(inst, Alu::IAdd);
        match applied(inst, Alu::UDiv, PixelOp::Column) {
            _ if sum.is_some_and(|[a, b]| is_global_x([a, b]) || is_global_x([b, a])) => {
                Some(global_x)
            }
            _ if is_local_x(inst) => Some(local_x),
            _ if is(inst, PixelOp::Column) => Some(index),
            _ if is(inst, PixelOp::Row) => Some(group),
            Some(divisor @ 1..) if divisor % width == 0 => {
                Some(with(b, Alu::UDiv, line, divisor / width))
            }
            _ => None,
        }
    });
}
