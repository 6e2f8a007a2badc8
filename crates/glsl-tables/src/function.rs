//! GLSL's built-in functions: their overloads, where they exist, and the instructions they become.
//!
//! Most rows are an instruction and a template of its operands, which serves to lower a call and to
//! recognize one. Texture, image and atomic functions take their overloads from the type of their
//! first argument, so their rows give a shape instead.

mod table;

use std::sync::LazyLock;

use raddle_ir::{Intrinsic, Op, Scalar};
use rustc_hash::FxHashMap;
use spirv::StorageClass;

pub use self::table::FUNCTIONS;
use crate::availability::Availability;
use crate::signature::Overloads;

/// A family of overloads of a built-in function.
#[derive(Clone, Copy, Debug)]
pub struct Builtin {
    /// Its name.
    pub name: &'static str,
    /// Its parameters and result, unless [`Self::lowering`] decides them.
    pub overloads: Overloads,
    /// What a call becomes.
    pub lowering: Lowering,
    /// Where it exists.
    pub availability: &'static Availability,
    /// Whether GLSL ES declares it `highp`. If not, a result of `T`s has the highest precision among
    /// the arguments of `T`s, and any other result is given full precision.
    pub is_highp: bool,
}

/// An operation for each class of the overload's `T`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    float: Option<Op>,
    signed: Option<Op>,
    unsigned: Option<Op>,
    boolean: Option<Op>,
}

impl Choice {
    /// The operation for `scalar`.
    #[inline]
    pub fn pick(&self, scalar: Scalar) -> Option<Op> {
        match scalar {
            Scalar::Bool => self.boolean,
            _ if scalar.is_float() => self.float,
            _ if scalar.is_signed() => self.signed,
            _ => self.unsigned,
        }
    }

    /// Whether `op` is the operation for any class.
    pub fn contains(&self, op: Op) -> bool {
        [self.float, self.signed, self.unsigned, self.boolean].contains(&Some(op))
    }
}

/// What a call becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lowering {
    /// One instruction with these operands; if there are none, with the arguments in order.
    Op(Choice, &'static [Operand]),
    /// One instruction on the `in` arguments, whose result is a struct of two members. They go to
    /// the call's result and its `out` arguments in order, or in reverse.
    Pair {
        /// The instruction.
        choice: Choice,
        /// Whether the second member comes first.
        reversed: bool,
    },
    /// An atomic on a variable: (variable, data..., then perhaps a scope and semantics).
    Atomic(Choice),
    /// An atomic on a texel: (image, coordinate, perhaps a sample), then as [`Self::Atomic`].
    ImageAtomic(Choice),
    /// A read of a texture.
    Texture(Sampling),
    /// Something with rules of its own.
    Special(Special),
}

/// Where an operand of an instruction comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// This argument.
    Argument(u8),
    /// This scalar argument, repeated to the overload's number of rows.
    Splat(u8),
    /// This `bool` argument, as a `u32` constant.
    Flag(u8),
    /// The union of these two constant arguments.
    Union(u8, u8),
    /// A `u32` constant, such as a scope or memory semantics.
    Constant(u32),
    /// The scope of the whole device; in Vulkan's memory model, of a queue family.
    DeviceScope,
    /// An immediate.
    Immediate(u32),
    /// The variable whose location this argument gives. It has this storage class or the incoming
    /// one that goes with it.
    Located(u8, StorageClass),
    /// The arguments before this one, in order.
    Leading(u8),
    /// The task payload variable, or nothing if there is none.
    TaskPayload,
}

impl Operand {
    /// The operands of a template, with one [`Self::Argument`] for each of the leading ones.
    pub fn spell_out(template: &[Self]) -> impl Iterator<Item = Self> {
        template.iter().flat_map(|&operand| {
            let count = if let Self::Leading(count) = operand { count } else { 1 };
            (0..count).map(move |index| match operand {
                Self::Leading(_) => Self::Argument(index),
                _ => operand,
            })
        })
    }
}

/// The shape of a texture function, as its name spells it.
///
/// The arguments come in this order: sampler, coordinate, a depth reference that the coordinate has
/// no room for, level or gradients or sample, offsets, the least level, the texel of a sparse read,
/// and last an optional bias or component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling(u16);

