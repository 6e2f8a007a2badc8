//! Fuses products into the sums that use them.
//!
//! This is the one pass that changes results. It runs before any code is chosen for a processor,
//! so the interpreter and every SIMD target round in the same places.

use raddle_ir::{Alu, Flags, Function, Op, Value};

use crate::{definition_blocks, rewrite, use_counts};

/// Turns a sum or difference into an `fma` where it is the only use of a product in its block, and
/// neither is precise.
pub fn contract(function: &mut Function) {
    let (uses, home) = (use_counts(function), definition_blocks(function));
    rewrite(function, |b, inst| {
        let is_loose = |value: Value| !b.function[value].flags.contains(Flags::PRECISE);
        let (Op::Alu(alu @ (Alu::FAdd | Alu::FSub)), &[left, right]) =
            (b.function[inst].op, b.function.args(inst))
        else {
            return None;
        };
        let product = |value: Value| {
            let factors = b.function.match_alu(value, Alu::FMul)?;
            (uses[value] == 1 && home[value] == home[inst] && is_loose(value) && is_loose(inst))
                .then_some(factors)
        };
        let mut args = match (product(left), product(right)) {
            (_, Some([x, y])) => [x, y, left],
            (Some([x, y]), None) => [x, y, right],
            (None, None) => return None,
        };
        if alu == Alu::FSub {
            let subtracted = if product(right).is_some() { 1 } else { 2 };
            args[subtracted] = b.alu(Alu::FNeg, &[args[subtracted]]);
        }
        Some(b.alu(Alu::Fma, &args))
    });
}
