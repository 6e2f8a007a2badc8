//! GLSL's built-in variables and constants, such as `gl_Position`.
//! A variable's row gives its type in GLSL, its SPIR-V built-in, and where it exists. One name may
//! have several rows, because it can be an output of one stage and an input of the next.

use raddle_ir::{Scalar, Type};
use spirv::{BuiltIn, ExecutionModel};

use crate::availability::{Availability, Extension, Extension::*, NEVER, Stages};
use crate::layout::Side;

/// Whether a variable is an array, and how long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// It is no array.
    Single,
    /// It has this many elements.
    Fixed(u8),
    /// The shader decides, by redeclaring it or by the indices that it uses.
    Implicit,
    /// It has an element for each primitive of a mesh.
    Primitives,
    /// It has an element for each corner of each such primitive.
    Corners,
}

/// How often a variable exists, which decides the block that it is a member of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rate {
    /// Once. It is in no block.
    Invocation,
    /// Once for a tessellation patch. It is in no block.
    Patch,
    /// In `gl_PerVertex`, as in `gl_in[i].gl_Position`, or in a mesh's `gl_MeshVerticesEXT`.
    Vertex,
    /// In a mesh's `gl_MeshPrimitivesEXT`.
    Primitive,
}

/// How a variable's GLSL value comes from the SPIR-V one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// They are the same.
    Same,
    /// GLSL sees the matrix transposed.
    Transposed,
    /// GLSL sees the first two components as one 64-bit mask.
    Mask64,
}

/// A built-in variable. Several rows may share a name if their stages differ.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    /// Its name.
    pub name: &'static str,
    /// Its name in SPIR-V.
    pub builtin: BuiltIn,
    /// Its type in SPIR-V, or that of an element.
    pub ty: Type,
    /// Whether it is an array.
    pub length: Length,
    /// Whether it is an input or an output. A per-vertex output is also a member of `gl_in`.
    pub side: Side,
    /// How often it exists.
    pub rate: Rate,
    /// How GLSL sees it.
    pub view: View,
    /// Where it exists.
    pub availability: Availability,
}

impl Variable {
    /// The row that `stage` should use for `builtin` on that side. One that `preferred` provides
    /// comes before the others.
    pub fn find(
        builtin: BuiltIn,
        stage: ExecutionModel,
        side: Side,
        preferred: Option<Extension>,
    ) -> Option<&'static Self> {
        let rows = VARIABLES.iter().filter(|row| {
            row.builtin == builtin
                && (row.side == side || row.rate == Rate::Vertex)
                && row.availability.stages.contains(stage)
        });
        rows.min_by_key(|row| {
            !preferred.is_some_and(|it| row.availability.extensions.contains(&it))
        })
    }

    const fn array(self, length: Length) -> Self {
        Self { length, ..self }
    }

    const fn per(self, rate: Rate) -> Self {
        Self { rate, ..self }
    }

    const fn seen(self, view: View) -> Self {
        Self { view, ..self }
    }
}

const fn input(name: &'static str, builtin: BuiltIn, ty: Type, needs: Availability) -> Variable {
    let length = Length::Single;
    let rate = Rate::Invocation;
    let view = View::Same;
    Variable { name, builtin, ty, length, side: Side::In, rate, view, availability: needs }
}

const fn output(name: &'static str, builtin: BuiltIn, ty: Type, needs: Availability) -> Variable {
    Variable { side: Side::Out, ..input(name, builtin, ty, needs) }
}

const fn only(stages: Stages) -> Availability {
    Availability::ALWAYS.only(stages)
}

const fn under(extensions: &'static [Extension], stages: Stages) -> Availability {
    Availability::under(extensions).only(stages)
}

const BOOL: Type = Type::BOOL;
const INT: Type = Type::I32;
const UINT: Type = Type::U32;
const FLOAT: Type = Type::F32;
const IVEC2: Type = Type::vector(Scalar::I32, 2);
const UVEC2: Type = Type::vector(Scalar::U32, 2);
const UVEC3: Type = Type::vector(Scalar::U32, 3);
const UVEC4: Type = Type::vector(Scalar::U32, 4);
const VEC2: Type = Type::vector(Scalar::F32, 2);
const VEC3: Type = Type::vector(Scalar::F32, 3);
const VEC4: Type = Type::vector(Scalar::F32, 4);
const MAT4X3: Type = Type::matrix(Scalar::F32, 4, 3);

