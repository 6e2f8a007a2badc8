//! What the atomic and subgroup instructions compute with, and what a dispatch cannot have.

use super::Refusal;
use crate::Intrinsic::{self, *};
use crate::query::line_of;
use crate::{Alu, Func, Module, Type, TypeData, heap};

/// Refuses the compact floats and descriptor heaps in these functions, and in the module's types.
pub fn check_types(module: &Module, functions: &[Func]) -> Result<(), Refusal> {
    let types = &module.types;
    let check = |ty: Type, line| {
        let what = match ty.component() {
            Some(scalar) if scalar.is_compact() => format!("a number of the type {scalar}"),
            None if heap::is_pointer(types, ty) => "a descriptor heap".into(),
            _ => return Ok(()),
        };
        Err(Refusal { what, line })
    };
    for function in functions.iter().map(|&func| &module.functions[func]) {
        for value in function.values().rev() {
            check(function[value].ty, line_of(function, value))?;
        }
    }
    let members = types.structs.values().flat_map(|data| &data.members).map(|member| member.ty);
    let elements = types.interned().iter().filter_map(|data| match *data {
        TypeData::Array { element, .. } => Some(element),
        _ => None,
    });
    members.chain(elements).try_for_each(|ty| check(ty, None))
}

/// The operation by which an atomic instruction combines the number in memory with another.
pub fn atomic_operation(intrinsic: Intrinsic) -> Option<Alu> {
    Some(match intrinsic {
        AtomicIAdd | AtomicIIncrement => Alu::IAdd,
        AtomicISub | AtomicIDecrement => Alu::ISub,
        AtomicSMin => Alu::SMin,
        AtomicUMin => Alu::UMin,
        AtomicSMax => Alu::SMax,
        AtomicUMax => Alu::UMax,
        AtomicAnd => Alu::BitAnd,
        AtomicOr => Alu::BitOr,
        AtomicXor => Alu::BitXor,
        AtomicFAddEXT => Alu::FAdd,
        AtomicFMinEXT => Alu::FMin,
        AtomicFMaxEXT => Alu::FMax,
        _ => return None,
    })
}

/// The operation by which a subgroup's reduction or scan combines its values.
pub fn reduction(intrinsic: Intrinsic) -> Option<Alu> {
    Some(match intrinsic {
        GroupNonUniformIAdd => Alu::IAdd,
        GroupNonUniformFAdd => Alu::FAdd,
        GroupNonUniformIMul => Alu::IMul,
        GroupNonUniformFMul => Alu::FMul,
        GroupNonUniformSMin => Alu::SMin,
        GroupNonUniformUMin => Alu::UMin,
        GroupNonUniformFMin => Alu::FMin,
        GroupNonUniformSMax => Alu::SMax,
        GroupNonUniformUMax => Alu::UMax,
        GroupNonUniformFMax => Alu::FMax,
        GroupNonUniformBitwiseAnd => Alu::BitAnd,
        GroupNonUniformBitwiseOr => Alu::BitOr,
        GroupNonUniformBitwiseXor => Alu::BitXor,
        GroupNonUniformLogicalAnd => Alu::And,
        GroupNonUniformLogicalOr => Alu::Or,
        GroupNonUniformLogicalXor => Alu::Xor,
        _ => return None,
    })
}

/// Whether it is an operation on the invocations of a subgroup.
pub fn is_subgroup_operation(intrinsic: Intrinsic) -> bool {
    ["group_", "subgroup_"].iter().any(|prefix| intrinsic.name().starts_with(prefix))
}

/// Whether the first operand of a subgroup operation is a scope.
pub fn has_scope(intrinsic: Intrinsic) -> bool {
    !matches!(
        intrinsic,
        SubgroupAllKHR
            | SubgroupAnyKHR
            | SubgroupAllEqualKHR
            | SubgroupBallotKHR
            | SubgroupFirstInvocationKHR
            | SubgroupReadInvocationKHR
            | GroupNonUniformQuadAllKHR
            | GroupNonUniformQuadAnyKHR
    )
}
