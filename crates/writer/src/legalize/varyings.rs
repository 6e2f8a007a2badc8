//! Chooses which inputs and outputs stay, which become single vectors, and what OpenGL calls them.

use raddle_ir::spirv::{Decoration, ExecutionModel as Stage, StorageClass as Class};
use raddle_ir::{Global, Member, Module, Type, TypeData};
use raddle_opt::legalize;

use super::passes::EntryPoint;
use crate::text::{ToCompactString, concat};
use crate::{Result, Unsupported};

fn members(module: &Module, ty: Type) -> &[Member] {
    match module.types.get(module.types.innermost(ty)) {
        TypeData::Struct(handle) => &module.types.structs[handle].members,
        _ => &[],
    }
}

/// The first operand of this decoration on `global`, or else the least of those on its members.
fn word(module: &Module, global: Global, kind: Decoration) -> Option<u32> {
    let data = &module.globals[global];
    let members = members(module, module.types.pointee(data.ty)?).iter();
    data.annotations.word(kind).or(members.filter_map(|it| it.annotations.word(kind)).min())
}

/// Whether every language has the scalars of `ty`.
fn is_plain(module: &Module, ty: Type) -> bool {
    match module.types.innermost(ty).component() {
        Some(scalar) => scalar.bits() == 32,
        None => members(module, ty).iter().all(|member| is_plain(module, member.ty)),
    }
}

/// Drops from the interface what no code names, unless the next or the previous stage needs it. An
/// output may be read there, and Direct3D matches inputs by their order.
pub(super) fn drop_unused(it: &mut EntryPoint) {
    let stage = it.module.entry_points[it.position].stage;
    let mut interface = std::mem::take(&mut it.module.entry_points[it.position].interface);
    // The optimizer has taken unused ones off the list.
    if it.options.language.is_hlsl() && it.module.entry_points.len() == 1 {
        interface = it.module.globals.keys().collect();
    }
    interface.retain(|&global| {
        let (class, ty) = it.variable(global);
        let is_matched = match class {
            Class::Input => it.options.language.is_hlsl() && stage == Stage::Fragment,
            Class::Output => {
                stage != Stage::Fragment || it.module.globals[global].initializer.is_some()
            }
            _ => false,
        };
        is_matched
            && word(&it.module, global, Decoration::Location).is_some()
            && is_plain(&it.module, ty)
    });
    it.module.entry_points[it.position].interface = interface;
}

pub(super) fn flatten(it: &mut EntryPoint) -> Result<()> {
    let stage = it.module.entry_points[it.position].stage;
    if !matches!(stage, Stage::Vertex | Stage::Fragment | Stage::GLCompute) {
        return Ok(());
    }
    let language = it.options.language;
    let version = language.version();
    let is_chosen = |module: &Module, global: Global| {
        let TypeData::Pointer(class, ty) = module.types.get(module.globals[global].ty) else {
            return false;
        };
        let members = members(module, ty);
        let is_nested =
            |ty| module.types.part(ty, Some(0)).is_some_and(|part| part.component().is_none());
        let is_end = (class == Class::Input) == (stage == Stage::Vertex);
        match () {
            _ if !language.is_opengl() => true,
            _ if word(module, global, Decoration::BuiltIn).is_some() => !members.is_empty(),
            // A version with geometry shaders must keep the shapes that those declare.
            _ if !version.reaches(410, 320) => true,
            _ if version.es
                && (is_end
                    || is_nested(ty)
                    || members.iter().any(|it| it.ty.component().is_none())) =>
            {
                true
            }
            _ => {
                !version.reaches(430, u16::MAX)
                    && word(module, global, Decoration::Component).is_some()
            }
        }
    };
    if it.module.constants.can_be_specialized() {
        let is_varying =
            |&global: &Global| matches!(it.variable(global).0, Class::Input | Class::Output);
        let chosen = it
            .globals()
            .into_iter()
            .filter(is_varying)
            .filter(|&global| is_chosen(&it.module, global));
        let types = chosen.map(|global| it.variable(global).1).collect();
        super::freeze::freeze(it, types);
    }
    legalize::flatten_varyings(&mut it.module, it.position, &it.functions, is_chosen)
        .map_err(|what| Unsupported(what.into()))
}

/// Names what passes between stages after its location, which old versions of OpenGL cannot state.
pub(super) fn name_for_opengl(it: &mut EntryPoint, variables: &[Global]) {
    let stage = it.module.entry_points[it.position].stage;
    let version = it.options.language.version();
    for &global in variables {
        let (class, ty) = it.variable(global);
        let is_varying = match class {
            Class::Input => stage != Stage::Vertex,
            Class::Output => stage != Stage::Fragment,
            _ => false,
        };
        let Some(location) = word(&it.module, global, Decoration::Location).filter(|_| is_varying)
        else {
            continue;
        };
        let location = location.to_compact_string();
        let Module { types, globals, .. } = &mut it.module;
        let own = &mut globals[global].annotations;
        let unlocate = |annotations: &mut raddle_ir::Annotations| {
            annotations.decorations.retain(|decoration| decoration.kind != Decoration::Location);
        };
        match types.get(types.innermost(ty)) {
            TypeData::Struct(handle)
                if types.structs[handle].annotations.get(Decoration::Block).is_some() =>
            {
                it.facts.block_names.insert(global, concat(["Varying_", &location]));
                // The members of an array of blocks cannot have locations of their own.
                let is_array =
                    types.innermost(ty) != ty && matches!(stage, Stage::Vertex | Stage::Fragment);
                if is_array || !version.reaches(440, 320) {
                    unlocate(own);
                    types.structs[handle]
                        .members
                        .iter_mut()
                        .for_each(|it| unlocate(&mut it.annotations));
                }
            }
            _ => {
                own.name = Some(concat(["varying_", &location]));
                // Old versions want both stages to say so.
                let is_integer =
                    types.innermost(ty).component().is_some_and(|scalar| scalar.is_int());
                if is_integer && own.get(Decoration::Flat).is_none() {
                    *own = std::mem::take(own).with(Decoration::Flat, &[]);
                }
                if !version.reaches(410, 310) {
                    unlocate(own);
                }
            }
        }
    }
}
