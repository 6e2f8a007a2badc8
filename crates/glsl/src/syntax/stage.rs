//! The names of stages.

use raddle_glsl_tables::availability::Stages;
use raddle_ir::spirv::ExecutionModel;

pub(crate) const UNKNOWN_STAGE: &str =
    "the stage is unknown; name the file after it, as in `shader.frag`, or give it";

/// Each stage with its file extension and its long name, as glslc spells them.
const STAGES: [(ExecutionModel, &str, &str); 14] = [
    (ExecutionModel::Vertex, "vert", "vertex"),
    (ExecutionModel::TessellationControl, "tesc", "tesscontrol"),
    (ExecutionModel::TessellationEvaluation, "tese", "tesseval"),
    (ExecutionModel::Geometry, "geom", "geometry"),
    (ExecutionModel::Fragment, "frag", "fragment"),
    (ExecutionModel::GLCompute, "comp", "compute"),
    (ExecutionModel::TaskEXT, "task", "task"),
    (ExecutionModel::MeshEXT, "mesh", "mesh"),
    (ExecutionModel::RayGenerationKHR, "rgen", "raygen"),
    (ExecutionModel::IntersectionKHR, "rint", "intersect"),
    (ExecutionModel::AnyHitKHR, "rahit", "anyhit"),
    (ExecutionModel::ClosestHitKHR, "rchit", "closest"),
    (ExecutionModel::MissKHR, "rmiss", "miss"),
    (ExecutionModel::CallableKHR, "rcall", "callable"),
];

/// The stages of a module in the order of a pipeline, as its pragmas spell them.
pub(crate) const MODULE_STAGES: [(ExecutionModel, &str); 14] = [
    (ExecutionModel::Vertex, "vertex"),
    (ExecutionModel::TessellationControl, "tess_control"),
    (ExecutionModel::TessellationEvaluation, "tess_eval"),
    (ExecutionModel::Geometry, "geometry"),
    (ExecutionModel::TaskEXT, "task"),
    (ExecutionModel::MeshEXT, "mesh"),
    (ExecutionModel::Fragment, "fragment"),
    (ExecutionModel::GLCompute, "compute"),
    (ExecutionModel::RayGenerationKHR, "ray_generation"),
    (ExecutionModel::IntersectionKHR, "intersection"),
    (ExecutionModel::AnyHitKHR, "any_hit"),
    (ExecutionModel::ClosestHitKHR, "closest_hit"),
    (ExecutionModel::MissKHR, "miss"),
    (ExecutionModel::CallableKHR, "callable"),
];

/// The stage with this file extension (`frag`) or long name (`fragment`).
pub fn parse_stage(name: &str) -> Option<ExecutionModel> {
    STAGES.iter().find(|row| row.1 == name || row.2 == name).map(|row| row.0)
}

/// The file extension of a stage, such as `frag`.
pub fn stage_extension(stage: ExecutionModel) -> Option<&'static str> {
    STAGES.iter().find(|row| Stages::of(row.0).contains(stage)).map(|row| row.1)
}

/// The stage that a name such as `sky.frag` or `sky.frag.glsl` tells.
pub fn stage_of_name(name: &str) -> Option<ExecutionModel> {
    let (_, extension) = name.strip_suffix(".glsl").unwrap_or(name).rsplit_once('.')?;
    STAGES.iter().find(|row| row.1.eq_ignore_ascii_case(extension)).map(|row| row.0)
}

/// What messages call a stage.
pub(crate) fn stage_name(stage: ExecutionModel) -> &'static str {
    use ExecutionModel::*;
    match stage {
        Vertex => "vertex",
        TessellationControl => "tessellation control",
        TessellationEvaluation => "tessellation evaluation",
        Geometry => "geometry",
        Fragment => "fragment",
        GLCompute | Kernel => "compute",
        TaskEXT | TaskNV => "task",
        MeshEXT | MeshNV => "mesh",
        RayGenerationKHR => "ray generation",
        IntersectionKHR => "intersection",
        AnyHitKHR => "any-hit",
        ClosestHitKHR => "closest-hit",
        MissKHR => "miss",
        CallableKHR => "callable",
    }
}
