//! The small questions that passes and back ends ask of a module.

use spirv::{BuiltIn, Decoration};

use crate::{
    Annotations, Constant, ConstantKind, Constants, Function, Line, Module, Op, Type, TypeData,
    Types, Value,
};

/// The instructions of all blocks, reachable or not.
#[inline]
pub fn insts(function: &Function) -> impl DoubleEndedIterator<Item = Value> {
    function.blocks.values().flat_map(|data| &data.insts).copied()
}

/// Where an instruction or a variable is in the source, if that is known.
#[inline]
pub fn line_of(function: &Function, value: Value) -> Option<Line> {
    *function.lines.get(value)?
}

/// The text of `value`, if it is a string.
pub fn string<'a>(module: &'a Module, function: &Function, value: Value) -> Option<&'a str> {
    let Op::Constant(constant) = function[value].op else { return None };
    match &module.constants[constant].kind {
        ConstantKind::String(text) => Some(text),
        _ => None,
    }
}

/// Whether `ty` is a struct that is decorated as a `Block`.
pub fn is_block(types: &Types, ty: Type) -> bool {
    let TypeData::Struct(handle) = types.get(ty) else { return false };
    types.structs[handle].annotations.get(Decoration::Block).is_some()
}

/// The built-in that a variable, a member or a constant with these annotations is.
#[inline]
pub fn built_in(annotations: &Annotations) -> Option<BuiltIn> {
    annotations.word(Decoration::BuiltIn).and_then(BuiltIn::from_u32)
}

/// The first constant that is the built-in `WorkgroupSize`.
pub fn workgroup_size_constant(constants: &Constants) -> Option<Constant> {
    let annotated = constants.annotations.iter();
    let sizes = annotated.filter(|(_, it)| built_in(it) == Some(BuiltIn::WorkgroupSize));
    sizes.map(|(&constant, _)| constant).min()
}
