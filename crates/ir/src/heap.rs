//! Descriptor heaps, which hold descriptors that have no set and no binding.
//!
//! SPIR-V reaches into a heap through untyped pointers, and each access names the type that it sees
//! there. The IR keeps its pointers typed:
//!
//! - A heap is a global in the storage class [`CLASS`], with the built-in `ResourceHeapEXT` or
//!   `SamplerHeapEXT`. Its type is [`bytes`], so an access chain adds an offset to it.
//! - A bit cast gives such a pointer the type of a *view*. It costs no instruction in SPIR-V.
//! - Only the device knows [the size of a descriptor](size_of). So in a view, strides are those of a
//!   [`TypeData::HeapArray`], and offsets are `OffsetIdEXT` decorations.
//! - Images and samplers are loaded from a view. A buffer's descriptor is instead the operand of
//!   [`Intrinsic::BufferPointerEXT`], which gives the pointer to its block.

use spirv::StorageClass;

use crate::{Constant, ConstantKind, Constants, Intrinsic, Op, Scalar, Type, TypeData, Types};

/// The storage class of pointers into a heap. Vulkan has no use for its own meaning, and in SPIR-V it
/// is written as an untyped pointer to `UniformConstant`.
pub const CLASS: StorageClass = StorageClass::AtomicCounter;

/// The type of a heap itself.
pub fn bytes(types: &mut Types) -> Type {
    let element = Type::scalar(Scalar::U8);
    types.intern(TypeData::Array { element, length: None, stride: Some(1) })
}

/// Whether `ty` is a pointer into a heap.
#[inline]
pub fn is_pointer(types: &Types, ty: Type) -> bool {
    matches!(types.get(ty), TypeData::Pointer(CLASS, _))
}

/// The `u32` constant for the bytes of a descriptor of type `ty`.
pub fn size_of(constants: &mut Constants, ty: Type) -> Constant {
    let operand = constants.intern(ty, ConstantKind::Undef);
    let op = Op::Intrinsic(Intrinsic::ConstantSizeOfEXT);
    constants.intern(Type::U32, ConstantKind::Operation(op, vec![operand]))
}

/// The type of the descriptor whose size `constant` is, if it is such a size.
pub fn measured(constants: &Constants, constant: Constant) -> Option<Type> {
    match &constants[constant].kind {
        ConstantKind::Operation(Op::Intrinsic(Intrinsic::ConstantSizeOfEXT), operands) => {
            Some(constants[*operands.first()?].ty)
        }
        _ => None,
    }
}
