//! Computes several rows at once where their windows overlap.
//!
//! The kernel's code is repeated for the rows below, each writing an output of its own. Value
//! numbering then shares what they have in common: loads, the sums of a window's rows, the first
//! comparisons of a sort.

use raddle_ir::copy::Copier;
use raddle_ir::kernel::{Kernel, Size, window_offset};
use raddle_ir::{Alu, Block, Builder, Function, Op, PixelOp};
use raddle_opt::simplify;
use rustc_hash::FxHashSet;

use super::windows::group_by_rows;

/// Rows that share only their loads are combined up to about so many instructions. With more, their
/// values no longer fit the registers.
const SHORT_ENOUGH: usize = 400;
/// No more instructions than this are tried, which bounds the time to compile.
const MAX_INSTRUCTIONS: usize = 1000;

/// Returns the number of rows that the kernel now computes. The output for the row `r` below the
/// current one is its own plus `r` times the number of outputs.
pub(crate) fn combine_rows(kernel: &mut Kernel, size: Size) -> u32 {
    let (outputs, scatters) = (kernel.outputs.len() as u32, kernel.scatters());
    let function = kernel.function_mut();
    let entry = &function.blocks[Block::ENTRY];
    let is_plain = |&inst| !matches!(function[inst].op, Op::Store | Op::Load);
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
    for rows in [4, 2] {
        let total = length * rows as usize;
        if rows > size.height
            || total > MAX_INSTRUCTIONS
            || loads_per_row(rows) >= 0.85 * loads_per_row(rows / 2)
        {
            continue;
        }
        let combined = repeat(function, rows, outputs);
        if total <= SHORT_ENOUGH
            || 3 * arithmetic(&combined) < 2 * rows as usize * arithmetic(function)
        {
            *function = combined;
            return rows;
        }
    }
    1
}

fn arithmetic(function: &Function) -> usize {
    let insts = function.blocks[Block::ENTRY].insts.iter();
    insts.filter(|&&inst| matches!(function[inst].op, Op::Alu(_))).count()
}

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
