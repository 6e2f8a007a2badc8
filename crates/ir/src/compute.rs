//! Compute kernels: compute shaders in the form that the JIT takes.
//!
//! A compute shader becomes a [`Kernel`] like that of a pixel program. It is one function on `bool`,
//! `i32` and `f32`, without vectors, pointers or descriptors. Its *column* is the invocation's index
//! in the workgroup, and its *row* is the workgroup's x. In place of planes it has the memories and
//! the operations across lanes that [`ComputeOp`] lists.

use crate::dispatch::{Message, Slot};
use crate::kernel::Kernel;
use crate::{Alu, Effect, Line};

/// A compute shader, legalized.
///
/// The rules of a [`Kernel`] hold, with these differences:
///
/// - It has no planes, and may use [`ComputeOp`]s.
/// - It may use `udiv` and `umod` with any divisor, but no other division of integers. Their result for
///   0 is any value. A shift count must be below 32.
/// - If it has operations on subgroups, its loops keep their merge hints, which say where invocations
///   meet again.
#[derive(Clone, Debug)]
pub struct ComputeKernel {
    /// The code.
    pub kernel: Kernel,
    /// What it needs around it.
    pub grid: Grid,
}

/// The shape of a compute kernel's workgroups, and what the numbers in its operations stand for.
#[derive(Clone, Debug, Default)]
pub struct Grid {
    /// The invocations of a workgroup along each axis.
    pub workgroup: [u32; 3],
    /// What each [uniform](crate::PixelOp::Uniform) is.
    pub parameters: Vec<Parameter>,
    /// What each [`Memory::ReadOnly`] and [`Memory::Writable`] is. They share one numbering.
    pub buffers: Vec<Buffer>,
    /// The size of [`Memory::Shared`].
    pub shared_bytes: u32,
    /// The contents of [`Memory::Table`].
    pub table: Vec<u32>,
    /// What each [`ComputeOp::Print`] prints.
    pub messages: Vec<Message>,
    /// For the code of each [trap](crate::PixelOp::Trap), the loop that has made too many jumps.
    pub loops: Vec<Option<Line>>,
    /// Whether a workgroup may wait for an earlier one: it reads buffers atomically, or reads some
    /// that are coherent or volatile.
    pub may_wait: bool,
}

impl Grid {
    /// The invocations of a workgroup.
    pub fn invocations(&self) -> u32 {
        self.workgroup.iter().product()
    }

    /// Whether the kernel's columns run through many workgroups, and its rows are the lines of those.
    pub fn is_flattened(&self) -> bool {
        self.parameters.contains(&Parameter::FirstGroup)
    }
}

/// An `i32` that the host gives. None is negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Parameter {
    /// The workgroup's y.
    GroupY,
    /// The workgroup's z.
    GroupZ,
    /// Once a back end has flattened the kernel, the x of the workgroup that has column 0.
    FirstGroup,
    /// The number of columns in that case.
    Columns,
    /// The number of workgroups along this axis.
    Groups(u8),
    /// The bytes of the resource at this slot.
    Length(Slot),
    /// The texels of the image at this slot, along this coordinate.
    Side(Slot, u8),
}

/// Bytes that the host gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Buffer {
    /// The push constants.
    Push,
    /// The buffer or image at this slot.
    Bound(Slot),
}

/// What an access reaches, at a byte offset that is read as unsigned.
///
/// In the last three, any offset is allowed: a load from outside gives 0, and other accesses there do
/// nothing and give 0. In the first two, the offset must be in range wherever the mask holds. An offset
/// must be a multiple of the access's size. If a rule is broken, values are unspecified but no other
/// memory is touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    /// The workgroup's own memory, which starts as zeros.
    Shared,
    /// The kernel's constant arrays.
    Table,
    /// A buffer that nothing writes during the dispatch.
    ReadOnly(u16),
    /// Any other buffer.
    Writable(u16),
    /// The buffer that a reference names. The access takes the upper half of the
    /// [address](crate::dispatch::address) as one more operand, after all others.
    Referenced,
}

