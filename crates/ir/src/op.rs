//! What an instruction does, and what a pass may do with it.
//!
//! A pass should ask an operation for its [`Effect`] or its [`Speculation`], and not list
//! operations itself. It then stays right when one is added.

use crate::compute::ComputeOp;
use crate::kernel::Boundary;
use crate::{Alu, Constant, Func, Global, Intrinsic, Math};

/// The operation of a [`Node`](crate::Node). Operands are given in parentheses.
///
/// An *immediate* is a literal of type `void`. SPIR-V holds it as a plain word, not as an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A leaf: the bits of a scalar, zero-extended.
    Literal(u64),
    /// A leaf: a composite or specialization constant of the module.
    Constant(Constant),
    /// A leaf: a pointer to a global variable.
    Global(Global),
    /// A leaf of type `void`: a *callback*, which is a function that an intrinsic calls.
    Function(Func),
    /// A leaf: a pointer to a variable of this call. It starts out undefined.
    Local,
    /// A leaf: any value of its type.
    Undef,
    /// A parameter of a block.
    Param,
    /// Arithmetic on scalars, or on vectors component by component.
    Alu(Alu),
    /// A function of the math library, which expands into [`Op::Alu`].
    Math(Math),
    /// (parts...): a composite. A vector's parts may be vectors.
    Construct,
    /// (composite, immediates...): the part at that path.
    Extract,
    /// (part, composite, immediates...): the composite with the part at that path replaced.
    Insert,
    /// (vector, vector, immediates...): the chosen components of the two, numbered through.
    Shuffle,
    /// (pointer, indices...): a pointer to a part. An index out of range is undefined behaviour.
    Access,
    /// (pointer, SPIR-V's memory operands...): the value pointed to.
    Load,
    /// (pointer, value, SPIR-V's memory operands...).
    Store,
    /// (arguments...): the function's result.
    Call(Func),
    /// An operation that passes know only by its row in the table of intrinsics.
    Intrinsic(Intrinsic),
    /// An operation of a pixel [`Kernel`](crate::kernel::Kernel).
    Pixel(PixelOp),
    /// An operation of a [`ComputeKernel`](crate::compute::ComputeKernel).
    Compute(ComputeOp),
}

/// How a [`Kernel`](crate::kernel::Kernel) reaches its planes and its host.
///
/// Coordinates and sizes are `i32`. A sample is an `f32` in a float plane, and otherwise an `i32`
/// with the sample's bits, zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PixelOp {
    /// The column of the sample being computed.
    Column,
    /// The row of the sample being computed.
    Row,
    /// The number of columns that the kernel runs over.
    Width,
    /// The number of rows that the kernel runs over.
    Height,
    /// The `i32` or `f32` that the host gives for the whole run in this slot.
    Uniform(u32),
    /// (x, y): a sample of this input. Any coordinates are allowed.
    Read(u32, Boundary),
    /// (x, y): the value of this input of floats at a place in texels, whose centres are whole numbers. The edges
    /// are clamped. Only the legalizer has it, and leaves none for a back end.
    Sample(u32, crate::dispatch::Filter),
    /// (sample): sets the current sample of this output. An integer must fit the plane's container.
    Write(u32),
    /// (x, y, sample): sets any sample of this output, or nothing if that lies outside. Of several
    /// stores to one sample the last wins, as if the kernel ran row by row, left to right.
    Scatter(u32),
    /// (condition): if it holds, the whole run fails with this code.
    Trap(u32),
    /// (condition): whether it holds for any of the samples that run together in SIMD lanes.
    AnyLane,
    /// (index, literals...): the literal at that position, which must exist.
    Choose,
    /// The least column among the samples that run together in SIMD lanes.
    FirstColumn,
    /// The greatest such column.
    LastColumn,
    /// (end): promises that the next samples of this row would come here too, as long as they all lie
    /// before the column `end`. A back end may start them here. So nothing that was computed from
    /// [`Self::Column`] before it may be used after it.
    Span,
}

/// How far an operation is tied to its place, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Its result depends on its operands alone. It may be moved, shared and deleted.
    Pure,
    /// It reads state that others change. It may be deleted.
    Reads,
    /// Its result depends on which invocations run it together. It may be deleted, but never copied
    /// or moved across a branch.
    Convergent,
    /// It changes state, and stays.
    Writes,
    /// It changes state together with other invocations, as a barrier does.
    Synchronizes,
}

impl Effect {
    /// Whether the operation must stay even if nothing uses its result.
    pub fn is_observable(self) -> bool {
        self >= Self::Writes
    }

    /// Whether it matters which invocations run the operation together.
    pub fn is_convergent(self) -> bool {
        matches!(self, Self::Convergent | Self::Synchronizes)
    }
}

/// Whether an operation may be speculated: run where the program would not have run it, and its result
/// thrown away. An undefined result does no harm then, but undefined behaviour does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speculation {
    /// With any operands.
    Safe,
    /// Only if its second operand is known to be positive. Dividing by 0, or the least integer by -1,
    /// is undefined behaviour in SPIR-V and traps on a CPU.
    NeedsDivisor,
    /// Never. It has an effect, touches memory, or is one that passes do not look into.
    Unsafe,
}

impl Op {
    /// Whether the value belongs to no block.
    pub fn is_leaf(self) -> bool {
        matches!(
            self,
            Self::Literal(_)
                | Self::Constant(_)
                | Self::Global(_)
                | Self::Function(_)
                | Self::Local
                | Self::Undef
        )
    }

    /// How far the operation is tied to its place.
    pub fn effect(self) -> Effect {
        match self {
            Self::Load => Effect::Reads,
            Self::Store
            | Self::Pixel(PixelOp::Write(_) | PixelOp::Scatter(_) | PixelOp::Trap(_)) => {
                Effect::Writes
            }
            Self::Pixel(PixelOp::Span) | Self::Call(_) => Effect::Synchronizes,
            Self::Intrinsic(intrinsic) => intrinsic.effect(),
            Self::Compute(op) => op.effect(),
            _ => Effect::Pure,
        }
    }

    /// Whether it may be speculated. [`Function::may_speculate`](crate::Function::may_speculate)
    /// applies this to an instruction.
    pub fn speculation(self) -> Speculation {
        match self {
            Self::Alu(alu) => alu.speculation(),
            Self::Math(_) | Self::Construct | Self::Extract | Self::Insert | Self::Shuffle => {
                Speculation::Safe
            }
            // A read takes any coordinates, so a pixel operation without an effect cannot go wrong.
            Self::Pixel(_) if self.effect() == Effect::Pure => Speculation::Safe,
            Self::Compute(ComputeOp::Double(..)) => Speculation::Safe,
            _ => Speculation::Unsafe,
        }
    }
}
