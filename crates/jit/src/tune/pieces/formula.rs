//! Code that is built apart from the kernel, so that its cost is known before it replaces anything.

use raddle_ir::{Builder, Function, Op, PixelOp, Value};

use crate::lane::Lane;
use crate::machine::Machine;
use crate::tune::cost;

/// A single block that computes a function from its parameter, which is the key.
pub(super) struct Formula {
    pub(super) function: Function,
    pub(super) result: Value,
    /// Its [`cost`].
    pub(super) cost: u32,
}

/// The [`cost`] of `insts` in such lanes.
pub(super) fn cost_in(function: &Function, insts: &[Value], lane: Lane, machine: Machine) -> u32 {
    let quarters = insts.iter().map(|&inst| match function[inst].op {
        Op::Pixel(PixelOp::Choose) => {
            4 * machine.search_cost(lane, function.args(inst).len() as u32 - 1)
        }
        _ => lane.bytes() * cost(function, inst),
    });
    quarters.sum::<u32>().div_ceil(4)
}

/// Emits the one of `literals` at `index`.
pub(super) fn choose(b: &mut Builder<'_>, index: Value, literals: &[Value]) -> Value {
    if literals.iter().all(|&other| other == literals[0]) {
        return literals[0];
    }
    b.pixel(PixelOp::Choose, b.function[literals[0]].ty, &[&[index], literals].concat())
}
