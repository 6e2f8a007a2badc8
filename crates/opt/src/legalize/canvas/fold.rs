//! `expose-offsets` and `relax-arithmetic`: find the constants that a shader hides in loops and tables, and make
//! the use of them that a GPU would.

use raddle_ir::compute::{ComputeOp, Memory};
use raddle_ir::{Alu, Constants, Flags, Function, Op, Type};

use crate::math::split_reciprocal;
use crate::transform::split_arrays::split_arrays;
use crate::transform::unroll::{Budget, unroll};
use crate::{promote, rewrite, simplify};

/// Builds SSA, and unrolls the loops around samples. `table` has the kernel's constant arrays.
pub(crate) fn expose_offsets(function: &mut Function, constants: &Constants, table: &[u32]) {
    promote(function);
    function.compact();
    simplify(function);
    loop {
        if split_arrays(function, constants) {
            promote(function);
        } else if !read_table(function, table) && !unroll(function, Budget::CANVAS) {
            return;
        }
        simplify(function);
    }
}

/// Replaces each load from a constant place of `table` by its word, and returns whether there was any.
fn read_table(function: &mut Function, table: &[u32]) -> bool {
    let mut changed = false;
    if !table.is_empty() {
        rewrite(function, |b, inst| {
            let (Op::Compute(ComputeOp::Load(Memory::Table, 4)), &[_, offset]) =
                (b.function[inst].op, b.function.args(inst))
            else {
                return None;
            };
            let &word = table.get(usize::try_from(b.function.literal(offset)? / 4).ok()?)?;
            changed = true;
            Some(b.literal(b.function[inst].ty, word.into()))
        });
    }
    changed
}

/// Uses two freedoms that shaders have and pixel programs lack.
pub(crate) fn relax_arithmetic(function: &mut Function) {
    drop_zero_products(function);
    rewrite(function, |b, inst| {
        let [x, y] = b.function.match_alu(inst, Alu::FDiv)?;
        // This differs from the quotient only among the subnormals, or in the last bit for a few long divisors.
        let [high, low] = split_reciprocal(b.function.literal_f32(y)?)?.map(|part| b.f32(part));
        let rest = b.alu(Alu::FMul, &[x, low]);
        Some(b.alu(Alu::Fma, &[x, high, rest]))
    });
}

/// Takes a product with the constant 0 to be 0, which spares the reads behind a weight of 0.
fn drop_zero_products(function: &mut Function) {
    // Each round lets the zeros of the last reach one step further.
    const ROUNDS: usize = 3;
    for _ in 0..ROUNDS {
        let mut changed = false;
        rewrite(function, |b, inst| {
            let node = b.function[inst];
            let is_zero = |value| b.function.literal_f32(value) == Some(0.0);
            let kept = match (node.op, b.function.args(inst)) {
                _ if node.ty != Type::F32 || node.flags.contains(Flags::PRECISE) => return None,
                (Op::Alu(Alu::FMul), &[x, y]) => {
                    [x, y].into_iter().find(|&factor| is_zero(factor))?
                }
                (Op::Alu(Alu::Fma), &[x, y, term]) if is_zero(x) || is_zero(y) => term,
                (Op::Alu(Alu::FAdd | Alu::FSub), &[x, y]) if is_zero(y) => x,
                (Op::Alu(Alu::FAdd), &[x, y]) if is_zero(x) => y,
                _ => return None,
            };
            changed = true;
            Some(kept)
        });
        if !changed {
            return;
        }
        simplify(function);
    }
}
