//! What the atomic and subgroup instructions compute with.

use crate::Alu;
use crate::Intrinsic::{self, *};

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