const PLACING: Stages =
    Stages::VERTEX.or(Stages::TESSELLATION).or(Stages::GEOMETRY).or(Stages::MESH);
const OBJECT_STAGES: Stages = Stages::HIT.or(Stages::INTERSECTION);
const VERTEX: Availability = only(Stages::VERTEX);
const GEOMETRY: Availability = only(Stages::GEOMETRY);
const FRAGMENT: Availability = only(Stages::FRAGMENT);
const WORKGROUP: Availability = only(Stages::WORKGROUP);
const MESH: Availability = only(Stages::MESH);
const MESH_EXT: Availability = under(&[EXT_mesh_shader], Stages::MESH);
const MESH_NV: Availability = under(&[NV_mesh_shader], Stages::MESH);
const VIEWS_NV: Availability = MESH_NV.only(Stages::TASK.or(Stages::MESH));
const CONTROL: Availability = only(Stages::TESS_CONTROL);
const EVALUATION: Availability = only(Stages::TESS_EVALUATION);
const CLIP: Availability = Availability::since(130, NEVER).or_under(&[EXT_clip_cull_distance]);
const CULL: Availability =
    Availability::since(450, NEVER).or_under(&[ARB_cull_distance, EXT_clip_cull_distance]);
const DRAW: Availability = Availability::since(460, NEVER).only(Stages::VERTEX);
const DRAW_ARB: Availability = under(&[ARB_shader_draw_parameters], Stages::VERTEX);
const LAYERED: Availability =
    under(&[ARB_shader_viewport_layer_array], Stages::VERTEX.or(Stages::TESS_EVALUATION));
const SAMPLES: Availability = Availability::since(400, 320)
    .or_under(&[OES_sample_variables, ARB_sample_shading])
    .only(Stages::FRAGMENT);
const RATE: &[Extension] = &[EXT_fragment_shading_rate];
const DENSITY: Availability = under(&[EXT_fragment_invocation_density], Stages::FRAGMENT);
const BARYCENTRIC: Availability = under(&[EXT_fragment_shader_barycentric], Stages::FRAGMENT);
const SUBGROUP: Availability = Availability::under(&[KHR_shader_subgroup_basic]);
const BALLOT: Availability = Availability::under(&[KHR_shader_subgroup_ballot]);
const BALLOT_ARB: Availability = Availability::under(&[ARB_shader_ballot]);
const LAUNCH: Availability = under(&[EXT_ray_tracing], Stages::RAY);
const RAY: Availability = under(&[EXT_ray_tracing], OBJECT_STAGES.or(Stages::MISS));
const OBJECT: Availability = under(&[EXT_ray_tracing], OBJECT_STAGES);
const HIT: Availability = under(&[EXT_ray_tracing], Stages::HIT);
const LAUNCH_NV: Availability = under(&[NV_ray_tracing], Stages::RAY);
const RAY_NV: Availability = LAUNCH_NV.only(RAY.stages);
const OBJECT_NV: Availability = LAUNCH_NV.only(OBJECT_STAGES);
const HIT_NV: Availability = LAUNCH_NV.only(Stages::HIT);

/// `gl_MaxMeshViewCountNV`, which is the length of an array with an element for each view.
pub const MESH_VIEWS: u8 = 4;

