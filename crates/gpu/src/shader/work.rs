//! Estimates the most work of one invocation, from which [`pace`](crate::pace) sizes a first
//! submission.
//!
//! The costs are rough choices. They need only be right within a small factor, because later
//! submissions are timed.

use raddle_ir::kernel::{Kernel, Size};
use raddle_ir::{Op, PixelOp, Value};
use raddle_opt::{most_runs, ranges};

use super::arrays::shape;

/// What an access to memory costs with its address, in arithmetic instructions.
const ACCESS: f64 = 8.0;
/// About the longest function of the math library.
const CALL: f64 = 128.0;

/// About the most instructions that one sample takes. It is infinite if a loop has no known bound.
pub(crate) fn most_work(kernel: &Kernel, size: Option<Size>) -> f64 {
    let function = kernel.function();
    let cost = |&inst: &Value| match function[inst].op {
        Op::Store => {
            let pointer = function[function.args(inst)[0]].ty;
            ACCESS * shape(&kernel.module, pointer).map_or(1.0, |(_, length)| length as f64)
        }
        Op::Load | Op::Pixel(PixelOp::Read(..) | PixelOp::Write(_) | PixelOp::Scatter(_)) => ACCESS,
        Op::Call(_) => CALL,
        _ => 1.0,
    };
    let runs = most_runs(function, &ranges(kernel, size));
    let blocks = function.blocks.iter();
    blocks.map(|(block, data)| runs[block] * (1.0 + data.insts.iter().map(cost).sum::<f64>())).sum()
}
