//! Scalars in memory that is addressed by bytes.

use raddle_ir::Scalar::{self, Bool, F16, F32, U32};
use raddle_ir::compute::{ComputeOp, Memory};
use raddle_ir::layout::scalar_size;
use smallvec::{SmallVec, smallvec};

use crate::number::{Emitter, Number, unsigned};

/// An offset or an index, with its constant part kept apart.
///
/// That part is added last, so that neighbouring accesses visibly share the rest.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Sum<'a> {
    dynamic: Option<Number<'a>>,
    constant: u32,
}

impl From<u32> for Sum<'_> {
    fn from(constant: u32) -> Self {
        Self { dynamic: None, constant }
    }
}

impl<'a> From<Number<'a>> for Sum<'a> {
    fn from(word: Number<'a>) -> Self {
        match word.literal() {
            Some(bits) => (bits as u32).into(),
            None => Self { dynamic: Some(word.unsigned()), constant: 0 },
        }
    }
}

impl<'a> Sum<'a> {
    /// Its value, if that is known.
    pub(super) fn fixed(self) -> Option<u32> {
        self.dynamic.is_none().then_some(self.constant)
    }

    pub(super) fn total(self, emitter: &'a Emitter) -> Number<'a> {
        self.dynamic.map_or_else(|| emitter.uint(self.constant), |dynamic| dynamic + self.constant)
    }

    pub(super) fn plus(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        let dynamic = self.dynamic.into_iter().chain(other.dynamic).reduce(|a, b| a + b);
        Self { dynamic, constant: self.constant.wrapping_add(other.constant) }
    }

    pub(super) fn times(self, factor: u32) -> Self {
        let dynamic = self.dynamic.map(|dynamic| dynamic * factor);
        Self { dynamic, constant: self.constant.wrapping_mul(factor) }
    }

    pub(super) fn at_most(self, most: u32) -> Self {
        match self.dynamic {
            Some(dynamic) => self.total(dynamic.emitter).min(most).into(),
            None => self.constant.min(most).into(),
        }
    }
}

/// Where a scalar lies.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Location<'a> {
    pub memory: Memory,
    pub offset: Sum<'a>,
    /// The upper half of the address, in [`Memory::Referenced`].
    pub buffer: Option<Number<'a>>,
    /// Where this does not hold, a write is dropped and a read gives 0.
    pub mask: Number<'a>,
    /// The bytes from the low word of 64 bits to the high one.
    pub gap: u32,
    /// Whether a scalar of less than 32 bits takes a whole word, as it does in the kernel's values.
    pub is_widened: bool,
}

impl<'a> Location<'a> {
    /// A place in `memory` where scalars lie as they do in a buffer.
    pub(super) fn new(emitter: &'a Emitter, memory: Memory, offset: Sum<'a>) -> Self {
        Self { memory, offset, buffer: None, mask: emitter.bool(true), gap: 4, is_widened: false }
    }

    pub(super) fn advanced(self, bytes: impl Into<Sum<'a>>) -> Self {
        Self { offset: self.offset.plus(bytes), ..self }
    }

    pub(super) fn load(self, scalar: Scalar) -> Number<'a> {
        let load = |at: Self, scalar| {
            at.access(ComputeOp::Load(self.memory, scalar_size(scalar) as u8), scalar, &[])
        };
        match scalar {
            _ if scalar.bits() == 64 => {
                Number::from_halves([self, self.advanced(self.gap)].map(|at| load(at, U32)))
                    .retyped(scalar)
            }
            Bool => load(self, U32).bitcast(scalar),
            F16 if self.is_widened => load(self, F32).retyped(scalar),
            _ if self.is_widened && scalar != F32 => load(self, U32).retyped(scalar),
            F16 => load(self, unsigned(16)).bitcast(scalar),
            _ => load(self, scalar),
        }
    }

    pub(super) fn store(self, number: Number<'a>) {
        let bytes = if self.is_widened { 4 } else { scalar_size(number.scalar).min(4) };
        let number = match number.scalar {
            F16 if self.is_widened => number.rounded(),
            F16 | Bool => number.bits(),
            _ => number,
        };
        for (index, word) in (0..).zip(number.split()) {
            let operands = self.advanced(index * self.gap).operands(&[word]);
            number.emitter.effect(ComputeOp::Store(self.memory, bytes as u8), &operands);
        }
    }

    /// Emits an operation on this location that gives a word.
    pub(super) fn access(self, op: ComputeOp, result: Scalar, rest: &[Number<'a>]) -> Number<'a> {
        self.mask.select(self.mask.emitter.compute(op, result, &self.operands(rest)), 0)
    }

    /// All the operands of an access whose own are `rest`.
    pub(super) fn operands(self, rest: &[Number<'a>]) -> SmallVec<[Number<'a>; 5]> {
        let mut operands: SmallVec<_> = smallvec![self.mask, self.offset.total(self.mask.emitter)];
        operands.extend(rest.iter().copied().chain(self.buffer));
        operands
    }
}
