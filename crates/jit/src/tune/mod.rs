//! Rewrites of an optimized kernel that pay only in SIMD code. None changes a result.
//!
//! Each module is one pass of [`TUNE`](crate::passes::TUNE), but for three analyses. `windows` serves `rows`,
//! `negligible` serves `divisions`, and `keys` serves `pieces` and `tables`.
//!
//! The costs and thresholds here, in `plan` and in `lower` were tuned together with `bench/pixels.py`
//! on an AMD Zen 5, but for those that the [`Family`](crate::Family) sets. One that is called an estimate has
//! no measurement of its own on record. To change one, compare that benchmark before and after.

mod arms;
mod clears;
mod divisions;
mod exponents;
mod gangs;
mod keys;
mod meld;
mod negligible;
mod pairs;
mod pieces;
mod ports;
mod rows;
mod saturate;
mod spans;
mod tables;
mod windows;

use raddle_ir::entity::Table;
use raddle_ir::kernel::{Kernel, window_offset};
use raddle_ir::{Alu, Block, Effect, Function, Op, PixelOp, Value};
use rustc_hash::FxHashSet;

pub(crate) use arms::skip_costly_arms;
pub(crate) use clears::expand_clears;
pub(crate) use divisions::reduce_divisions;
pub(crate) use exponents::expand_exponents;
pub(crate) use gangs::{MAX_COLUMNS, fill_gangs};
pub(crate) use meld::meld_arms;
pub(crate) use pairs::{KeySamples, pair_bytes};
pub(crate) use pieces::choose_pieces;
pub(crate) use ports::balance_ports;
pub(crate) use rows::combine_rows;
pub(crate) use saturate::saturate;
pub(crate) use spans::split_spans;
pub(crate) use tables::{lookup_key, use_lookup_tables};

/// The estimated cost of an operation that runs on the divider or takes several instructions.
const SLOW_OP_COST: u32 = 5;
/// The estimated cost of a read at computed coordinates. The planner may find something cheaper than
/// a gather for it, and this is below [what a gather costs](crate::Machine::gather_cost) on most processors.
const COMPUTED_READ_COST: u32 = 20;

/// About how long an instruction takes on 32-bit lanes. The unit is the time of one addition.
fn cost(function: &Function, inst: Value) -> u32 {
    match function[inst].op {
        Op::Alu(Alu::Bitcast | Alu::FNeg) => 0,
        Op::Alu(Alu::FDiv | Alu::Sqrt | Alu::UDiv | Alu::UMod | Alu::FToSSat) => SLOW_OP_COST,
        Op::Pixel(PixelOp::Read(..)) if window_offset(function, inst).is_none() => {
            COMPUTED_READ_COST
        }
        _ => 1,
    }
}

/// If `value` reads an input of the kernel's own size at the current position, returns that input.
fn own_sample(kernel: &Kernel, value: Value) -> Option<usize> {
    let (input, [0, 0]) = window_offset(kernel.function(), value)? else { return None };
    kernel.inputs[input as usize].size.is_none().then_some(input as usize)
}

/// The value that a kernel writes, if it is a single block whose only effect is that write.
fn sole_result(kernel: &Kernel) -> Option<Value> {
    let function = kernel.function();
    let entry = &function.blocks[Block::ENTRY];
    if !entry.terminator.edges().is_empty() {
        return None;
    }
    let mut effects =
        entry.insts.iter().filter(|&&inst| function[inst].op.effect() != Effect::Pure);
    let (&write, None, [_]) = (effects.next()?, effects.next(), &kernel.outputs[..]) else {
        return None;
    };
    (function[write].op == Op::Pixel(PixelOp::Write(0))).then(|| function.args(write)[0])
}

/// If a kernel only copies one input to its output, returns that input.
pub(crate) fn copied_input(kernel: &Kernel) -> Option<usize> {
    let input = own_sample(kernel, sole_result(kernel)?)?;
    (kernel.inputs[input].format == kernel.outputs[0].format).then_some(input)
}

/// Those of `insts` that `root` is computed from, with itself, in their order. The search neither takes
/// nor passes a value that `is_given` accepts.
fn leading_to(
    function: &Function,
    insts: &[Value],
    root: Value,
    is_given: impl Fn(Value) -> bool,
) -> Vec<Value> {
    let is_wanted = |&value: &Value| !function[value].op.is_leaf() && !is_given(value);
    let mut pending: FxHashSet<Value> = [root].into_iter().filter(is_wanted).collect();
    let mut found = Vec::new();
    let mut earlier = insts.iter().rev();
    while !pending.is_empty()
        && let Some(&inst) = earlier.next()
    {
        if pending.remove(&inst) {
            pending.extend(function.args(inst).iter().copied().filter(is_wanted));
            found.push(inst);
        }
    }
    found.reverse();
    found
}

/// Lists the pure instructions that would be dead if one use of `root` were removed, each before its
/// operands. The search stops at any that `may_join` refuses. `uses` is restored before it returns.
fn needed_only_by(
    function: &Function,
    uses: &mut Table<Value, u32>,
    root: Value,
    mut may_join: impl FnMut(Value) -> bool,
) -> Vec<Value> {
    let mut released = vec![root];
    let mut members = Vec::new();
    for position in 0.. {
        let Some(&value) = released.get(position) else { break };
        uses[value] -= 1;
        if uses[value] == 0 && function[value].op.effect() == Effect::Pure && may_join(value) {
            members.push(value);
            released.extend(function.args(value));
        }
    }
    released.into_iter().for_each(|value| uses[value] += 1);
    members
}
