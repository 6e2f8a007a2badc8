//! Rewrites of an optimized kernel that pay only in SIMD code. None changes a result.

mod adders;
mod arms;
mod clears;
mod divisions;
mod meld;
mod rows;
mod saturate;
mod tables;
mod windows;

use raddle_ir::entity::Table;
use raddle_ir::kernel::{Kernel, window_offset};
use raddle_ir::{Alu, Block, Effect, Function, Op, PixelOp, Value};

pub(crate) use adders::relieve_adders;
pub(crate) use arms::branch_around_costly_arms;
pub(crate) use clears::expand_clears;
pub(crate) use divisions::relieve_divider;
pub(crate) use meld::meld_arms;
pub(crate) use rows::combine_rows;
pub(crate) use saturate::use_saturation;
pub(crate) use tables::{TABLE_ENTRIES, extract_tables, lookup_input};

/// About how long an instruction takes on 32-bit lanes, in additions.
fn cost(function: &Function, inst: Value) -> u32 {
    match function[inst].op {
        Op::Alu(Alu::Bitcast | Alu::FNeg) => 0,
        Op::Alu(Alu::FDiv | Alu::Sqrt | Alu::UDiv | Alu::UMod | Alu::FToSSat) => 5,
        Op::Pixel(PixelOp::Read(..)) if window_offset(function, inst).is_none() => 20,
        _ => 1,
    }
}

/// The input that `value` is the current sample of.
fn own_sample(kernel: &Kernel, value: Value) -> Option<usize> {
    let (input, [0, 0]) = window_offset(kernel.function(), value)? else { return None };
    kernel.inputs[input as usize].size.is_none().then_some(input as usize)
}

/// What a kernel writes, if it is a straight line that does nothing else.
fn sole_result(kernel: &Kernel) -> Option<Value> {
    let function = kernel.function();
    let entry =
        Some(&function.blocks[Block::ENTRY]).filter(|it| it.terminator.edges().is_empty())?;
    let mut effects =
        entry.insts.iter().filter(|&&inst| function[inst].op.effect() != Effect::Pure);
    let (&write, None, [_]) = (effects.next()?, effects.next(), &kernel.outputs[..]) else {
        return None;
    };
    (function[write].op == Op::Pixel(PixelOp::Write(0))).then(|| function.args(write)[0])
}

/// The input that a kernel's output equals, if that is all it does.
pub(crate) fn copied_input(kernel: &Kernel) -> Option<usize> {
    let input = own_sample(kernel, sole_result(kernel)?)?;
    (kernel.inputs[input].format == kernel.outputs[0].format).then_some(input)
}

/// The pure instructions that would die with one use of `root`, as far as `may_join` lets them, each
/// before its operands. `uses` is left as it was.
fn needed_only_by(
    function: &Function,
    uses: &mut Table<Value, u32>,
    root: Value,
    mut may_join: impl FnMut(Value) -> bool,
) -> Vec<Value> {
    let (mut released, mut members) = (vec![root], Vec::new());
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