impl Sampling {
    /// `texture`.
    pub const PLAIN: Self = Self(0);
    /// The coordinate is divided by its last component.
    pub const PROJ: Self = Self(1);
    /// The level is given.
    pub const LOD: Self = Self(2);
    /// The gradients are given.
    pub const GRAD: Self = Self(4);
    /// An offset is given.
    pub const OFFSET: Self = Self(8);
    /// Four offsets are given.
    pub const OFFSETS: Self = Self(16);
    /// One texel is read, without a sampler.
    pub const FETCH: Self = Self(32);
    /// One component of four texels is read.
    pub const GATHER: Self = Self(64);
    /// The least level is given.
    pub const CLAMP: Self = Self(128);
    /// The result is a residency code, and the texel goes to an `out` argument.
    pub const SPARSE: Self = Self(256);

    /// The union.
    #[must_use]
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether any of `other` is set.
    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// The built-in functions that have rules of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the table gives each one's name in GLSL")]
pub enum Special {
    MatrixCompMult,
    IntegerDot,
    PackedIntegerDot,
    Ballot64,
    TextureSize,
    TextureQueryLod,
    TextureQueryLevels,
    TextureSamples,
    ImageSize,
    ImageSamples,
    ImageLoad,
    SparseImageLoad,
    ImageStore,
    SubpassLoad,
    /// Gives the corners of the triangle that was hit, with this instruction.
    Positions(Intrinsic),
    MatrixLoad,
    MatrixStore,
    MatrixMulAdd,
    MatrixLoadTensor,
    MatrixStoreTensor,
    MatrixReduce,
    MatrixPerElement,
    MatrixTranspose,
    /// Makes a tensor layout or view, or changes one, with this instruction.
    Addressing(Intrinsic),
    TensorRead,
    TensorWrite,
    TensorSize,
    SaturatedConvert,
    AttachmentRead,
    DebugPrintf,
}

impl Builtin {
    /// The rows that may lower to `op`.
    pub fn lowering_to(op: Op) -> impl Iterator<Item = &'static Self> {
        static ROWS: LazyLock<FxHashMap<Op, Vec<&Builtin>>> = LazyLock::new(|| {
            let mut rows = FxHashMap::<Op, Vec<&Builtin>>::default();
            for row in FUNCTIONS {
                for op in row.ops().into_iter().flatten() {
                    // A row often has one operation for several classes.
                    let own = rows.entry(op).or_default();
                    if own.last().is_none_or(|&last| !std::ptr::eq(last, row)) {
                        own.push(row);
                    }
                }
            }
            rows
        });
        ROWS.get(&op).into_iter().flatten().copied()
    }

    fn ops(&self) -> [Option<Op>; 4] {
        match self.lowering {
            Lowering::Op(choice, _)
            | Lowering::Pair { choice, .. }
            | Lowering::Atomic(choice)
            | Lowering::ImageAtomic(choice) => {
                [choice.float, choice.signed, choice.unsigned, choice.boolean]
            }
            Lowering::Special(Special::Addressing(intrinsic) | Special::Positions(intrinsic)) => {
                [Some(Op::Intrinsic(intrinsic)), None, None, None]
            }
            Lowering::Texture(_) | Lowering::Special(_) => [None; 4],
        }
    }

    /// The row of the texture function with this shape, if there is one.
    pub fn sampling(sampling: Sampling) -> Option<&'static Self> {
        FUNCTIONS.iter().find(|row| row.lowering == Lowering::Texture(sampling))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_overload_has_an_operation() {
        for row in FUNCTIONS {
            if let Lowering::Op(choice, _) | Lowering::Pair { choice, .. } = row.lowering {
                let has_operation = |scalar| choice.pick(scalar).is_some();
                assert!(row.overloads.scalars.iter().all(has_operation), "{}", row.name);
            }
        }
    }

    #[test]
    fn rows_with_one_name_are_adjacent() {
        let mut names: Vec<_> = FUNCTIONS.iter().map(|row| row.name).collect();
        names.dedup();
        let runs = names.len();
        names.sort_unstable();
        names.dedup();
        assert_eq!(names.len(), runs);
    }
}
