//! The entry point of a stage, with its execution modes.

use raddle_glsl_tables::availability::{Extension, Stages};
use raddle_glsl_tables::layout::{Meaning, QUALIFIERS};
use raddle_ir::intrinsic::capability::Newer;
use raddle_ir::spirv::ExecutionMode::{self, *};
use raddle_ir::spirv::{BuiltIn, Capability, Decoration, ExecutionModel};
use raddle_ir::{Annotations, ConstantKind, EntryPoint, Func, Module, RawMode};

use crate::builtin::variable::{MICROMAP_MODE, constant_value};
use crate::context::Context;
use crate::interface::{
    INPUT_PRIMITIVES, INTERLOCKS, Mode, OUTPUT_PRIMITIVES, SPACINGS, VERTEX_ORDERS,
};
use crate::stage::Stage;
use crate::syntax::{At, Reported, Result, Word, stage_name};
use crate::value::{Form, Rvalue};

pub(super) fn add(stage: &mut Stage, main: Func, module: &mut Module) -> Result<()> {
    add_default_modes(stage, stage.scopes.functions[main].at)?;

    // A mode from `spirv_execution_mode` comes first, and replaces one of the same kind.
    let mut modes = Vec::new();
    for (number, operands) in std::mem::take(&mut stage.interface.modes.raw) {
        match ExecutionMode::from_u32(number) {
            Some(kind) => modes.push(raddle_ir::ExecutionMode { kind, operands }),
            None => module.raw_modes.push(RawMode { function: main, number, operands }),
        }
    }
    for &Mode { kind, value, .. } in &stage.interface.modes.list {
        let operand = value.map(|word| stage.types.constants.immediate(word));
        if modes.iter().all(|mode| mode.kind != kind) {
            modes.push(raddle_ir::ExecutionMode { kind, operands: operand.as_slice().to_vec() });
        }
    }
    let has_size = modes.iter().any(|mode| matches!(mode.kind, LocalSize | LocalSizeId));
    if Stages::WORKGROUP.contains(stage.cx.stage) && !has_size {
        modes.push(local_size_mode(stage));
    }

    if stage.cx.has(Extension::EXT_opacity_micromap_ray_query_mode)
        && let Word::Constant(row) = Word::of(MICROMAP_MODE)
    {
        const OPACITY_MICROMAP_ID: u32 = 6031;
        let is_enabled = constant_value(&mut stage.emit(), row);
        let operands = stage.types.constants.intern(is_enabled).into_iter().collect();
        module.raw_modes.push(RawMode { function: main, number: OPACITY_MICROMAP_ID, operands });
        module.add_capability(Newer::MICROMAP_MODE.number);
    }

    let model = execution_model(stage);
    let infos = &stage.interface.infos;
    module.entry_points.push(EntryPoint {
        name: stage.cx.options.entry_point.as_deref().unwrap_or("main").into(),
        stage: model,
        function: main,
        modes,
        interface: infos.keys().filter(|&global| infos[global].is_declared).collect(),
    });
    Ok(())
}

/// The stage as SPIR-V names it. NVIDIA's older extensions have stages or capabilities of their own.
fn execution_model(stage: &mut Stage) -> ExecutionModel {
    let Stage { cx, interface, .. } = stage;
    if Stages::RAY.contains(cx.stage) && cx.has(Extension::NV_ray_tracing) {
        interface.add_capability(Capability::RayTracingNV);
        if cx.has(Extension::EXT_ray_tracing) {
            interface.add_capability(Capability::RayTracingKHR);
        }
    }
    let model = match cx.stage {
        ExecutionModel::TaskEXT if cx.has(Extension::NV_mesh_shader) => ExecutionModel::TaskNV,
        ExecutionModel::MeshEXT if cx.has(Extension::NV_mesh_shader) => ExecutionModel::MeshNV,
        other => return other,
    };
    interface.add_capability(Capability::MeshShadingNV);
    model
}

/// Checks that the shader sets the modes that its stage requires, and sets those that have
/// defaults.
fn add_default_modes(stage: &mut Stage, at: At) -> Result<()> {
    let modes = &mut stage.interface.modes;
    let (required, defaults): (&[&[_]], &[&[_]]) = match stage.cx.stage {
        ExecutionModel::Fragment if modes.has_interlock => (&[], &[&[OriginUpperLeft], INTERLOCKS]),
        ExecutionModel::Fragment => (&[], &[&[OriginUpperLeft]]),
        ExecutionModel::Geometry => {
            (&[INPUT_PRIMITIVES, OUTPUT_PRIMITIVES, &[OutputVertices]], &[&[Invocations]])
        }
        ExecutionModel::TessellationControl => (&[&[OutputVertices]], &[]),
        ExecutionModel::TessellationEvaluation => (&[INPUT_PRIMITIVES], &[SPACINGS, VERTEX_ORDERS]),
        ExecutionModel::MeshEXT => {
            (&[OUTPUT_PRIMITIVES, &[OutputVertices], &[OutputPrimitivesEXT]], &[])
        }
        _ => (&[], &[]),
    };
    if let Some(group) = required.iter().find(|group| modes.find(group).is_none()) {
        return Err(missing_layout(&mut stage.cx, at, group[0]));
    }
    for group in defaults {
        if modes.find(group).is_none() {
            modes.set(&mut stage.cx, at, group[0], (group[0] == Invocations).then_some(1))?;
        }
    }
    Ok(())
}

#[cold]
fn missing_layout(cx: &mut Context, at: At, example: ExecutionMode) -> Reported {
    let found = QUALIFIERS.iter().find_map(|row| match row.meaning {
        _ if !row.availability.stages.contains(cx.stage) => None,
        Meaning::Mode(mode, side) if mode == example => Some((row.name, "", side)),
        Meaning::CountedMode(mode, side) if mode == example => Some((row.name, " = 3", side)),
        _ => None,
    });
    let (name, value, side) = found.expect("each required mode has a qualifier");
    let side = ["in", "out"][side as usize];
    let stage = stage_name(cx.stage);
    error!(cx, at, "a {stage} shader needs a line such as `layout({name}{value}) {side};`")
}

fn local_size_mode(stage: &mut Stage) -> raddle_ir::ExecutionMode {
    let modes = &mut stage.interface.modes;
    let constants = &mut stage.types.constants;
    if modes.local_size_ids != [None; 3]
        && let Rvalue { form: Form::Specialized(size), ty, .. } =
            modes.use_workgroup_size(&stage.cx, constants)
        && let ConstantKind::Composite(parts) = &constants.table[size].kind
    {
        let parts = parts.clone();
        if stage.cx.spirv_reaches(6) {
            return raddle_ir::ExecutionMode { kind: LocalSizeId, operands: parts };
        }
        // Before SPIR-V 1.6, a constant with this decoration overrides the literal sizes.
        let builtin =
            Annotations::default().with(Decoration::BuiltIn, &[BuiltIn::WorkgroupSize as u32]);
        constants.table.add(ty, ConstantKind::Composite(parts), builtin);
    }
    let operands =
        modes.local_size.iter().map(|size| constants.immediate(size.unwrap_or(1))).collect();
    raddle_ir::ExecutionMode { kind: LocalSize, operands }
}
