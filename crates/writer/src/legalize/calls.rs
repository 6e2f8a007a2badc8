//! Chooses the calls that a language cannot make, and has them removed.
//! GLSL passes a variable by copying it in and out. That is wrong for memory that other code or
//! other invocations see, and loses the format of a storage image. A function that is given such a
//! global gets a copy that names the global itself. Where that is not enough, it is inlined.
//! The same goes for the samplers and textures that another language must split or combine.

use raddle_ir::entity::Table;
use raddle_ir::spirv::{ExecutionModel, StorageClass as Class};
use raddle_ir::{
    Flags, Func, Function, Intrinsic, Module, Op, Terminator, Type, TypeData, Types, Value,
};
use raddle_opt::legalize::{self, TooLarge};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::language::glsl::confined::is_confined;
use crate::{Language, Result, Unsupported, unsupported};

/// Inlining one function may show that another gets an argument which it cannot take. The limit is
/// a choice.
const MAX_ROUNDS: usize = 16;

/// Returns the functions that remain, each after those that it calls.
pub(super) fn simplify_calls(
    module: &mut Module,
    entry_point: usize,
    language: Language,
) -> Result<Vec<Func>> {
    let main = module.entry_points[entry_point].function;
    let stage = module.entry_points[entry_point].stage;
    let too_large =
        |TooLarge| Unsupported("these calls without too many copies of functions".into());
    if module.functions[main].callees().next().is_none() {
        legalize::spread_non_uniform(&module.types, &mut module.functions[main]);
        return Ok(vec![main]);
    }
    callees_first(module, main)?;
    for _ in 0..MAX_ROUNDS {
        legalize::bind_globals(module, main, |types, pointer| {
            must_bind(types, pointer) || is_reshaped(types, pointer, language)
        })
        .map_err(too_large)?;
        let order = callees_first(module, main)?;
        for &func in &order {
            legalize::spread_non_uniform(&module.types, &mut module.functions[func]);
        }
        let mut is_chosen = choose(module, &order, stage, language);
        is_chosen[main] = false;
        for callback in order.iter().flat_map(|&func| module.functions[func].callbacks()) {
            is_chosen[callback] = false;
        }
        if !is_chosen.values().any(|&is_chosen| is_chosen) {
            return Ok(order);
        }
        legalize::inline_functions(module, &order, &is_chosen).map_err(too_large)?;
    }
    Err(too_large(TooLarge))
}

fn callees_first(module: &Module, main: Func) -> Result<Vec<Func>> {
    let order = module.callees_first([main]);
    let mut is_earlier = Table::filled(module.functions.len(), false);
    for &function in &order {
        if module.functions[function].callees().any(|callee| !is_earlier[callee]) {
            return unsupported("recursion");
        }
        is_earlier[function] = true;
    }
    Ok(order)
}

/// Whether a function that is given a global through such a pointer must name that global itself.
fn must_bind(types: &Types, pointer: Type) -> bool {
    let TypeData::Pointer(class, ty) = types.get(pointer) else { return false };
    match types.get(ty) {
        TypeData::Image(image) => image.storage,
        TypeData::Array { .. } | TypeData::Tensor { .. } => true,
        data if data.is_stateful() => false,
        _ => class != Class::UniformConstant,
    }
}

/// Whether `ty` is, or points to, a handle whose uses must all be traced to its global.
fn is_reshaped(types: &Types, ty: Type, language: Language) -> bool {
    match types.get(types.innermost(types.pointee(ty).unwrap_or(ty))) {
        TypeData::Image(_) | TypeData::Sampler => language != Language::Glsl,
        TypeData::SampledImage(_) => !language.is_glsl(),
        _ => false,
    }
}

/// The functions to inline.
fn choose(
    module: &Module,
    order: &[Func],
    stage: ExecutionModel,
    language: Language,
) -> Table<Func, bool> {
    let mut is_chosen = Table::filled(module.functions.len(), false);
    let mut needs_main = is_chosen.clone();
    let mut copyable = FxHashMap::default();
    for &func in order {
        let function = &module.functions[func];
        // A dialect goes on after `discard`, and only the entry point can stop by returning.
        let discards =
            function.blocks.values().any(|data| matches!(data.terminator, Terminator::Exit(..)));
        needs_main[func] = discards && !language.is_glsl();
        for &inst in function.blocks.values().flat_map(|data| &data.insts) {
            needs_main[func] |= is_confined(function[inst].op, stage);
            if let Op::Call(callee) = function[inst].op {
                needs_main[func] |= needs_main[callee];
                is_chosen[callee] |= !can_pass(&module.types, function, function.args(inst));
            }
        }
        let mut types =
            function.params().iter().map(|&param| function[param].ty).chain([function.result]);
        is_chosen[func] = needs_main[func]
            || function
                .params()
                .iter()
                .any(|&param| is_reshaped(&module.types, function[param].ty, language))
            || !can_return(&module.types, function.result)
            || !function.params().iter().all(|&param| can_take(&module.types, function, param))
            || !types.all(|ty| can_copy(module, ty, &mut copyable))
            || changes_sampler_type(&module.types, function);
    }
    is_chosen
}

