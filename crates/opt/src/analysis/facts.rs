//! What the simplifier must know of a whole shader before it folds anything in one function.

use raddle_ir::entity::Table;
use raddle_ir::query::{built_in, insts};
use raddle_ir::spirv::{BuiltIn, Decoration, ExecutionMode, StorageClass};
use raddle_ir::{Alu, Func, Function, Global, GlobalData, Module, Op, Type, TypeData};

/// The declarations that a function of a shader is simplified against.
pub(crate) struct Declarations<'a> {
    /// The module, without the function being changed.
    pub(crate) module: &'a mut Module,
    pub(crate) facts: &'a Facts,
}

/// Facts about a shader that no pass changes.
pub(crate) struct Facts {
    /// The globals that keep their value while an invocation runs.
    pub(crate) is_constant: Table<Global, bool>,
    /// Whether the shader computes with scalars below 32 bits. If it only stores them, a constant of
    /// such a type would cost it a device feature.
    pub(crate) has_narrow_arithmetic: bool,
    /// Whether floats round to nearest and may keep subnormals. An execution mode can forbid either.
    pub(crate) has_default_floats: bool,
}

impl Facts {
    /// The facts about a shader whose code is that of `functions`.
    pub(crate) fn new(module: &Module, functions: &[Func]) -> Self {
        use ExecutionMode::{DenormFlushToZero, RoundingModeRTZ};
        let mut modes = module.entry_points.iter().flat_map(|entry| &entry.modes);
        Self {
            is_constant: constant_globals(module, functions),
            has_narrow_arithmetic: functions
                .iter()
                .any(|&func| computes_narrowly(&module.functions[func])),
            has_default_floats: !modes
                .any(|mode| matches!(mode.kind, RoundingModeRTZ | DenormFlushToZero)),
        }
    }
}

/// Finds the globals that no invocation can see change: inputs, uniforms, and private variables that
/// have an initializer and are only ever loaded.
fn constant_globals(module: &Module, functions: &[Func]) -> Table<Global, bool> {
    use StorageClass::*;
    let is_constant = |data: &GlobalData| match module.types.get(data.ty) {
        TypeData::Pointer(Input, _) => {
            let name = built_in(&data.annotations);
            let may_change = matches!(name, Some(BuiltIn::HelperInvocation | BuiltIn::RayTmaxKHR));
            !may_change && data.annotations.get(Decoration::Volatile).is_none()
        }
        TypeData::Pointer(UniformConstant | PushConstant, _) => true,
        TypeData::Pointer(Uniform, ty) => !module.types.is_storage_buffer(Uniform, ty),
        TypeData::Pointer(Private, _) => data.initializer.is_some(),
        _ => false,
    };
    let mut constant: Table<Global, bool> = module.globals.values().map(is_constant).collect();
    let is_private =
        |data: &GlobalData| matches!(module.types.get(data.ty), TypeData::Pointer(Private, _));
    // Only for a private variable does the answer depend on the code.
    if !module.globals.values().any(|data| is_private(data) && is_constant(data)) {
        return constant;
    }
    for function in functions.iter().map(|&func| &module.functions[func]) {
        for inst in insts(function) {
            let operands = function
                .args(inst)
                .iter()
                .filter(|_| !matches!(function[inst].op, Op::Load | Op::Access));
            for &pointer in operands {
                if let Op::Global(global) = function[function.root(pointer)].op
                    && is_private(&module.globals[global])
                {
                    constant[global] = false;
                }
            }
        }
    }
    constant
}

/// Whether `ty` is made of 8-bit or 16-bit scalars.
pub(crate) fn is_narrow(ty: Type) -> bool {
    ty.component().is_some_and(|scalar| matches!(scalar.bits(), 8 | 16))
}

/// Whether `function` does more with narrow values than to load and convert them.
fn computes_narrowly(function: &Function) -> bool {
    let only_moves =
        |op| matches!(op, Op::Load | Op::Alu(Alu::FConvert | Alu::SConvert | Alu::UConvert));
    function.values().any(|value| is_narrow(function[value].ty) && !only_moves(function[value].op))
}
