//! Replaces the operations that x86 lacks by those that it has.
//!
//! Most of its shuffles work within groups of 16 bytes, so results have to be put back in order. It
//! converts only between floats and signed integers, and gives `i32::MIN` for whatever does not fit.

use raddle_ir::Alu;
use raddle_opt::Range;

use crate::lane::{Builder, Class, Lane, Op, Reg};

const WIDE: Lane = Lane::B32;
/// The least float that no `i32` holds.
const INT_LIMIT: f32 = 2_147_483_648.0;

pub(in crate::isa) fn expand(b: &mut Builder, op: Op, lane: Lane, args: &[Reg]) -> Option<Reg> {
    use Alu::*;
    Some(match (op, args) {
        (Op::Narrow { to, .. }, _) => narrow(b, args, lane, to),
        (Op::Reverse, &[vector]) => reverse(b, vector, lane),
        (Op::Lookup { is_long }, &[indices, table]) if b.machine.repeats_tables(lane) => {
            look_up_bytes(b, indices, table, is_long, lane)
        }
        (Op::Lookup { .. }, _) => b.like(Op::Permute, lane, args),
        (Op::Permute, &[indices, low, high]) if !b.machine.permutes_pairs => {
            permute_pair(b, indices, [low, high])
        }
        (Op::Alu(Select), &[mask, yes, no]) if !b.machine.has_mask_registers => {
            cheaper_select(b, lane, mask, [yes, no])?
        }
        // Without mask registers, only `>` is one instruction.
        (Op::Alu(alu @ (SLe | SGe)), &[value, bound]) if !b.machine.has_mask_registers => {
            let (strict, step) = if alu == SLe { (SLt, 1) } else { (SGt, -1) };
            let beyond = f64::from(b.program.splat_of(bound, lane)?) + f64::from(step);
            let fits = lane.holds_signed(Range::integers(beyond, beyond));
            fits.then(|| b.with(strict, lane, value, beyond as i32))?
        }
        (Op::Dot { upper }, &[a, x, c, y]) => {
            let factors =
                [[a, c], [x, y]].map(|pair| b.like(Op::Interleave { upper }, lane, &pair));
            b.like(Op::DotPairs, lane, &factors)
        }
        (Op::OrderDots { upper }, &[low, high]) => order_dots(b, [low, high], upper),
        (Op::Alu(alu @ (FToU | FToSSat)), &[float]) => float_to_int(b, alu, Op::Alu(FToS), float),
        (Op::Round(alu @ (FToU | FToSSat)), &[float]) => {
            float_to_int(b, alu, Op::Round(FToS), float)
        }
        (Op::Extreme { alu, .. }, _) => b.alu(alu, lane, args),
        (Op::Alu(UToF), &[value]) => unsigned_to_float(b, value),
        // 32-bit lanes have no saturating subtraction.
        (Op::Alu(USubSat), &[_, subtrahend]) if lane == WIDE => {
            let greater = b.alu(UMax, lane, args);
            b.alu(ISub, lane, &[greater, subtrahend])
        }
        (Op::Distance, _) if lane == WIDE => {
            let difference = b.alu(ISub, lane, args);
            b.alu(SAbs, lane, &[difference])
        }
        (Op::Distance, &[x, y]) => {
            let excesses = [[x, y], [y, x]].map(|pair| b.alu(USubSat, lane, &pair));
            b.alu(UMax, lane, &excesses)
        }
        _ => return None,
    })
}

fn narrow(b: &mut Builder, parts: &[Reg], from: Lane, to: Lane) -> Reg {
    let is_mask = b.class(parts[0]) == Class::Mask;
    let packed = b.halve_lanes(parts, from, to, |lane| Op::Pack { signed: is_mask || lane > to });
    if is_mask {
        return packed;
    }
    // One permutation undoes the disorder of all rounds.
    let run = (4 * to.bytes() / from.bytes()).cast_signed();
    let groups = b.machine.lanes().cast_signed() / 4;
    let order = b.constant(WIDE, |at| at / run % groups * 4 + at / (run * groups) * run + at % run);
    b.like(Op::Permute, WIDE, &[order, packed])
}

fn reverse(b: &mut Builder, vector: Reg, lane: Lane) -> Reg {
    let last = b.machine.lanes().cast_signed() - 1;
    let order = b.constant(WIDE, |at| last - at);
    let words = b.like(Op::Permute, WIDE, &[order, vector]);
    if lane == WIDE {
        return words;
    }
    let order = b.constant(Lane::B8, |at| (at % 16) ^ (4 - lane.bytes().cast_signed()));
    b.like(Op::ShuffleBytes, Lane::B8, &[words, order])
}

