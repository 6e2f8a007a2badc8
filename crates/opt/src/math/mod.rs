//! The math library, written once over the builder.
//!
//! [`Op::Math`] expands into plain arithmetic, so the passes see through it: what depends only on
//! constants folds, and what is fixed per row leaves the pixel loop. Polynomials are minimax fits,
//! with their coefficients rounded to `f32` one at a time, but for those that `fit` makes. The tests hold the error bounds.

mod exponential;
mod exponents;
mod fit;
mod handle;
mod outline;
mod remainder;
mod trigonometric;
mod vulkan;

use std::cell::RefCell;
use std::f32::consts::{LN_2, LOG10_2};

use raddle_ir::entity::Table;
use raddle_ir::{Alu, Builder, Function, Math, Op, Value};

use crate::{Range, Varying, rewrite};
use exponential::{cosh, exp, exp2, log2, pow, sinh, tanh};
use handle::{Emitter, F32, Handle};
pub use outline::MAX_INSTRUCTIONS;
pub(crate) use outline::outline_if_huge;
use trigonometric::{atan2, complement, cos, sin, tan};
pub(crate) use vulkan::vulkan_math;

/// [`Alu::Mantissa`] gives this or more, and less than twice this.
const LEAST_MANTISSA: f32 = 0.75;

/// What the math library may count on. Both CPU targets give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MathTarget {
    /// IEEE arithmetic with a fused multiply-add. Machine code needs [`expand_exponents`] too.
    Cpu,
    /// Also instructions for [`Alu::Exponent`], `Mantissa` and `Scale`, as AVX-512 has.
    CpuWithExponents,
    /// Only what Vulkan promises: a multiply-add may round twice, and division and square root
    /// are approximate unless the device is known to round them correctly.
    Vulkan {
        /// Whether the device rounds division and square root correctly.
        ieee_division: bool,
    },
}

impl MathTarget {
    fn fuses(self) -> bool {
        !matches!(self, Self::Vulkan { .. })
    }
}

/// Expands every math function but the remainder, which is left until ranges can shorten its code.
pub(crate) fn expand_math(function: &mut Function, target: MathTarget) {
    expand(function, target, |op, x, y| {
        let Op::Math(math) = op else { return None };
        Some(
            match math {
                Math::Rem => return None,
                Math::CopySign => x.copysign(y),
                Math::RoundAway => (x + x.constant(0.5_f32.next_down()).copysign(x)).trunc(),
                Math::Exp => exp(x),
                Math::Exp2 => exp2(x),
                Math::Log => (log2(x) * LN_2).fusable(),
                Math::Log2 => log2(x),
                Math::Log10 => (log2(x) * LOG10_2).fusable(),
                Math::Pow => pow(x, y),
                Math::Sin => sin(x),
                Math::Cos => cos(x),
                Math::Tan => tan(x),
                Math::Asin => atan2(x, complement(x), false),
                Math::Acos => atan2(complement(x), x, true),
                Math::Atan => atan2(x, x.constant(1.0), false),
                Math::Atan2 => atan2(x, y, true),
                Math::Sinh => sinh(x),
                Math::Cosh => cosh(x),
                Math::Tanh => tanh(x),
            }
            .value,
        )
    });
}

/// Expands each remainder, in as few steps as its operands' ranges allow.
pub(crate) fn expand_remainders(
    function: &mut Function,
    target: MathTarget,
    ranges: &Table<Value, Range>,
) {
    let varying = Varying::new(function);
    expand(function, target, |op, x, y| {
        if op != Op::Math(Math::Rem) {
            return None;
        }
        let [dividends, divisors] = [x, y].map(|operand| ranges[operand.value]);
        let rest = remainder::remainder(x, y, dividends, divisors);
        // Later passes could not tell its range from that code. Outside the loop over samples, a clamp that does
        // nothing tells them for free.
        let range = dividends.remainder(divisors);
        let is_hoisted =
            varying.count > 0 && !varying.contains(x.value) && !varying.contains(y.value);
        if !is_hoisted || !target.fuses() || range.nan {
            return Some(rest.value);
        }
        Some(rest.max((range.lo as f32).next_down()).min((range.hi as f32).next_up()).value)
    });
}

/// Replaces [`Alu::Exponent`], `Mantissa` and `Scale` by integer operations, as few as `ranges` allow.
pub fn expand_exponents(function: &mut Function, ranges: &Table<Value, Range>) {
    expand(function, MathTarget::Cpu, |op, x, y| {
        let split = |x: F32<'_>, least| {
            let (mantissa, exponent) = exponents::split(x, least, ranges[x.value]);
            (mantissa.value, exponent.value)
        };
        Some(match op {
            Op::Alu(Alu::Scale) => exponents::scale(x, y, ranges[y.value]).value,
            Op::Alu(Alu::Mantissa) => split(x, LEAST_MANTISSA).0,
            Op::Alu(Alu::Exponent) => split(x, 1.0).1,
            // The exponent that goes with a float's mantissa comes from the same bits as that does.
            Op::Alu(Alu::FSub) => {
                let float = x.operand_of(Alu::Exponent)?;
                let other = y.operand_of(Alu::Exponent)?.operand_of(Alu::Mantissa)?;
                (float.value == other.value).then(|| split(float, LEAST_MANTISSA).1)?
            }
            _ => return None,
        })
    });
}

/// Calls `visit` with the operation and the first and last operand of each instruction. A value that it
/// returns replaces the instruction.
fn expand(
    function: &mut Function,
    target: MathTarget,
    mut visit: impl for<'a> FnMut(Op, F32<'a>, F32<'a>) -> Option<Value>,
) {
    rewrite(function, |b, inst| {
        let node = b.function[inst];
        let args = b.function.args(inst);
        let (first, last) = (*args.first()?, *args.last()?);
        let emitter = Emitter { builder: RefCell::new(Builder::at(b.function, b.block)), target };
        let result = visit(node.op, F32::new(&emitter, first), F32::new(&emitter, last))?;
        b.block = emitter.builder.borrow().block;
        Some(result)
    });
}

/// Two floats whose sum is very nearly `1 / divisor`, unless one would be 0 or near the subnormals. Both have one
/// sign, so that products with zeros and infinities keep theirs.
pub fn split_reciprocal(divisor: f32) -> Option<[f32; 2]> {
    const EXTRA_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    let reciprocal = 1.0 / f64::from(divisor);
    let high = f64::from_bits(reciprocal.to_bits() >> EXTRA_BITS << EXTRA_BITS);
    let is_moderate = (1e-9..1e9).contains(&divisor.abs());
    (is_moderate && high != reciprocal).then(|| [high, reciprocal - high].map(|part| part as f32))
}
