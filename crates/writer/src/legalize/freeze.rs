//! Fixes the specialization constants that size what a language cannot resize.

use raddle_ir::spirv::StorageClass as Class;
use raddle_ir::{Constant, ConstantKind, Module, Type, TypeData, constant};
use rustc_hash::FxHashSet;

use super::passes::EntryPoint;
use crate::Language;

pub(super) fn freeze_sizes(it: &mut EntryPoint) {
    if !it.module.constants.can_be_specialized() {
        return;
    }
    let language = it.options.language;
    let follows = language.syntax().has_macros;
    let mut types = Vec::new();
    for global in it.globals() {
        let (class, ty) = it.variable(global);
        let element = |ty| match it.module.types.get(ty) {
            TypeData::Array { element, .. } => element,
            _ => ty,
        };
        match (class, it.module.types.get(it.module.types.innermost(ty))) {
            (Class::Private | Class::Workgroup, _) if follows => {}
            (Class::Workgroup, _) if language == Language::Wgsl => types.push(element(ty)),
            // The last member of a block can grow, and moves nothing.
            (_, TypeData::Struct(handle)) if follows && element(ty) == ty => {
                let members = it.module.types.structs[handle].members.iter().rev().enumerate();
                types.extend(
                    members.map(|(back, it)| if back == 0 { element(it.ty) } else { it.ty }),
                );
            }
            _ => types.push(ty),
        }
    }
    for function in it.functions.iter().map(|&func| &it.module.functions[func]).filter(|_| !follows)
    {
        let all = function.values().map(|value| function[value].ty);
        types.extend(
            all.map(|ty| ty.local_pointee().unwrap_or(ty)).filter(|ty| ty.component().is_none()),
        );
    }
    freeze(it, types);
}

/// Gives the lengths of all arrays in `types` their default values, and so all that those depend on.
pub(super) fn freeze(it: &mut EntryPoint, types: Vec<Type>) {
    let mut pending = lengths(&it.module, types);
    if pending.is_empty() {
        return;
    }
    let constants = &mut it.module.constants;
    let defaults = constant::evaluate(constants, |_| None);
    let mut seen = FxHashSet::default();
    let mut values = Vec::new();
    while let Some(constant) = pending.pop() {
        let bits = match &constants[constant].kind {
            _ if !seen.insert(constant) => continue,
            &ConstantKind::Specializable(bits) => Some(bits),
            ConstantKind::Composite(parts) | ConstantKind::Operation(_, parts) => {
                pending.extend(parts);
                let scalar = constants[constant].ty.as_scalar();
                scalar.and(defaults.components(constants, constant)).map(|all| all[0])
            }
            _ => None,
        };
        values.extend(bits.map(|bits| (constant, bits)));
    }
    // Other constants with the id of a frozen one must not part from it.
    let ids: FxHashSet<_> = values.iter().filter_map(|it| constants.spec_id(it.0)).collect();
    for (constant, data) in constants.table().iter().filter(|it| !seen.contains(&it.0)) {
        if let (&ConstantKind::Specializable(bits), Some(id)) =
            (&data.kind, constants.spec_id(constant))
        {
            values.extend(ids.contains(&id).then_some((constant, bits)));
        }
    }
    for (constant, bits) in values {
        if let Some(id) = constants.spec_id(constant) {
            let name = constants.annotations[&constant].name.as_deref();
            let name = name.map_or_else(|| id.to_string(), |name| format!("`{name}`"));
            it.facts.warnings.push(format!(
                "the specialization constant {name} keeps its default, because {} cannot resize its array",
                it.options.language
            ));
        }
        constants.settle(constant, bits);
    }
}

/// The lengths of the arrays in `pending` that are not plain numbers.
fn lengths(module: &Module, mut pending: Vec<Type>) -> Vec<Constant> {
    let mut seen = FxHashSet::default();
    let mut lengths = Vec::new();
    while let Some(ty) = pending.pop() {
        match module.types.get(ty) {
            _ if !seen.insert(ty) => {}
            TypeData::Array { element, length, .. } => {
                lengths.extend(length.filter(|&length| module.constants.bits(length).is_none()));
                pending.push(element);
            }
            TypeData::Struct(handle) => {
                pending.extend(module.types.structs[handle].members.iter().map(|member| member.ty));
            }
            _ => {}
        }
    }
    lengths
}
