//! The small steps that passes and back ends share when they add to a module.

use spirv::StorageClass;

use crate::{
    Alu, Annotations, Block, Builder, Func, Function, Global, GlobalData, Module, Op, Type, Value,
    eval,
};

/// Lets `edit` change a function and the module's declarations together. The function is out of
/// the module meanwhile.
pub fn with_function<T>(
    module: &mut Module,
    func: Func,
    edit: impl FnOnce(&mut Module, &mut Function) -> T,
) -> T {
    let mut function = std::mem::replace(&mut module.functions[func], Function::placeholder());
    let result = edit(module, &mut function);
    module.functions[func] = function;
    result
}

/// Lets `emit` add code without branches before all other.
pub fn at_start<T>(function: &mut Function, emit: impl FnOnce(&mut Builder<'_>) -> T) -> T {
    let before = function.blocks[Block::ENTRY].insts.len();
    let result = emit(&mut Builder::new(function));
    function.blocks[Block::ENTRY].insts.rotate_left(before);
    result
}

/// Declares a global that holds a `ty`, and has no initializer.
pub fn add_global(
    module: &mut Module,
    class: StorageClass,
    ty: Type,
    annotations: Annotations,
) -> Global {
    let ty = module.types.pointer(class, ty);
    module.globals.push(GlobalData { ty, initializer: None, annotations })
}

/// The leaf that points to `global`.
pub fn pointer_to(module: &Module, b: &mut Builder<'_>, global: Global) -> Value {
    b.function.leaf(Op::Global(global), module.globals[global].ty)
}

/// Emits a bit cast, unless `value` already is a `ty`.
pub fn cast(b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    if b.function[value].ty == ty { value } else { b.convert(Alu::Bitcast, ty, value) }
}

/// Emits `alu` on a scalar integer and a literal of its type.
pub fn with(b: &mut Builder<'_>, alu: Alu, value: Value, number: impl Into<i64>) -> Value {
    let ty = b.function[value].ty;
    let scalar = ty.as_scalar().expect("the operand is a scalar");
    let literal = b.literal(ty, eval::truncate(number.into().cast_unsigned(), scalar));
    b.alu(alu, &[value, literal])
}
