//! Replaces the masks of `SPV_KHR_float_controls2` by the older and coarser controls.
//!
//! An instruction that may not be fused or reordered becomes precise. If one must respect NaNs,
//! infinities or the sign of zero, then all of its width do. The result is never less exact.

use std::collections::BTreeSet;

use raddle_ir::spirv::{Capability, Decoration, ExecutionMode as Mode, FPFastMathMode as Mask};
use raddle_ir::{ExecutionMode, Flags, Func, Module, Op, Type};

/// Removes `FPFastMathDefault` from the entry point at this position, and `FPFastMathMode` from
/// `functions`, which are those that it reaches.
pub fn expand_fast_math(module: &mut Module, entry_point: usize, functions: &[Func]) {
    let Some(position) =
        module.capabilities.iter().position(|&capability| capability == Capability::FloatControls2)
    else {
        return;
    };

    // Take out the default mask of each float type.
    let modes = &mut module.entry_points[entry_point].modes;
    let mut defaults = Vec::new();
    for mode in modes.extract_if(.., |mode| mode.kind == Mode::FPFastMathDefault) {
        if let [ty, mask] = mode.operands[..] {
            defaults
                .push((module.constants[ty].ty, module.constants.bits(mask).unwrap_or(0) as u32));
        }
    }

    // Take out each instruction's own mask. Mark it precise if need be, and collect the widths whose
    // special values must be preserved.
    let mut preserved = BTreeSet::new();
    for &func in functions {
        let function = &mut module.functions[func];
        for value in function.values() {
            let own = function.value_annotations.get_mut(&value).and_then(|annotations| {
                let mask = annotations.word(Decoration::FPFastMathMode);
                annotations
                    .decorations
                    .retain(|decoration| decoration.kind != Decoration::FPFastMathMode);
                mask
            });
            let floats = |ty: Type| ty.component().filter(|scalar| scalar.is_float());
            let scalar = [&value]
                .into_iter()
                .chain(function.args(value))
                .find_map(|&operand| floats(function[operand].ty));
            let (Op::Alu(_) | Op::Intrinsic(_), Some(scalar)) = (function[value].op, scalar) else {
                continue;
            };
            // Once any type has a default, the others allow nothing.
            let default = defaults
                .iter()
                .find(|&&(ty, _)| ty == Type::scalar(scalar))
                .map_or(0, |&(_, mask)| mask);
            let Some(mask) = own.or((!defaults.is_empty()).then_some(default)) else { continue };
            let mask = Mask::from_bits_retain(mask);
            if !mask.contains(Mask::NOT_NAN | Mask::NOT_INF | Mask::NSZ) {
                preserved.insert(scalar.bits());
            }
            let is_free =
                mask.contains(Mask::ALLOW_CONTRACT | Mask::ALLOW_REASSOC | Mask::ALLOW_RECIP);
            if !is_free && floats(function[value].ty).is_some() {
                function[value].flags = function[value].flags | Flags::PRECISE;
            }
        }
    }

    // Declare the older controls in place of the newer ones.
    module.capabilities.remove(position);
    module.extensions.retain(|name| &**name != "SPV_KHR_float_controls2");
    if !preserved.is_empty() {
        module.add_capability(Capability::SignedZeroInfNanPreserve as u32);
        module.extensions.push("SPV_KHR_float_controls".into());
    }
    for width in preserved {
        let operands = vec![module.constants.scalar(Type::VOID, width.into())];
        let mode = ExecutionMode { kind: Mode::SignedZeroInfNanPreserve, operands };
        module.entry_points[entry_point].modes.push(mode);
    }
}
