//! The IR as text, for dumps and for tests.
//!
//! ```text
//! struct s0 "Data" [Block] { array<f32, _, 4> "items" [Offset 0] }
//! const c0: u32 = specializable 8:u32 "count" [SpecId 0]
//! global g0: ptr<StorageBuffer, s0> "data" [DescriptorSet 0, Binding 0]
//!
//! function f0 -> f32 "halve" {
//!     %sum = local f32          ; Comments run to the end of the line.
//! start(%x: f32):
//!     store %sum, 0.0
//!     jump head(%x)
//! head(%y: f32):
//!     %half: f32 = precise fmul %y, 0.5
//!     %more: bool = fgt %half, 1.0
//!     merge done continue head
//!     branch %more, head(%half), done
//! done:
//!     return %half
//! }
//! ```
//!
//! Values and blocks may have any names, and are printed with numbers. Structs, constants, globals
//! and functions are numbered in order. Leaves stand where they are used: `1.0` is an `f32`, `1` an
//! `i32`, `1:u8` any other scalar, `#1` an immediate, and `undef:f32` an undefined value. What is only
//! for debuggers and drivers (source text, lines, function control) is left out.

mod compute;
mod lex;
mod parse;
mod print;

pub use parse::parse;

use crate::dispatch::Filter;
use crate::kernel::Boundary;
use crate::{Alu, Flags, Op, PixelOp, Scalar};

const SCALAR_NAMES: [&str; Scalar::WITH_COMPACT.len()] = [
    "bool",
    "i8",
    "u8",
    "i16",
    "u16",
    "i32",
    "u32",
    "i64",
    "u64",
    "f16",
    "f32",
    "f64",
    "bf16",
    "e4m3",
    "e5m2",
    "e2m1",
    "e2m3",
    "e3m2",
    "ue8m0",
    "scaled_i8",
];

const FLAG_NAMES: [(Flags, &str); 3] =
    [(Flags::PRECISE, "precise"), (Flags::RELAXED, "relaxed"), (Flags::NON_UNIFORM, "non_uniform")];

/// The operations that have no table of their own and carry no number.
const PLAIN_OPS: [(Op, &str); 16] = [
    (Op::Construct, "construct"),
    (Op::Extract, "extract"),
    (Op::Insert, "insert"),
    (Op::Shuffle, "shuffle"),
    (Op::Access, "access"),
    (Op::Load, "load"),
    (Op::Store, "store"),
    (Op::Pixel(PixelOp::Column), "column"),
    (Op::Pixel(PixelOp::Row), "row"),
    (Op::Pixel(PixelOp::Width), "width"),
    (Op::Pixel(PixelOp::Height), "height"),
    (Op::Pixel(PixelOp::AnyLane), "any_lane"),
    (Op::Pixel(PixelOp::Choose), "choose"),
    (Op::Pixel(PixelOp::FirstColumn), "first_column"),
    (Op::Pixel(PixelOp::LastColumn), "last_column"),
    (Op::Pixel(PixelOp::Span), "span"),
];

/// The operations that are written `name.number`, with this number.
fn numbered_ops(number: u32) -> [(Op, &'static str); 9] {
    [
        (Op::Call(crate::entity::Entity::new(number as usize)), "call"),
        (Op::Pixel(PixelOp::Uniform(number)), "uniform"),
        (Op::Pixel(PixelOp::Read(number, Boundary::Clamp)), "read"),
        (Op::Pixel(PixelOp::Read(number, Boundary::Mirror)), "read_mirror"),
        (Op::Pixel(PixelOp::Sample(number, Filter::Linear)), "sample"),
        (Op::Pixel(PixelOp::Sample(number, Filter::Nearest)), "sample_nearest"),
        (Op::Pixel(PixelOp::Write(number)), "write"),
        (Op::Pixel(PixelOp::Scatter(number)), "scatter"),
        (Op::Pixel(PixelOp::Trap(number)), "trap"),
    ]
}

/// The name that a table gives `item`.
fn name_in<T: PartialEq>(rows: &[(T, &'static str)], item: T) -> Option<&'static str> {
    rows.iter().find(|row| row.0 == item).map(|row| row.1)
}

/// What a table calls `name`.
fn named<T: Copy>(rows: &[(T, &str)], name: &str) -> Option<T> {
    rows.iter().find(|row| row.1 == name).map(|row| row.0)
}

fn alu_named(name: &str) -> Option<Alu> {
    Alu::ALL.iter().copied().find(|alu| alu.name() == name)
}
