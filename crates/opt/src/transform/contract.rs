//! `contract` and `fuse-exact-products`: fuse products into the sums that use them.
//!
//! ```text
//! a * b + c    =>    fma(a, b, c)
//! ```
//!
//! [`contract`] is the one pass that changes results. It runs before any code is chosen for a
//! processor, so the interpreter and every SIMD target round in the same places.

use raddle_ir::compute::{ComputeOp, DoubleOp};
use raddle_ir::entity::Table;
use raddle_ir::{Alu, Flags, Function, Math, Op, Type, Value};

use crate::analysis::reach::{edge_flows, reached};
use crate::{Range, definition_blocks, rewrite, use_counts};

/// Marks as precise each sum or difference whose terms may both be products. Fusing one of them
/// would leave the other's rounding error where the two should cancel.
///
/// A front end runs this on its code as written, because folding would hide the products in
/// `0.1 * 0.3` and `x * -1`. A value still counts as a product after it has been passed on, or after its
/// sign or exponent has changed. A local holds a product if any store to it does.
pub fn keep_products_apart(function: &mut Function) {
    use Alu::*;
    let mut products = Vec::new();
    let mut flows = Vec::new();
    let mut sums = Vec::new();
    for &inst in function.blocks.values().flat_map(|data| &data.insts) {
        let literal = |value: Value| function.literal_f32(value);
        match (function[inst].op, function.args(inst)) {
            (Op::Math(Math::Pow), &[_, by])
                if literal(by).is_some_and(|power| power.fract() != 0.0) => {}
            // The math library ends these functions with a product that may be fused.
            (Op::Alu(FMul | IMul) | Op::Math(Math::Pow | Math::Log | Math::Log10), _) => {
                products.push(inst);
            }
            (Op::Alu(FAdd), &[left, right]) if left == right => flows.push((left, inst)),
            (Op::Alu(FAdd | FSub), &[left, right]) => sums.push((inst, [left, right])),
            (Op::Alu(FDiv), &[from, by]) if literal(by).is_some_and(is_power_of_two) => {
                flows.push((from, inst));
            }
            (Op::Alu(FNeg | FAbs | INeg | SAbs | SToF) | Op::Math(Math::CopySign), &[from, ..]) => {
                flows.push((from, inst));
            }
            (Op::Alu(Select), &[_, yes, no]) => flows.extend([(yes, inst), (no, inst)]),
            (Op::Load, &[pointer]) => flows.push((function.root(pointer), inst)),
            (Op::Store, &[pointer, value]) => flows.push((value, function.root(pointer))),
            _ => {}
        }
    }
    flows.extend(edge_flows(function));
    let is_product = reached(function.value_count(), products, flows.into_iter());
    for (sum, terms) in sums {
        if terms.iter().all(|&term| is_product[term]) {
            function[sum].flags = function[sum].flags | Flags::PRECISE;
        }
    }
}

fn is_power_of_two(number: f32) -> bool {
    number.is_normal() && number.to_bits() << 9 == 0
}

/// Turns a sum or difference into an `fma` where it is the only use of a product in its block, and
/// neither is precise.
pub fn contract(function: &mut Function) {
    fuse(function, |function, sum, product| {
        [sum, product].iter().all(|&inst| !function[inst].flags.contains(Flags::PRECISE))
    });
    contract_doubles(function);
}

/// The same for the doubles of a compute kernel, where each half of a result is an instruction.
fn contract_doubles(function: &mut Function) {
    let double = |alu, is_high| Op::Compute(ComputeOp::Double(DoubleOp::Alu(alu), is_high));
    if !function.values().any(|value| function[value].op == double(Alu::FMul, true)) {
        return;
    }
    let uses = use_counts(function);
    let home = definition_blocks(function);
    rewrite(function, |b, inst| {
        let Op::Compute(ComputeOp::Double(DoubleOp::Alu(alu @ (Alu::FAdd | Alu::FSub)), is_high)) =
            b.function[inst].op
        else {
            return None;
        };
        let is_free = |value: Value| !b.function[value].flags.contains(Flags::PRECISE);
        // Both halves of the sum use both halves of the product, and come to the same decision.
        let product = |halves: &[Value]| {
            let is_half = |position: usize| {
                let half = halves[position];
                b.function[half].op == double(Alu::FMul, position == 1)
                    && uses[half] <= 2
                    && home[half] == home[inst]
                    && is_free(half)
            };
            let factors = b.function.args(halves[0]);
            (is_free(inst) && is_half(0) && is_half(1) && factors == b.function.args(halves[1]))
                .then_some(factors)
        };
        let (left, right) = b.function.args(inst).split_at(2);
        // In a difference, `subtracted` is the high half whose sign must be flipped.
        let (mut args, subtracted) = match (product(left), product(right)) {
            (_, Some(factors)) => ([factors, left].concat(), 3),
            (Some(factors), None) => ([factors, right].concat(), 5),
            (None, None) => return None,
        };
        if alu == Alu::FSub {
            let sign = b.i32(i32::MIN);
            args[subtracted] = b.alu(Alu::BitXor, &[args[subtracted], sign]);
        }
        Some(b.inst(double(Alu::Fma, is_high), Type::I32, &args))
    });
}

/// Whether any product is a term of a sum, so that [`fuse_exact_products`] may find work.
pub(crate) fn adds_products(function: &Function) -> bool {
    let mut insts = function.blocks.values().flat_map(|data| &data.insts);
    insts.any(|&inst| {
        matches!(function[inst].op, Op::Alu(Alu::FAdd | Alu::FSub))
            && function.args(inst).iter().any(|&term| function[term].op == Op::Alu(Alu::FMul))
    })
}

/// Fuses the products that never round, which changes no result.
pub(crate) fn fuse_exact_products(function: &mut Function, ranges: &Table<Value, Range>) {
    fuse(function, |function, _, product| {
        let factors = function.args(product);
        ranges[factors[0]].multiplies_exactly(ranges[factors[1]])
    });
}

/// Fuses each sum with a product that has no other use, if `allows` accepts that sum and that product.
fn fuse(function: &mut Function, allows: impl Fn(&Function, Value, Value) -> bool) {
    let uses = use_counts(function);
    let home = definition_blocks(function);
    rewrite(function, |b, inst| {
        let (Op::Alu(alu @ (Alu::FAdd | Alu::FSub)), &[left, right]) =
            (b.function[inst].op, b.function.args(inst))
        else {
            return None;
        };
        let product = |value: Value| {
            let factors = b.function.match_alu(value, Alu::FMul)?;
            (uses[value] == 1 && home[value] == home[inst] && allows(b.function, inst, value))
                .then_some(factors)
        };
        // In a difference, `subtracted` is the operand of the `fma` that must be negated.
        let (mut args, subtracted) = match (product(left), product(right)) {
            (_, Some([x, y])) => ([x, y, left], 1),
            (Some([x, y]), None) => ([x, y, right], 2),
            (None, None) => return None,
        };
        if alu == Alu::FSub {
            args[subtracted] = b.alu(Alu::FNeg, &[args[subtracted]]);
        }
        Some(b.alu(Alu::Fma, &args))
    });
}
