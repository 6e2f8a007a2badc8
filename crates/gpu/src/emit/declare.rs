//! The declarations of a shader that this crate writes: its buffers, its inputs and its entry point.

use raddle_ir::edit::{add_global, pointer_to};
use raddle_ir::spirv::{self, BuiltIn, Decoration, ExecutionModel, StorageClass};
use raddle_ir::{
    Annotations, Builder, EntryPoint, ExecutionMode, Func, Global, Member, Module, Op, Scalar,
    StructData, Type, TypeData, Value,
};

use crate::Traits;

/// Declares a storage buffer in set 0 that is one array of a scalar or a vector.
pub(crate) fn storage_buffer(module: &mut Module, binding: u32, element: Type) -> Global {
    let annotations = Annotations::default()
        .with(Decoration::DescriptorSet, &[0])
        .with(Decoration::Binding, &[binding]);
    let bits = element.component().expect("a scalar or vector").bits();
    let stride = Some(element.rows() * bits / 8);
    let array = module.types.intern(TypeData::Array { element, length: None, stride });
    add_block(module, StorageClass::StorageBuffer, &[array], annotations)
}

/// Declares so many words of push constants, and loads them.
pub(crate) fn push_constants(module: &mut Module, b: &mut Builder, count: usize) -> Vec<Value> {
    let class = StorageClass::PushConstant;
    let block = add_block(module, class, &vec![Type::I32; count], Annotations::named("parameters"));
    let block = pointer_to(module, b, block);
    let load = |index: usize| {
        let index = b.i32(index as i32);
        let pointer = b.inst(Op::Access, module.types.pointer(class, Type::I32), &[block, index]);
        b.inst(Op::Load, Type::I32, &[pointer])
    };
    (0..count).map(load).collect()
}

/// Declares an interface block whose members are a word apart.
fn add_block(
    module: &mut Module,
    class: StorageClass,
    members: &[Type],
    annotations: Annotations,
) -> Global {
    let member = |(index, &ty): (u32, &Type)| Member {
        ty,
        annotations: Annotations::default().with(Decoration::Offset, &[4 * index]),
    };
    let block = module.types.add_struct(StructData {
        members: (0..).zip(members).map(member).collect(),
        annotations: Annotations::default().with(Decoration::Block, &[]),
    });
    add_global(module, class, block, annotations)
}

/// The x and y of a built-in vector.
pub(crate) fn built_in(module: &mut Module, b: &mut Builder, name: BuiltIn) -> [Value; 2] {
    let vector = Type::vector(Scalar::I32, 3);
    let annotations = Annotations::default().with(Decoration::BuiltIn, &[name as u32]);
    let global = add_global(module, StorageClass::Input, vector, annotations);
    let pointer = pointer_to(module, b, global);
    let id = b.inst(Op::Load, vector, &[pointer]);
    [0, 1].map(|axis| {
        let axis = b.immediate(axis);
        b.inst(Op::Extract, Type::I32, &[id, axis])
    })
}

/// Declares `function` as the entry point `main`, with workgroups of this size.
pub(crate) fn add_entry_point(
    module: &mut Module,
    function: Func,
    [across, down]: [u32; 2],
    traits: Traits,
) {
    let mut mode = |kind, words: &[u32]| {
        let operands = words.iter().map(|&word| module.constants.scalar(Type::VOID, word.into()));
        ExecutionMode { kind, operands: operands.collect() }
    };
    let mut modes = vec![mode(spirv::ExecutionMode::LocalSize, &[across, down, 1])];
    if traits.float_controls {
        modes.push(mode(spirv::ExecutionMode::SignedZeroInfNanPreserve, &[32]));
        module.capabilities.push(spirv::Capability::SignedZeroInfNanPreserve);
    }
    module
        .entry_points
        .push(EntryPoint { modes, ..EntryPoint::main(ExecutionModel::GLCompute, function) });
}
