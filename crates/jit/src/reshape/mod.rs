//! Rewrites of an optimized kernel that pay only in SIMD code. None changes a result.

mod arms;
mod clears;
mod divisions;
mod rows;
mod saturate;
mod tables;
mod windows;

use raddle_ir::{Alu, Function, Op, PixelOp, Value};

pub(crate) use arms::branch_around_costly_arms;
pub(crate) use clears::expand_clears;
pub(crate) use divisions::relieve_divider;
pub(crate) use rows::combine_rows;
pub(crate) use saturate::use_saturation;
pub(crate) use tables::{TABLE_ENTRIES, extract_tables};

/// About how long an instruction takes on 32-bit lanes, in additions.
fn cost(function: &Function, inst: Value) -> u32 {
    match function[inst].op {
        Op::Alu(Alu::Bitcast | Alu::FNeg) => 0,
        Op::Alu(Alu::FDiv | Alu::Sqrt | Alu::UDiv | Alu::UMod | Alu::FToSSat) => 5,
        Op::Pixel(PixelOp::Read(..)) if window_offset(function, inst).is_none() => 20,
        _ => 1,
    }
}

/// The input of a read at a fixed distance from the current sample, and that distance.
fn window_offset(function: &Function, inst: Value) -> Option<(u32, [i32; 2])> {
    let (Op::Pixel(PixelOp::Read(input, _)), &[x, y]) = (function[inst].op, function.args(inst))
    else {
        return None;
    };
    let distance =
        |coordinate: Value, axis: PixelOp| match function.match_alu(coordinate, Alu::IAdd) {
            Some([origin, offset]) => {
                function.literal_i32(offset).filter(|_| function[origin].op == Op::Pixel(axis))
            }
            None => (function[coordinate].op == Op::Pixel(axis)).then_some(0),
        };
    Some((input, [distance(x, PixelOp::Column)?, distance(y, PixelOp::Row)?]))
}