fn can_return(types: &Types, ty: Type) -> bool {
    match types.get(ty) {
        TypeData::Pointer(class, _) => class == Class::PhysicalStorageBuffer,
        data => !data.is_opaque(),
    }
}

/// Whether GLSL has a parameter that means the same as `param`.
fn can_take(types: &Types, function: &Function, param: Value) -> bool {
    let ty = match types.get(function[param].ty) {
        TypeData::Pointer(Class::PhysicalStorageBuffer | Class::Function | Class::Private, _) => {
            return true;
        }
        TypeData::Pointer(Class::UniformConstant, ty) => ty,
        TypeData::Pointer(..) => return false,
        _ => function[param].ty,
    };
    match types.get(types.innermost(ty)) {
        TypeData::Image(image) if image.storage => false,
        TypeData::Tensor { .. } => false,
        data => !data.is_opaque() || !function[param].flags.contains(Flags::NON_UNIFORM),
    }
}

/// Whether these arguments keep their meaning when each is a copy.
fn can_pass(types: &Types, function: &Function, args: &[Value]) -> bool {
    let mut variables = FxHashSet::default();
    args.iter().all(|&arg| {
        let root = origin(function, arg);
        match types.get(function[arg].ty) {
            TypeData::Pointer(Class::Function, _) => variables.insert(root),
            TypeData::Pointer(Class::Private, ty) => types.get(ty).is_stateful(),
            // A texture is combined with a sampler, and parted from it, only where it is used.
            _ => !matches!(
                function[root].op,
                Op::Intrinsic(Intrinsic::SampledImage | Intrinsic::Image)
            ),
        }
    })
}

/// What `value` is a copy of, or points into.
fn origin(function: &Function, value: Value) -> Value {
    let source = |&value: &Value| match function[value].op {
        Op::Access | Op::Intrinsic(Intrinsic::CopyObject) => Some(function.args(value)[0]),
        _ => None,
    };
    std::iter::successors(Some(value), source).take(1 << 10).last().unwrap_or(value)
}

/// Whether an argument is free of arrays whose length can be specialized.
fn can_copy(module: &Module, ty: Type, known: &mut FxHashMap<Type, bool>) -> bool {
    if let Some(&answer) = known.get(&ty) {
        return answer;
    }
    let answer = match module.types.get(ty) {
        TypeData::Array { element, .. } => {
            module.fixed_array(ty).is_some() && can_copy(module, element, known)
        }
        TypeData::Pointer(Class::Function, ty) => can_copy(module, ty, known),
        TypeData::Struct(handle) => module.types.structs[handle]
            .members
            .iter()
            .all(|member| can_copy(module, member.ty, known)),
        _ => true,
    };
    known.insert(ty, answer);
    answer
}

/// Whether it may use a parameter as a shadow sampler that is declared as none, or the reverse.
fn changes_sampler_type(types: &Types, function: &Function) -> bool {
    let combined = |value: Value| {
        let ty = function[value].ty;
        match types.get(types.innermost(types.pointee(ty).unwrap_or(ty))) {
            TypeData::SampledImage(image) => Some(types.get(image)),
            _ => None,
        }
    };
    let changes = |&inst: &Value| {
        let (Op::Intrinsic(intrinsic), &[handle, ..]) = (function[inst].op, function.args(inst))
        else {
            return false;
        };
        let Some(TypeData::Image(image)) = combined(handle) else { return false };
        let takes_texels =
            intrinsic == Intrinsic::Image || intrinsic.image_mask_position().is_some();
        takes_texels && intrinsic.name().contains("dref") != (image.depth == 1)
    };
    function.params().iter().any(|&param| combined(param).is_some())
        && function.blocks.values().flat_map(|data| &data.insts).any(changes)
}