/// The built-in variables. Rows with one name are adjacent, and members are in their block's order.
#[rustfmt::skip]
pub static VARIABLES: &[Variable] = {
    use BuiltIn::*;
    use Length::{Corners, Fixed, Implicit, Primitives};
    use Rate::{Patch, Primitive, Vertex};
    &[
        output("gl_Position", Position, VEC4, only(PLACING)).per(Vertex),
        output("gl_PointSize", PointSize, FLOAT, only(PLACING)).per(Vertex),
        output("gl_ClipDistance", ClipDistance, FLOAT, CLIP.only(PLACING)).array(Implicit).per(Vertex),
        input("gl_ClipDistance", ClipDistance, FLOAT, CLIP.only(Stages::FRAGMENT)).array(Implicit),
        output("gl_CullDistance", CullDistance, FLOAT, CULL.only(PLACING)).array(Implicit).per(Vertex),
        input("gl_CullDistance", CullDistance, FLOAT, CULL.only(Stages::FRAGMENT)).array(Implicit),

        input("gl_VertexIndex", VertexIndex, INT, VERTEX),
        input("gl_InstanceIndex", InstanceIndex, INT, VERTEX),
        input("gl_BaseVertex", BaseVertex, INT, DRAW),
        input("gl_BaseInstance", BaseInstance, INT, DRAW),
        input("gl_DrawID", DrawIndex, INT, DRAW.only(Stages::VERTEX.or(Stages::TASK).or(Stages::MESH))),
        input("gl_BaseVertexARB", BaseVertex, INT, DRAW_ARB),
        input("gl_BaseInstanceARB", BaseInstance, INT, DRAW_ARB),
        input("gl_DrawIDARB", DrawIndex, INT, DRAW_ARB.only(Stages::VERTEX.or(Stages::TASK).or(Stages::MESH))),
        input("gl_ViewIndex", ViewIndex, INT, under(&[EXT_multiview], Stages::GRAPHICS.or(Stages::MESH))),
        input("gl_DeviceIndex", DeviceIndex, INT, under(&[EXT_device_group], Stages::ALL)),

        input("gl_PatchVerticesIn", PatchVertices, INT, only(Stages::TESSELLATION)),
        input("gl_InvocationID", InvocationId, INT, only(Stages::TESS_CONTROL.or(Stages::GEOMETRY))),
        input("gl_TessCoord", TessCoord, VEC3, EVALUATION),
        output("gl_TessLevelOuter", TessLevelOuter, FLOAT, CONTROL).array(Fixed(4)).per(Patch),
        input("gl_TessLevelOuter", TessLevelOuter, FLOAT, EVALUATION).array(Fixed(4)).per(Patch),
        output("gl_TessLevelInner", TessLevelInner, FLOAT, CONTROL).array(Fixed(2)).per(Patch),
        input("gl_TessLevelInner", TessLevelInner, FLOAT, EVALUATION).array(Fixed(2)).per(Patch),

        input("gl_PrimitiveIDIn", PrimitiveId, INT, GEOMETRY),
        input("gl_PrimitiveID", PrimitiveId, INT, only(Stages::TESSELLATION.or(Stages::FRAGMENT).or(OBJECT_STAGES))),
        output("gl_PrimitiveID", PrimitiveId, INT, GEOMETRY),
        output("gl_PrimitiveID", PrimitiveId, INT, MESH).per(Primitive),
        input("gl_Layer", Layer, INT, FRAGMENT),
        output("gl_Layer", Layer, INT, GEOMETRY),
        output("gl_Layer", Layer, INT, LAYERED),
        output("gl_Layer", Layer, INT, MESH).per(Primitive),
        input("gl_ViewportIndex", ViewportIndex, INT, FRAGMENT),
        output("gl_ViewportIndex", ViewportIndex, INT, GEOMETRY),
        output("gl_ViewportIndex", ViewportIndex, INT, LAYERED),
        output("gl_ViewportIndex", ViewportIndex, INT, MESH).per(Primitive),
        output("gl_CullPrimitiveEXT", CullPrimitiveEXT, BOOL, MESH_EXT).per(Primitive),
        output("gl_PrimitiveShadingRateEXT", PrimitiveShadingRateKHR, INT, under(RATE, Stages::VERTEX.or(Stages::GEOMETRY))),
        output("gl_PrimitiveShadingRateEXT", PrimitiveShadingRateKHR, INT, under(RATE, Stages::MESH)).per(Primitive),
        output("gl_PrimitivePointIndicesEXT", PrimitivePointIndicesEXT, UINT, MESH_EXT).array(Primitives),
        output("gl_PrimitiveLineIndicesEXT", PrimitiveLineIndicesEXT, UVEC2, MESH_EXT).array(Primitives),
        output("gl_PrimitiveTriangleIndicesEXT", PrimitiveTriangleIndicesEXT, UVEC3, MESH_EXT).array(Primitives),
        output("gl_PositionPerViewNV", PositionPerViewNV, VEC4, MESH_NV).array(Fixed(MESH_VIEWS)).per(Vertex),
        output("gl_ViewportMask", ViewportMaskNV, INT, MESH_NV).array(Implicit).per(Primitive),
        output("gl_LayerPerViewNV", LayerPerViewNV, INT, MESH_NV).array(Fixed(MESH_VIEWS)).per(Primitive),
        output("gl_PrimitiveIndicesNV", PrimitiveIndicesNV, UINT, MESH_NV).array(Corners),
        output("gl_PrimitiveCountNV", PrimitiveCountNV, UINT, MESH_NV),
        output("gl_TaskCountNV", TaskCountNV, UINT, MESH_NV.only(Stages::TASK)),
        input("gl_MeshViewCountNV", MeshViewCountNV, UINT, VIEWS_NV),
        input("gl_MeshViewIndicesNV", MeshViewIndicesNV, UINT, VIEWS_NV).array(Fixed(MESH_VIEWS)),

        input("gl_FragCoord", FragCoord, VEC4, FRAGMENT),
        input("gl_FrontFacing", FrontFacing, BOOL, FRAGMENT),
        input("gl_PointCoord", PointCoord, VEC2, FRAGMENT),
        input("gl_HelperInvocation", HelperInvocation, BOOL, Availability::since(450, 310).only(Stages::FRAGMENT)),
        input("gl_SampleID", SampleId, INT, SAMPLES),
        input("gl_SamplePosition", SamplePosition, VEC2, SAMPLES),
        input("gl_SampleMaskIn", SampleMask, INT, SAMPLES).array(Implicit),
        output("gl_SampleMask", SampleMask, INT, SAMPLES).array(Implicit),
        output("gl_FragDepth", FragDepth, FLOAT, FRAGMENT),
        output("gl_FragStencilRefARB", FragStencilRefEXT, INT, under(&[ARB_shader_stencil_export], Stages::FRAGMENT)),
        input("gl_ShadingRateEXT", ShadingRateKHR, INT, under(RATE, Stages::FRAGMENT)),
        input("gl_FragSizeEXT", FragSizeEXT, IVEC2, DENSITY),
        input("gl_FragInvocationCountEXT", FragInvocationCountEXT, INT, DENSITY),
        input("gl_BaryCoordEXT", BaryCoordKHR, VEC3, BARYCENTRIC),
        input("gl_BaryCoordNoPerspEXT", BaryCoordNoPerspKHR, VEC3, BARYCENTRIC),

        input("gl_NumWorkGroups", NumWorkgroups, UVEC3, WORKGROUP),
        input("gl_WorkGroupID", WorkgroupId, UVEC3, WORKGROUP),
        input("gl_LocalInvocationID", LocalInvocationId, UVEC3, WORKGROUP),
        input("gl_GlobalInvocationID", GlobalInvocationId, UVEC3, WORKGROUP),
        input("gl_LocalInvocationIndex", LocalInvocationIndex, UINT, WORKGROUP),

        input("gl_NumSubgroups", NumSubgroups, UINT, SUBGROUP.only(Stages::WORKGROUP)),
        input("gl_SubgroupID", SubgroupId, UINT, SUBGROUP.only(Stages::WORKGROUP)),
        input("gl_SubgroupSize", SubgroupSize, UINT, SUBGROUP),
        input("gl_SubgroupInvocationID", SubgroupLocalInvocationId, UINT, SUBGROUP),
        input("gl_SubgroupEqMask", SubgroupEqMask, UVEC4, BALLOT),
        input("gl_SubgroupGeMask", SubgroupGeMask, UVEC4, BALLOT),
        input("gl_SubgroupGtMask", SubgroupGtMask, UVEC4, BALLOT),
        input("gl_SubgroupLeMask", SubgroupLeMask, UVEC4, BALLOT),
        input("gl_SubgroupLtMask", SubgroupLtMask, UVEC4, BALLOT),
        input("gl_SubGroupSizeARB", SubgroupSize, UINT, BALLOT_ARB),
        input("gl_SubGroupInvocationARB", SubgroupLocalInvocationId, UINT, BALLOT_ARB),
        input("gl_SubGroupEqMaskARB", SubgroupEqMask, UVEC4, BALLOT_ARB).seen(View::Mask64),
        input("gl_SubGroupGeMaskARB", SubgroupGeMask, UVEC4, BALLOT_ARB).seen(View::Mask64),
        input("gl_SubGroupGtMaskARB", SubgroupGtMask, UVEC4, BALLOT_ARB).seen(View::Mask64),
        input("gl_SubGroupLeMaskARB", SubgroupLeMask, UVEC4, BALLOT_ARB).seen(View::Mask64),
        input("gl_SubGroupLtMaskARB", SubgroupLtMask, UVEC4, BALLOT_ARB).seen(View::Mask64),

        input("gl_LaunchIDEXT", LaunchIdKHR, UVEC3, LAUNCH),
        input("gl_LaunchSizeEXT", LaunchSizeKHR, UVEC3, LAUNCH),
        input("gl_WorldRayOriginEXT", WorldRayOriginKHR, VEC3, RAY),
        input("gl_WorldRayDirectionEXT", WorldRayDirectionKHR, VEC3, RAY),
        input("gl_RayTminEXT", RayTminKHR, FLOAT, RAY),
        input("gl_RayTmaxEXT", RayTmaxKHR, FLOAT, RAY),
        input("gl_IncomingRayFlagsEXT", IncomingRayFlagsKHR, UINT, RAY),
        input("gl_CullMaskEXT", CullMaskKHR, UINT, under(&[EXT_ray_cull_mask], RAY.stages)),
        input("gl_InstanceID", InstanceId, INT, under(&[EXT_ray_tracing, NV_ray_tracing], OBJECT_STAGES)),
        input("gl_InstanceCustomIndexEXT", InstanceCustomIndexKHR, INT, OBJECT),
        input("gl_GeometryIndexEXT", RayGeometryIndexKHR, INT, OBJECT),
        input("gl_ObjectRayOriginEXT", ObjectRayOriginKHR, VEC3, OBJECT),
        input("gl_ObjectRayDirectionEXT", ObjectRayDirectionKHR, VEC3, OBJECT),
        input("gl_ObjectToWorldEXT", ObjectToWorldKHR, MAT4X3, OBJECT),
        input("gl_WorldToObjectEXT", WorldToObjectKHR, MAT4X3, OBJECT),
        input("gl_ObjectToWorld3x4EXT", ObjectToWorldKHR, MAT4X3, OBJECT).seen(View::Transposed),
        input("gl_WorldToObject3x4EXT", WorldToObjectKHR, MAT4X3, OBJECT).seen(View::Transposed),
        input("gl_HitTEXT", RayTmaxKHR, FLOAT, HIT),
        input("gl_HitKindEXT", HitKindKHR, UINT, HIT),
        input("gl_HitTriangleVertexPositionsEXT", HitTriangleVertexPositionsKHR, VEC3, under(&[EXT_ray_tracing_position_fetch], Stages::HIT)).array(Fixed(3)),
        input("gl_CurrentRayTimeNV", CurrentRayTimeNV, FLOAT, under(&[NV_ray_tracing_motion_blur], RAY.stages)),
        input("gl_LaunchIDNV", LaunchIdKHR, UVEC3, LAUNCH_NV),
        input("gl_LaunchSizeNV", LaunchSizeKHR, UVEC3, LAUNCH_NV),
        input("gl_WorldRayOriginNV", WorldRayOriginKHR, VEC3, RAY_NV),
        input("gl_WorldRayDirectionNV", WorldRayDirectionKHR, VEC3, RAY_NV),
        input("gl_RayTminNV", RayTminKHR, FLOAT, RAY_NV),
        input("gl_RayTmaxNV", RayTmaxKHR, FLOAT, RAY_NV),
        input("gl_IncomingRayFlagsNV", IncomingRayFlagsKHR, UINT, RAY_NV),
        input("gl_InstanceCustomIndexNV", InstanceCustomIndexKHR, INT, OBJECT_NV),
        input("gl_ObjectRayOriginNV", ObjectRayOriginKHR, VEC3, OBJECT_NV),
        input("gl_ObjectRayDirectionNV", ObjectRayDirectionKHR, VEC3, OBJECT_NV),
        input("gl_ObjectToWorldNV", ObjectToWorldKHR, MAT4X3, OBJECT_NV),
        input("gl_WorldToObjectNV", WorldToObjectKHR, MAT4X3, OBJECT_NV),
        input("gl_HitTNV", RayTmaxKHR, FLOAT, HIT_NV),
        input("gl_HitKindNV", HitKindKHR, UINT, HIT_NV),
    ]
};

