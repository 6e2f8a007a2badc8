//! `combine-rows`: computes two or four rows at once where their windows overlap.
//!
//! The kernel's code is repeated for the rows below, and each copy writes an output of its own. Value
//! numbering then shares what the copies have in common: loads, the sums of a window's rows, and the
//! first comparisons of a sort. A 3x3 blur loads 9 samples for one row, but only 18 for four.

use raddle_ir::copy::Copier;
use raddle_ir::kernel::{Kernel, Size, window_offset};
use raddle_ir::{Alu, Block, Builder, Function, Op, PixelOp};
use raddle_opt::simplify;
use rustc_hash::FxHashSet;

use super::windows::group_by_rows;

/// Doubling the rows must cut the loads for each row to less than this share. This is an estimate.
const MAX_LOAD_SHARE: f32 = 0.85;
/// Rows that share little but their loads are combined up to this many instructions in all. Beyond
/// that, spills would cost more than the loads save. This is an estimate.
const SHORT_ENOUGH: usize = 400;
/// The most instructions for all rows together. The limit is a choice that bounds the compile time.
const MAX_INSTRUCTIONS: usize = 1000;

/// Combines rows if that pays, and returns how many the kernel now computes. The copy for `r` rows
/// below writes output `o` as `o + r * outputs`, which lowering takes apart again.
pub(crate) fn combine_rows(kernel: &mut Kernel, size: Size) -> u32 {
    let outputs = kernel.outputs.len() as u32;
    let scatters = kernel.scatters();

    // Only a single block without arrays, traps or scatters can be repeated.
    let function = kernel.function_mut();
    let entry = &function.blocks[Block::ENTRY];
    let is_plain =
        |&inst| !matches!(function[inst].op, Op::Store | Op::Load | Op::Pixel(PixelOp::Trap(_)));
    if scatters || !entry.terminator.edges().is_empty() || !entry.insts.iter().all(is_plain) {
        return 1;
    }

    let window: FxHashSet<_> =
        entry.insts.iter().filter_map(|&inst| window_offset(function, inst)).collect();
    let loads_per_row = |rows: u32| {
        let shifted = window.iter().flat_map(|&(input, [dx, dy])| {
            (0..rows).map(move |row| (input, dx, i64::from(dy) + i64::from(row)))
        });
        shifted.collect::<FxHashSet<_>>().len() as f32 / rows as f32
    };
    let length = entry.insts.len();
    if window.len() > 2 {
        group_by_rows(function);
    }

    // Take the most rows that pay.
    for rows in [4, 2] {
        let total = length * rows as usize;
        if rows > size.height
            || total > MAX_INSTRUCTIONS
            || loads_per_row(rows) >= MAX_LOAD_SHARE * loads_per_row(rows / 2)
        {
            continue;
        }
        let combined = repeat(function, rows, outputs);
        // A long kernel is combined only if over a third of its arithmetic is saved too.
        let shares_arithmetic =
            3 * count_arithmetic(&combined) < 2 * rows as usize * count_arithmetic(function);
        if total <= SHORT_ENOUGH || shares_arithmetic {
            *function = combined;
            return rows;
        }
    }
    1
}

fn count_arithmetic(function: &Function) -> usize {
    let insts = function.blocks[Block::ENTRY].insts.iter();
    insts.filter(|&&inst| matches!(function[inst].op, Op::Alu(_))).count()
}

/// Returns `source` with a copy of its code for each further row, simplified so that they share work.
fn repeat(source: &Function, rows: u32, outputs: u32) -> Function {
    let mut function = source.clone();
    let mut b = Builder::new(&mut function);
    for row in 1..rows {
        let mut copier = Copier::within_function();
        for &inst in &source.blocks[Block::ENTRY].insts {
            let copy = copier.append(&mut b, inst);
            match source[inst].op {
                Op::Pixel(PixelOp::Row) => {
                    let below = b.i32(row.cast_signed());
                    copier.substitute(inst, b.alu(Alu::IAdd, &[copy, below]));
                }
                Op::Pixel(PixelOp::Write(output)) => {
                    b.function[copy].op = Op::Pixel(PixelOp::Write(output + row * outputs))
                }
                _ => {}
            }
        }
    }
    simplify(&mut function);
    function
}