/// An operation of a [`ComputeKernel`]. Operands are given in parentheses.
///
/// An operation with a *mask* takes a `bool` first, and takes place only in the invocations for which
/// that holds. Its result in the others is unspecified. A *word* is an `i32` or an `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ComputeOp {
    /// (mask, offset): a word from 4 bytes, or an `i32` that extends 1 or 2 bytes with zeros.
    Load(Memory, u8),
    /// (mask, offset, word): stores the low 1, 2 or 4 bytes.
    Store(Memory, u8),
    /// (mask, offset, word): combines the word in memory with this one atomically, or replaces it if
    /// there is no operation. It gives the old word.
    Atomic(Memory, Option<Alu>),
    /// (mask, offset, expected, new): replaces an `i32` if it is as expected, and gives the old one.
    CompareExchange(Memory),
    /// (mask, offset, expected low, expected high, new low, new high): the same for 8 bytes. It gives
    /// whether they were as expected, or lie outside the buffer.
    CompareExchangeWide(Memory),
    /// No access moves across it.
    Fence,
    /// (mask): waits for the other invocations of the workgroup.
    Barrier,
    /// (mask): an `i32` with a bit for each invocation of the subgroup that is here and has the mask.
    Ballot,
    /// (mask, word): the word of the first such invocation.
    First,
    /// (word, index): the word of the invocation at this index of the subgroup, modulo its size.
    Shuffle,
    /// (mask, word): combines the words of the subgroup's invocations that are here and have the mask.
    Scan(Alu, Scope),
    /// (operands...): arithmetic with 64-bit floats, each of which is passed as a low and a high `i32`.
    /// It gives the half of the result that the flag names (`true` for the high one), or else all of a
    /// `bool`, an `i32` or an `f32`.
    Double(DoubleOp, bool),
    /// (mask, `i32`...): prints the message with this number. Each component of an argument is one
    /// operand with its bits, or two if it has 64, the low half first.
    Print(u32),
}

/// Which invocations a [`ComputeOp::Scan`] combines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// Those of the aligned cluster of this size, a power of 2 up to the whole subgroup.
    Cluster(u8),
    /// Those up to this one.
    Inclusive,
    /// Those before this one.
    Exclusive,
}

/// What a [`ComputeOp::Double`] computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DoubleOp {
    /// `fadd`, `fsub`, `fmul`, `fdiv`, `fma`, `sqrt`, `fmin`, `fmax`, a rounding or a comparison.
    Alu(Alu),
    /// From an `f32`.
    FromFloat,
    /// To the nearest `f32`.
    ToFloat,
    /// From a signed `i32`.
    FromInt,
    /// To a signed `i32`, toward zero. The result is any value if it does not fit.
    ToInt,
}

/// The operations that a [`ComputeOp::Atomic`] or a [`ComputeOp::Scan`] may combine words with, each
/// with the bits that change nothing. Here `fmin` and `fmax` prefer a number to a NaN.
pub const COMBINERS: [(Alu, u32); 13] = [
    (Alu::IAdd, 0),
    (Alu::IMul, 1),
    (Alu::SMin, i32::MAX as u32),
    (Alu::SMax, i32::MIN as u32),
    (Alu::UMin, u32::MAX),
    (Alu::UMax, 0),
    (Alu::BitAnd, u32::MAX),
    (Alu::BitOr, 0),
    (Alu::BitXor, 0),
    (Alu::FAdd, 0),
    (Alu::FMul, 1_f32.to_bits()),
    (Alu::FMin, f32::INFINITY.to_bits()),
    (Alu::FMax, f32::NEG_INFINITY.to_bits()),
];

impl ComputeOp {
    /// How far it is tied to its place.
    pub fn effect(self) -> Effect {
        match self {
            Self::Load(Memory::Table | Memory::ReadOnly(_), _) | Self::Double(..) => Effect::Pure,
            Self::Load(..) => Effect::Reads,
            Self::Ballot | Self::First | Self::Shuffle | Self::Scan(..) => Effect::Convergent,
            Self::Barrier => Effect::Synchronizes,
            _ => Effect::Writes,
        }
    }

    /// Whether its first operand is a mask.
    pub fn has_mask(self) -> bool {
        !matches!(self, Self::Fence | Self::Shuffle | Self::Double(..))
    }

    /// The memory that it accesses. Its second operand is then the offset.
    pub fn memory(self) -> Option<Memory> {
        match self {
            Self::Load(memory, _)
            | Self::Store(memory, _)
            | Self::Atomic(memory, _)
            | Self::CompareExchange(memory)
            | Self::CompareExchangeWide(memory) => Some(memory),
            _ => None,
        }
    }
}
