//! Integers of 64 bits, as pairs of words.

use raddle_ir::Alu::{self, *};
use raddle_ir::Scalar::{F64, U32, U64};

use super::Number;

/// The result of an operation, given that a divisor is not 0 and a shift count is a word below 64.
pub(super) fn arithmetic<'a>(alu: Alu, a: Number<'a>, b: Number<'a>) -> Number<'a> {
    let [a_low, a_high] = a.halves();
    let [b_low, b_high] = b.halves();
    let pair = |low, high| Number::from_halves([low, high]);
    let compare = |alu| {
        a_high.equals(b_high).select(a_low.binary(unsigned(alu), b_low), a_high.binary(alu, b_high))
    };
    match alu {
        IAdd => {
            let low = a_low + b_low;
            pair(low, a_high + b_high + low.lt(b_low).to(U32))
        }
        ISub => pair(a_low - b_low, a_high - b_high - a_low.lt(b_low).to(U32)),
        IMul => pair(a_low * b_low, a_low.mul_high(b_low) + a_low * b_high + a_high * b_low),
        UMulHigh => {
            let product = |x: Number<'a>, y| pair(x * y, x.mul_high(y));
            let [carried, over] = (product(a_high, b_low) + a_low.mul_high(b_low).to(U64)).halves();
            let middle = product(a_low, b_high) + carried.to(U64);
            product(a_high, b_high) + over.to(U64) + middle.halves()[1].to(U64)
        }
        INeg => a.constant(0) - a,
        SAbs => a.unless(a_high.signed().lt(0), -a),
        UDiv => divide(a.unsigned(), b.unsigned())[0],
        UMod => divide(a.unsigned(), b.unsigned())[1],
        SMin => compare(SLt).select(a, b),
        SMax => compare(SGt).select(a, b),
        UMin => compare(ULt).select(a, b),
        UMax => compare(UGt).select(a, b),
        BitAnd | BitOr | BitXor => pair(a_low.binary(alu, b_low), a_high.binary(alu, b_high)),
        BitNot => pair(!a_low, !a_high),
        Shl => {
            let (low, is_far) = (a_low << b, b.ge(32));
            let high = a_high << b | spill(UShr, a_low, b);
            pair(low.unless(is_far, 0), high.unless(is_far, low))
        }
        UShr | SShr => {
            let (high, is_far) = (a_high.binary(alu, b), b.ge(32));
            let low = a_low >> b | spill(Shl, a_high, b);
            let fill = if alu == SShr { a_high.signed() >> 31 } else { a_high.constant(0) };
            pair(low.unless(is_far, high), high.unless(is_far, fill))
        }
        IEq | INe => ((a_low ^ b_low) | (a_high ^ b_high)).binary(alu, 0),
        _ => compare(alu),
    }
}

/// The unsigned form of an ordering comparison.
fn unsigned(alu: Alu) -> Alu {
    match alu {
        SLt => ULt,
        SLe => ULe,
        SGt => UGt,
        SGe => UGe,
        _ => alu,
    }
}

/// The bits that a shift of `word` by `count` modulo 32 moves into its neighbour. `back` is the opposite
/// shift, which takes two steps because it must be able to move all the bits out.
fn spill<'a>(back: Alu, word: Number<'a>, count: Number<'a>) -> Number<'a> {
    match count.literal() {
        Some(count) if !count.is_multiple_of(32) => word.binary(back, 32 - count % 32),
        _ => word.binary(back, 1).binary(back, !count),
    }
}

/// The quotient and the remainder.
fn divide<'a>(a: Number<'a>, b: Number<'a>) -> [Number<'a>; 2] {
    if let Some(divisor) = b.literal().filter(|divisor| divisor.is_power_of_two()) {
        return [a >> divisor.ilog2(), a & (divisor - 1)];
    }
    let ([a_low, a_high], [b_low, b_high]) = (a.halves(), b.halves());
    if a_high.literal() == Some(0) && b_high.literal() == Some(0) {
        return [a_low / b_low, a_low % b_low].map(|word| word.to(U64));
    }

    // An estimate in doubles rounds four times, so a reciprocal that is 2^-50 too small keeps it from
    // overshooting. The first one leaves a quotient below 2^16, which the second misses by at most 1.
    let divisor = b.to(F64);
    let reciprocal = divisor.constant(1.0 - 4.0 * f64::EPSILON) / divisor;
    let estimate = |rest: Number<'a>, scalar| (rest.to(F64) * reciprocal).to(scalar).to(U64);
    let first = estimate(a, U64);
    let rest = a - first * b;
    let second = estimate(rest, U32);
    let rest = rest - second * b;
    let is_short = rest.ge(b);
    [first + second + is_short.to(U64), rest.unless(is_short, rest - b)]
}