/// Permutes each vector alone. Bit 3 of the index, moved to the sign, then chooses.
fn permute_pair(b: &mut Builder, indices: Reg, vectors: [Reg; 2]) -> Reg {
    const TO_SIGN: i32 = 28;
    let [low, high] = vectors.map(|vector| b.like(Op::Permute, WIDE, &[indices, vector]));
    let known = b.program.words(indices).map(Vec::from_iter);
    let is_high = match known {
        Some(words) => b.constant(WIDE, |at| words[at as usize] << TO_SIGN),
        None => b.with(Alu::Shl, WIDE, indices, TO_SIGN),
    };
    b.alu(Alu::Select, WIDE, &[is_high, high, low])
}

/// Saves work in a select whose mask is a vector. A blend takes up to three times as long as a bitwise
/// operation, and it looks only at the top bit of each byte or each 32 bits.
fn cheaper_select(b: &mut Builder, lane: Lane, mask: Reg, [yes, no]: [Reg; 2]) -> Option<Reg> {
    let is_zero = |reg| b.program.splat(reg) == Some(0);
    let test = &b.program.insts[mask];
    match (test.op, &test.args[..]) {
        _ if test.class != Class::Mask => None,
        (Op::Alu(Alu::SLt), &[signed, zero]) if is_zero(zero) && lane != Lane::B16 => {
            (test.lane == lane).then(|| b.alu(Alu::Select, lane, &[signed, yes, no]))
        }
        (Op::Alu(Alu::Not), &[opposite]) => cheaper_select(b, lane, opposite, [no, yes]),
        _ if is_zero(no) => Some(b.like(Op::Alu(Alu::BitAnd), lane, &[mask, yes])),
        _ if is_zero(yes) => Some(b.like(Op::AndNot, lane, &[mask, no])),
        _ => None,
    }
}

fn look_up_bytes(b: &mut Builder, indices: Reg, table: Reg, is_long: bool, lane: Lane) -> Reg {
    // A shuffle gives 0 where the top bit of a byte is set.
    let low_bits = 15 >> lane as u32;
    let indices = if is_long { b.with(Alu::BitAnd, lane, indices, low_bits) } else { indices };
    let bytes = b.byte_indices(indices, lane);
    b.like(Op::ShuffleBytes, Lane::B8, &[table, bytes])
}

fn order_dots(b: &mut Builder, [low, high]: [Reg; 2], upper: bool) -> Reg {
    if b.machine.vector_bytes == 32 {
        return b.like(Op::Halves { upper }, WIDE, &[low, high]);
    }
    let lanes = b.machine.lanes().cast_signed();
    let first = if upper { lanes } else { 0 };
    let order = b.constant(WIDE, |at| (first + at) / 8 * 4 + at % 4 + at / 4 % 2 * lanes);
    b.like(Op::Permute, WIDE, &[order, low, high])
}

/// Converts a float as `alu` says, by correcting the result of the signed conversion `op`.
fn float_to_int(b: &mut Builder, alu: Alu, op: Op, float: Reg) -> Reg {
    let plain = b.like(op, WIDE, &[float]);
    let limit = b.float(INT_LIMIT);
    let is_large = b.alu(Alu::FGe, WIDE, &[float, limit]);
    if alu == Alu::FToU {
        let excess = b.alu(Alu::FSub, WIDE, &[float, limit]);
        let low_bits = b.like(op, WIDE, &[excess]);
        let large = b.with(Alu::BitXor, WIDE, low_bits, i32::MIN);
        return b.alu(Alu::Select, WIDE, &[is_large, large, plain]);
    }
    let [greatest, zero] = [i32::MAX, 0].map(|value| b.constant(WIDE, |_| value));
    let saturated = b.alu(Alu::Select, WIDE, &[is_large, greatest, plain]);
    let is_nan = b.alu(Alu::FNe, WIDE, &[float, float]);
    b.alu(Alu::Select, WIDE, &[is_nan, zero, saturated])
}

/// Converts an unsigned integer by its two 16-bit halves, which are exact, so that it rounds only once.
fn unsigned_to_float(b: &mut Builder, value: Reg) -> Reg {
    let halves = [b.with(Alu::UShr, WIDE, value, 16), b.with(Alu::BitAnd, WIDE, value, 0xffff)];
    let [high, low] = halves.map(|half| b.alu(Alu::SToF, WIDE, &[half]));
    let weight = b.float(65536.0);
    b.alu(Alu::Fma, WIDE, &[high, weight, low])
}
