//! `expand-exponents`: replaces the operations on floats' exponents, for a machine that has no instructions for them.
//!
//! It comes this late because ranges shorten the code, and because arms that still have the same operations can be melded.

use raddle_ir::kernel::{Kernel, Size};
use raddle_ir::query::insts;
use raddle_ir::{Alu, Op};
use raddle_opt::{ranges, simplify};

pub(crate) fn expand_exponents(kernel: &mut Kernel, size: Size) {
    let function = kernel.function();
    let is_lacking = |op| matches!(op, Op::Alu(Alu::Exponent | Alu::Mantissa | Alu::Scale));
    if insts(function).any(|inst| is_lacking(function[inst].op)) {
        let ranges = ranges(kernel, Some(size));
        raddle_opt::expand_exponents(kernel.function_mut(), &ranges);
        simplify(kernel.function_mut());
    }
}