/// A built-in constant: a `bool`, an `int`, a `uint` or an `ivec3`.
#[derive(Clone, Copy, Debug)]
pub struct NamedConstant {
    /// Its name.
    pub name: &'static str,
    /// Its component type.
    pub scalar: Scalar,
    /// Its components.
    pub components: &'static [i32],
}

macro_rules! constant_table {
    ($($scalar:ident: $($name:ident $($value:literal)+),*;)*) => {
        &[$($(NamedConstant {
            name: concat!("gl_", stringify!($name)),
            scalar: Scalar::$scalar,
            components: &[$($value),+],
        },)*)*]
    };
}

/// The built-in constants. The limits have glslc's default values; a device has its own.
pub static CONSTANTS: &[NamedConstant] = constant_table! {
    I32: ScopeDevice 1, ScopeWorkgroup 2, ScopeSubgroup 3, ScopeInvocation 4, ScopeQueueFamily 5,
        ScopeShaderCallEXT 6, SemanticsRelaxed 0, SemanticsAcquire 2, SemanticsRelease 4,
        SemanticsAcquireRelease 8, SemanticsMakeAvailable 0x2000, SemanticsMakeVisible 0x4000,
        SemanticsVolatile 0x8000, StorageSemanticsNone 0, StorageSemanticsBuffer 0x40,
        StorageSemanticsShared 0x100, StorageSemanticsImage 0x800, StorageSemanticsOutput 0x1000;
    I32: MatrixUseA 0, MatrixUseB 1, MatrixUseAccumulator 2,
        MatrixOperandsSaturatingAccumulation 0x10, CooperativeMatrixLayoutRowMajor 0,
        CooperativeMatrixLayoutColumnMajor 1;
    I32: CooperativeMatrixReduceRowNV 1, CooperativeMatrixReduceColumnNV 2,
        CooperativeMatrixReduceRowAndColumnNV 3, CooperativeMatrixReduce2x2NV 4,
        CooperativeMatrixClampModeUndefinedNV 0, CooperativeMatrixClampModeConstantNV 1,
        CooperativeMatrixClampModeClampToEdgeNV 2, CooperativeMatrixClampModeRepeatNV 3,
        CooperativeMatrixClampModeMirrorRepeatNV 4;
    U32: TensorOperandsNonTemporalARM 1, TensorOperandsOutOfBoundsValueARM 2;
    I32: ShadingRateFlag2VerticalPixelsEXT 1, ShadingRateFlag4VerticalPixelsEXT 2,
        ShadingRateFlag2HorizontalPixelsEXT 4, ShadingRateFlag4HorizontalPixelsEXT 8;
    U32: RayFlagsNoneEXT 0, RayFlagsOpaqueEXT 1, RayFlagsNoOpaqueEXT 2,
        RayFlagsTerminateOnFirstHitEXT 4, RayFlagsSkipClosestHitShaderEXT 8,
        RayFlagsCullBackFacingTrianglesEXT 16, RayFlagsCullFrontFacingTrianglesEXT 32,
        RayFlagsCullOpaqueEXT 64, RayFlagsCullNoOpaqueEXT 128, RayFlagsSkipTrianglesEXT 256,
        RayFlagsSkipAABBEXT 512, HitKindFrontFacingTriangleEXT 254,
        HitKindBackFacingTriangleEXT 255, RayQueryCandidateIntersectionEXT 0,
        RayQueryCommittedIntersectionEXT 1, RayQueryCommittedIntersectionNoneEXT 0,
        RayQueryCommittedIntersectionTriangleEXT 1, RayQueryCommittedIntersectionGeneratedEXT 2,
        RayQueryCandidateIntersectionTriangleEXT 0, RayQueryCandidateIntersectionAABBEXT 1;
    U32: RayFlagsNoneNV 0, RayFlagsOpaqueNV 1, RayFlagsNoOpaqueNV 2, RayFlagsTerminateOnFirstHitNV 4,
        RayFlagsSkipClosestHitShaderNV 8, RayFlagsCullBackFacingTrianglesNV 16,
        RayFlagsCullFrontFacingTrianglesNV 32, RayFlagsCullOpaqueNV 64, RayFlagsCullNoOpaqueNV 128,
        RayFlagsForceOpacityMicromap2StateEXT 1024;
    Bool: EnableOpacityMicromapEXT 0;
    I32: MaxMeshWorkGroupSizeNV 32 1 1, MaxTaskWorkGroupSizeNV 32 1 1, MaxMeshOutputVerticesNV 256,
        MaxMeshOutputPrimitivesNV 512, MaxMeshViewCountNV 4;
    I32: MaxComputeWorkGroupCount 65535 65535 65535, MaxComputeWorkGroupSize 1024 1024 64,
        MaxMeshWorkGroupSizeEXT 128 128 128, MaxTaskWorkGroupSizeEXT 128 128 128;
    I32:
        MaxVertexAttribs 16, MaxVertexUniformComponents 4096, MaxVaryingFloats 60,
        MaxVertexTextureImageUnits 16, MaxCombinedTextureImageUnits 80, MaxTextureImageUnits 16,
        MaxFragmentUniformComponents 1024, MaxDrawBuffers 8, MaxVertexUniformVectors 256,
        MaxVaryingVectors 15, MaxFragmentUniformVectors 256, MaxVertexOutputVectors 16,
        MaxFragmentInputVectors 15, MinProgramTexelOffset -8, MaxProgramTexelOffset 7,
        MaxClipDistances 8, MaxComputeUniformComponents 512, MaxComputeTextureImageUnits 16,
        MaxComputeImageUniforms 8, MaxVaryingComponents 60, MaxVertexOutputComponents 64,
        MaxGeometryInputComponents 64, MaxGeometryOutputComponents 128,
        MaxFragmentInputComponents 128, MaxImageUnits 8, MaxCombinedImageUnitsAndFragmentOutputs 8,
        MaxCombinedShaderOutputResources 8, MaxImageSamples 0, MaxVertexImageUniforms 0,
        MaxTessControlImageUniforms 0, MaxTessEvaluationImageUniforms 0, MaxGeometryImageUniforms 0,
        MaxFragmentImageUniforms 8, MaxCombinedImageUniforms 8, MaxGeometryTextureImageUnits 16,
        MaxGeometryOutputVertices 256, MaxGeometryTotalOutputComponents 1024,
        MaxGeometryUniformComponents 512, MaxGeometryVaryingComponents 60,
        MaxTessControlInputComponents 128, MaxTessControlOutputComponents 128,
        MaxTessControlTextureImageUnits 16, MaxTessControlUniformComponents 1024,
        MaxTessControlTotalOutputComponents 4096, MaxTessEvaluationInputComponents 128,
        MaxTessEvaluationOutputComponents 128, MaxTessEvaluationTextureImageUnits 16,
        MaxTessEvaluationUniformComponents 1024, MaxTessPatchComponents 120, MaxPatchVertices 32,
        MaxTessGenLevel 64, MaxViewports 16, MaxTransformFeedbackBuffers 4,
        MaxTransformFeedbackInterleavedComponents 64, MaxCullDistances 8,
        MaxCombinedClipAndCullDistances 8, MaxSamples 4, MaxMeshOutputVerticesEXT 256,
        MaxMeshOutputPrimitivesEXT 256, MaxMeshViewCountEXT 4, MaxDualSourceDrawBuffersEXT 1;
};
