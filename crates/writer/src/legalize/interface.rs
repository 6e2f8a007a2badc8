//! Gives a stage the execution modes that GLSL insists on, and its inputs and outputs the shapes
//! that GLSL allows.
//! SPIR-V is more liberal in both, and modules from other languages make use of that.

use raddle_ir::spirv::{
    Decoration, ExecutionMode as Mode, ExecutionModel as Stage, StorageClass as Class,
};
use raddle_ir::{Annotations, Func, Global, Module, Struct, Type, TypeData};
use raddle_opt::legalize;
use rustc_hash::FxHashSet;

use crate::{Result, unsupported};

/// The most variables to split, each at the cost of a pass. No device has this many locations.
const MAX_SPLITS: usize = 256;

const PATCH_SIZE: &[Mode] = &[Mode::OutputVertices];
const PRIMITIVES: &[Mode] = &[Mode::Triangles, Mode::Quads, Mode::Isolines];
const SPACINGS: &[Mode] =
    &[Mode::SpacingEqual, Mode::SpacingFractionalEven, Mode::SpacingFractionalOdd];
const ORDERS: &[Mode] = &[Mode::VertexOrderCw, Mode::VertexOrderCcw];

/// Vulkan takes the modes of tessellation from either stage, and GLSL each from a certain one. So
/// they are copied from the other stage, if the module has just one such.
pub(super) fn complete_modes(module: &mut Module, entry_point: usize) -> Result<()> {
    let entry = &module.entry_points[entry_point];
    let (other, groups, missing): (_, &[_], _) = match entry.stage {
        Stage::TessellationControl => (
            Stage::TessellationEvaluation,
            &[PATCH_SIZE],
            "a tessellation control shader without the mode OutputVertices",
        ),
        Stage::TessellationEvaluation => (
            Stage::TessellationControl,
            &[PRIMITIVES, SPACINGS, ORDERS],
            "a tessellation evaluation shader without one of the modes Triangles, Quads and Isolines",
        ),
        Stage::Geometry if entry.modes.iter().all(|mode| mode.kind != Mode::OutputVertices) => {
            return unsupported("a geometry shader without the mode OutputVertices");
        }
        _ => return Ok(()),
    };
    let others: Vec<_> = module.entry_points.iter().filter(|entry| entry.stage == other).collect();
    let offered = if let [only] = others[..] { only.modes.clone() } else { Vec::new() };
    let modes = &mut module.entry_points[entry_point].modes;
    for group in groups {
        if !modes.iter().any(|mode| group.contains(&mode.kind)) {
            modes.extend(offered.iter().find(|mode| group.contains(&mode.kind)).cloned());
        }
    }
    if modes.iter().any(|mode| groups[0].contains(&mode.kind)) {
        Ok(())
    } else {
        unsupported(missing)
    }
}

/// Only the members of a block may have qualifiers, and the two ends of the pipeline have neither
/// blocks nor structs. So a struct becomes a block where that is enough, and is split where not.
pub(super) fn reshape_varyings(
    module: &mut Module,
    entry_point: usize,
    order: &[Func],
) -> Result<()> {
    let mut splits = 0..MAX_SPLITS;
    for global in raddle_opt::legalize::reached_globals(module, entry_point, order) {
        let data = &module.globals[global];
        let TypeData::Pointer(class @ (Class::Input | Class::Output), ty) =
            module.types.get(data.ty)
        else {
            continue;
        };
        if must_split(module, entry_point, global, class, ty) {
            if splits.next().is_none()
                || !legalize::split_varying(module, entry_point, order, global)
            {
                return unsupported(
                    "an input or output struct of this size, or without a location",
                );
            }
        } else if let Some(handle) = as_struct(module, ty) {
            let outer = &data.annotations;
            let data = &mut module.types.structs[handle];
            if data.annotations.get(Decoration::Block).is_none()
                && data.members.iter().any(|member| adds_qualifier(&member.annotations, outer))
            {
                data.annotations =
                    std::mem::take(&mut data.annotations).with(Decoration::Block, &[]);
            }
        }
    }
    Ok(())
}

fn as_struct(module: &Module, ty: Type) -> Option<Struct> {
    match module.types.get(module.types.innermost(ty)) {
        TypeData::Struct(handle) => Some(handle),
        _ => None,
    }
}

/// Whether an input or output must become a variable for each of its scalars and vectors.
fn must_split(module: &Module, entry_point: usize, global: Global, class: Class, ty: Type) -> bool {
    let entry = &module.entry_points[entry_point];
    let outer = &module.globals[global].annotations;
    let members = as_struct(module, ty).map(|handle| &module.types.structs[handle].members);
    let mut all = members.into_iter().flatten().map(|member| &member.annotations).chain([outer]);
    if all.any(|own| own.get(Decoration::BuiltIn).or(own.get(Decoration::PerVertexKHR)).is_some()) {
        return false;
    }
    let has_feedback = entry.modes.iter().any(|mode| mode.kind == Mode::Xfb);
    match (entry.stage, class) {
        (Stage::Vertex, Class::Input) => members.is_some(),
        (Stage::Fragment, Class::Output) => {
            members.is_some() || module.types.innermost(ty).columns() > 1
        }
        (Stage::Vertex | Stage::TessellationEvaluation, Class::Output) if has_feedback => false,
        (Stage::Vertex | Stage::TessellationEvaluation, Class::Output) | (Stage::Fragment, _) => {
            members.is_some_and(|all| {
                all.is_empty() || all.iter().any(|member| hides_something(module, member.ty, outer))
            })
        }
        _ => false,
    }
}

/// Whether a struct in `ty` has a member with a qualifier, or no members at all.
fn hides_something(module: &Module, ty: Type, outer: &Annotations) -> bool {
    let mut pending = Vec::from_iter(as_struct(module, ty));
    let mut seen = FxHashSet::default();
    while let Some(handle) = pending.pop() {
        let members = &module.types.structs[handle].members;
        if members.is_empty()
            || members.iter().any(|member| adds_qualifier(&member.annotations, outer))
        {
            return true;
        }
        pending.extend(
            members
                .iter()
                .filter_map(|member| as_struct(module, member.ty))
                .filter(|&inner| seen.insert(inner)),
        );
    }
    false
}

/// Whether a member of an input or output says more than its variable does.
fn adds_qualifier(member: &Annotations, variable: &Annotations) -> bool {
    use Decoration::*;
    !member.raw_decorations.is_empty()
        || member.decorations.iter().any(|decoration| match decoration.kind {
            RelaxedPrecision | Offset | MatrixStride | RowMajor | ColMajor | UserSemantic
            | UserTypeGOOGLE => false,
            _ => !variable.decorations.contains(decoration),
        })
}
