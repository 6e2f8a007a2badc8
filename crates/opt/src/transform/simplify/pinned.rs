//! The instructions of a shader that the rules must leave as they are.
//!
//! The rules know the arithmetic of [`raddle_ir::eval`]. SPIR-V can ask for another, for one
//! instruction by a decoration or for a whole entry point by an execution mode.

use raddle_ir::spirv::Decoration::{NoSignedWrap, NoUnsignedWrap};
use raddle_ir::{Alu, Decoration, Flags, Intrinsic, Op, Scalar, Value};

use super::Simplifier;
use crate::analysis::facts::is_narrow;

impl Simplifier<'_, '_> {
    /// Whether no rule may apply to `inst`.
    pub(super) fn is_pinned(&self, inst: Value) -> bool {
        // A constant of a type that is only stored would cost the shader a device feature. A kernel
        // has such types only where it is converted for a GPU's byte and half-word stores.
        let node = &self.function[inst];
        let Some(shader) = &self.shader else {
            return node.op == Op::Alu(Alu::UConvert) && is_narrow(node.ty);
        };
        let is_promise =
            |decoration: &Decoration| matches!(decoration.kind, NoSignedWrap | NoUnsignedWrap);
        !shader.facts.has_narrow_arithmetic && is_narrow(node.ty)
            || !shader.facts.has_default_floats && self.computes_with_floats(inst)
            || !self.decorations(inst).iter().all(is_promise)
    }

    /// Whether `simpler` is a product that a driver could fuse with a later sum, where the precise
    /// `inst` stood between the two.
    pub(super) fn invites_fusing(&self, inst: Value, simpler: Value) -> bool {
        use Intrinsic::{MatrixTimesScalar, VectorTimesScalar};
        let is_precise = |value: Value| self.function[value].flags.contains(Flags::PRECISE);
        is_precise(inst)
            && self.shader.is_some()
            && !is_precise(simpler)
            && matches!(
                self.function[simpler].op,
                Op::Alu(Alu::FMul) | Op::Intrinsic(VectorTimesScalar | MatrixTimesScalar)
            )
    }

    pub(super) fn decorations(&self, inst: Value) -> &[Decoration] {
        self.function
            .value_annotations
            .get(&inst)
            .map_or(&[], |annotations| &annotations.decorations)
    }

    fn computes_with_floats(&self, inst: Value) -> bool {
        let is_float =
            |&value: &Value| self.function[value].ty.component().is_some_and(Scalar::is_float);
        match self.function[inst].op {
            Op::Alu(Alu::Select) => false,
            Op::Alu(_) | Op::Intrinsic(_) => {
                is_float(&inst) || self.function.args(inst).iter().any(is_float)
            }
            _ => false,
        }
    }
}
