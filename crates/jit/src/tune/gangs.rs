//! `fill-gangs`: arranges the invocations of a compute kernel so that they fill SIMD vectors.
//!
//! Most shaders cannot tell how their invocations are grouped, since those share no memory and never wait.
//! Such a kernel is *flattened*, and then runs as a pixel kernel does. Its column becomes the x of an
//! invocation among many workgroups, and its row the line of constant y and z within those. So even
//! workgroups of 8x8 or of 1 fill whole vectors, accesses are contiguous, and y is uniform.
//!
//! Any other kernel runs one workgroup at a time. If its lines nearly fill whole vectors, as those of 12
//! invocations do, each is padded so that it starts a vector. Lanes that are left over skip the whole kernel.

use raddle_ir::compute::{ComputeOp, Grid, Parameter};
use raddle_ir::kernel::{Kernel, Size};
use raddle_ir::{Alu, Block, Builder, Function, Op, PixelOp, Terminator, Type, Value};
use raddle_opt::rewrite;
use rustc_hash::FxHashSet;

use crate::plan::{compute_ops, required_lanes};

/// The most columns that one call of a flattened kernel runs over.
pub(crate) const MAX_COLUMNS: u32 = 1 << 24;

/// Flattens or pads the kernel for vectors of so many `lanes`, and changes `size` to what it then runs
/// over. The width is a multiple of the least gang.
pub(crate) fn fill_gangs(kernel: &mut Kernel, grid: &mut Grid, size: &mut Size, lanes: u32) {
    let function = kernel.function();
    let can_tell = grid.may_wait
        || grid.shared_bytes > 0
        || required_lanes(function).is_some()
        || compute_ops(function).any(|op| op == ComputeOp::Barrier);
    // The workgroups of a shader that is one invocation wide but high seldom lie side by side.
    let is_upright = grid.workgroup[0] == 1 && grid.invocations() >= lanes;
    if !can_tell && !is_upright {
        *size = Size { width: MAX_COLUMNS, height: grid.invocations() / grid.workgroup[0] };
        return flatten(kernel, grid, lanes);
    }

    let [width, lines] = [grid.workgroup[0], grid.invocations() / grid.workgroup[0]];
    let padded = width.next_multiple_of(lanes / 2);
    // An idle lane costs less than the gathers that lines across vectors would need, up to about this share.
    if lines > 1 && padded > width && 3 * padded <= 4 * width && required_lanes(function).is_none()
    {
        grid.workgroup[0] = padded;
        size.width = grid.invocations().next_multiple_of(lanes);
        return pad_lines(
            kernel.function_mut(),
            [width, padded, lines].map(u32::cast_signed),
            size.width > grid.invocations(),
        );
    }

    let invocations = grid.invocations();
    size.width = invocations.next_multiple_of(required_lanes(function).unwrap_or(lanes));
    if size.width > invocations {
        let mut b = Builder::new(kernel.function_mut());
        let skip = enclose(b.function);
        let [column, end] = [b.pixel(PixelOp::Column, Type::I32, &[]), b.i32(invocations as i32)];
        let exists = b.alu(Alu::SLt, &[column, end]);
        b.branch(exists, skip.body, skip.exit);
    }
}

/// The blocks that the entry may go on to.
struct Skip {
    body: Block,
    exit: Block,
}

/// Moves the code of the entry block to a new block, and the return to another. Only the clearing of
/// arrays stays, since that is cheaper without a mask.
fn enclose(function: &mut Function) -> Skip {
    let [body, exit] = [(); 2].map(|()| function.add_block());
    function.blocks[body] = std::mem::take(&mut function.blocks[Block::ENTRY]);
    let mut touched = FxHashSet::default();
    let is_first_clear = |&inst: &Value| {
        let pointer = function.args(inst).first().filter(|&&first| function[first].op == Op::Local);
        let is_clear = matches!(function.args(inst), &[_, zeros] if matches!(function[zeros].op, Op::Constant(_)));
        pointer.is_some_and(|&array| touched.insert(array)) && is_clear
    };
    let (clears, rest) = function.blocks[body].insts.iter().copied().partition(is_first_clear);
    function.blocks[Block::ENTRY].insts = clears;
    function.blocks[body].insts = rest;
    for data in function.blocks.values_mut() {
        if let Terminator::Return(_) = data.terminator {
            data.terminator = Terminator::Jump(exit.into());
        }
    }
    Builder::at(function, exit).ret(None);
    Skip { body, exit }
}

fn with(b: &mut Builder<'_>, alu: Alu, value: Value, number: i32) -> Value {
    let number = b.i32(number);
    b.alu(alu, &[value, number])
}

/// Gives each of so many `lines` of `width` invocations `padded` lanes. The last gang `has_spare_line` or not.
fn pad_lines(function: &mut Function, [width, padded, lines]: [i32; 3], has_spare_line: bool) {
    let skip = enclose(function);
    let b = &mut Builder::new(function);
    let column = b.pixel(PixelOp::Column, Type::I32, &[]);
    let [x, line] = [Alu::UMod, Alu::UDiv].map(|alu| with(b, alu, column, padded));
    let start = with(b, Alu::IMul, line, width);
    let index = b.alu(Alu::IAdd, &[start, x]);
    let mut exists = with(b, Alu::SLt, x, width);
    if has_spare_line {
        let is_line = with(b, Alu::SLt, line, lines);
        exists = b.alu(Alu::And, &[exists, is_line]);
    }
    b.branch(exists, skip.body, skip.exit);

    rewrite(function, |b, inst| {
        let is_column = |value: Value| {
            b.block != Block::ENTRY && b.function[value].op == Op::Pixel(PixelOp::Column)
        };
        let applied = |alu| {
            let [operand, number] = b.function.match_alu(inst, alu)?;
            b.function.literal_i32(number).filter(|_| is_column(operand))
        };
        match applied(Alu::UDiv) {
            _ if applied(Alu::UMod) == Some(width) => Some(x),
            _ if is_column(inst) => Some(index),
            Some(divisor @ 1..) if divisor % width == 0 => {
                Some(with(b, Alu::UDiv, line, divisor / width))
            }
            _ => None,
        }
    });
}

fn flatten(kernel: &mut Kernel, grid: &mut Grid, lanes: u32) {
    let [first_group, columns] = [Parameter::FirstGroup, Parameter::Columns].map(|parameter| {
        grid.parameters.push(parameter);
        kernel.uniforms += 1;
        PixelOp::Uniform(kernel.uniforms - 1)
    });
    let function = kernel.function_mut();
    let skip = enclose(function);

    // Find each invocation's place among the shader's workgroups.
    let width = grid.workgroup[0] as i32;
    let mut b = Builder::new(function);
    let [column, line, first_group, columns] =
        [PixelOp::Column, PixelOp::Row, first_group, columns].map(|op| b.pixel(op, Type::I32, &[]));
    let [local_x, neighbour] = [Alu::UMod, Alu::UDiv].map(|alu| with(&mut b, alu, column, width));
    let [index, global_x] = [(line, local_x), (first_group, column)].map(|(whole, rest)| {
        let start = with(&mut b, Alu::IMul, whole, width);
        b.alu(Alu::IAdd, &[start, rest])
    });
    let group = b.alu(Alu::IAdd, &[first_group, neighbour]);
    if grid.workgroup[0].is_multiple_of(2 * lanes) {
        b.jump(skip.body);
    } else {
        let exists = b.alu(Alu::SLt, &[column, columns]);
        b.branch(exists, skip.body, skip.exit);
    }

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
