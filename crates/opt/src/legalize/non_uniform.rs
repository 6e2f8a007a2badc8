//! Carries `NonUniform` back from a pointer or a handle to all that it is made from.
//!
//! Vulkan asks for the decoration only on the operand that an access takes, while source languages
//! mark the index into the array of descriptors.

use raddle_ir::Intrinsic::{CopyObject, Image, ImageTexelPointer, SampledImage};
use raddle_ir::{Flags, Function, Op, Types, Value};

/// Marks every access chain and parameter that a non-uniform pointer or handle comes from.
pub fn spread_non_uniform(types: &Types, function: &mut Function) {
    let is_resource = |function: &Function, value: Value| {
        let node = function[value];
        !node.op.is_leaf() && (types.pointee(node.ty).is_some() || types.get(node.ty).is_opaque())
    };
    let is_marked =
        |function: &Function, value: Value| function[value].flags.contains(Flags::NON_UNIFORM);
    let mut pending = Vec::new();
    for value in function.values().filter(|&value| is_marked(function, value)) {
        pending.extend(is_resource(function, value).then_some(value));
    }
    while let Some(value) = pending.pop() {
        let count = match function[value].op {
            Op::Load if types.pointee(function[value].ty).is_some() => 0,
            Op::Access | Op::Load | Op::Intrinsic(CopyObject | Image | ImageTexelPointer) => 1,
            Op::Intrinsic(SampledImage) => 2,
            _ => 0,
        };
        for position in 0..function.args(value).len().min(count) {
            let source = function.args(value)[position];
            if is_resource(function, source) && !is_marked(function, source) {
                function[source].flags = function[source].flags | Flags::NON_UNIFORM;
                pending.push(source);
            }
        }
    }
}
