//! The SPIR-V capabilities that instructions, images and built-in variables need, and the
//! extensions that those capabilities need in turn.
//!
//! A SPIR-V version is the word of a module's header, such as `0x0001_0300` for 1.3.

use spirv::{
    BuiltIn, Capability, Dim, ExecutionMode, ExecutionModel, GroupOperation, ImageFormat,
    ImageOperands,
};

use super::{Intrinsic, Operands, addressing, memory_operand_count};
use crate::{Function, Image, Scalar, Type, TypeData, Types, Value};

/// The version word of SPIR-V `1.minor`.
pub const fn version(minor: u32) -> u32 {
    0x0001_0000 | minor << 8
}

/// A capability that is newer than the `spirv` crate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Newer {
    /// Its number in SPIR-V.
    pub number: u32,
    /// Its name there.
    pub name: &'static str,
    /// The SPIR-V extension that provides it.
    pub extension: &'static str,
}

macro_rules! newer_table {
    ($($constant:ident $number:literal $name:literal $extension:literal;)*) => {
        impl Newer {
            $(#[doc = concat!("`", $name, "`.")]
            pub const $constant: Self = Self { number: $number, name: $name, extension: $extension };)*

            /// The one with this number.
            pub fn from_number(number: u32) -> Option<Self> {
                [$(Self::$constant),*].into_iter().find(|newer| newer.number == number)
            }
        }
    };
}

newer_table! {
    FLOAT6 4228 "Float6EXT" "SPV_EXT_ocp_microscaling_types";
    FLOAT4 4229 "Float4EXT" "SPV_EXT_ocp_microscaling_types";
    SCALE 4230 "Float8UnsignedE8M0EXT" "SPV_EXT_ocp_microscaling_types";
    SCALED_INT8 4231 "MXInt8EXT" "SPV_EXT_ocp_microscaling_types";
    BITCAST_EXTRACT 4232 "BitcastExtractEXT" "SPV_EXT_ocp_microscaling_types";
    DECODE_VECTOR 5447 "CooperativeMatrixDecodeVectorNV" "SPV_NV_cooperative_matrix_decode_vector";
    MICROMAP_MODE 6032 "RayTracingOpacityMicromapExecutionModeKHR" "SPV_KHR_opacity_micromap";
}

/// The number of the capability that declaring a compact float needs, and that of its encoding.
pub fn of_compact(scalar: Scalar) -> Option<[u32; 2]> {
    Some(match scalar {
        Scalar::BF16 => [Capability::BFloat16TypeKHR as u32, 0],
        Scalar::E4M3 => [Capability::Float8EXT as u32, 4214],
        Scalar::E5M2 => [Capability::Float8EXT as u32, 4215],
        Scalar::E2M3 => [Newer::FLOAT6.number, 4223],
        Scalar::E3M2 => [Newer::FLOAT6.number, 4224],
        Scalar::E2M1 => [Newer::FLOAT4.number, 4225],
        Scalar::UE8M0 => [Newer::SCALE.number, 4226],
        Scalar::MXInt8 => [Newer::SCALED_INT8.number, 4227],
        _ => return None,
    })
}

impl Intrinsic {
    /// Calls `add` with the number of each capability that the instruction `inst`, which is this
    /// intrinsic, needs.
    #[inline]
    pub fn capabilities(
        self,
        types: &Types,
        function: &Function,
        inst: Value,
        mut add_number: impl FnMut(u32),
    ) {
        use Intrinsic::*;
        let row = self.row();
        row.capability.into_iter().for_each(|capability| add_number(capability as u32));
        let mut add = |capability: Capability| add_number(capability as u32);
        let args = function.args(inst);
        let word = |index: usize| args.get(index).and_then(|&arg| function.literal(arg));
        let first = args.first().map_or(Type::VOID, |&arg| function[arg].ty);
        match (self, row.operands) {
            (_, Operands::Image(position)) => {
                let mask =
                    ImageOperands::from_bits_retain(word(position.into()).unwrap_or(0) as u32);
                of_image_access(self, types.get(first), mask, add);
            }
            (_, Operands::Reduction) => add(match word(1) {
                Some(operation) if operation == GroupOperation::ClusteredReduce as u64 => {
                    Capability::GroupNonUniformClustered
                }
                Some(operation) if operation >= GroupOperation::PartitionedReduceEXT as u64 => {
                    Capability::GroupNonUniformPartitionedEXT
                }
                _ => Capability::GroupNonUniformArithmetic,
            }),
            (SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat, _) => {
                add(match (first.component().map(Scalar::bits), first.rows()) {
                    (_, 1) => Capability::DotProductInput4x8BitPacked,
                    (Some(8), 4) => Capability::DotProductInput4x8Bit,
                    _ => Capability::DotProductInputAll,
                });
            }
            (Dot, _) if first.component() == Some(Scalar::BF16) => {
                add(Capability::BFloat16DotProductKHR);
            }
            (BitcastExtractEXT, _) => add_number(Newer::BITCAST_EXTRACT.number),
            (_, Operands::Addressing(position)) => {
                let memory = word(position.into()).unwrap_or(0) as u32;
                let mask = word(usize::from(position) + memory_operand_count(memory)).unwrap_or(0);
                if mask as u32 & addressing::DECODE != 0 {
                    add(Capability::CooperativeMatrixBlockLoadsNV);
                }
                if mask as u32 & addressing::DECODE_VECTOR != 0 {
                    add_number(Newer::DECODE_VECTOR.number);
                }
            }
            (
                HitObjectRecordMissMotionEXT
                | HitObjectTraceRayMotionEXT
                | HitObjectTraceMotionReorderExecuteEXT
                | HitObjectGetCurrentTimeEXT,
                _,
            ) => add(Capability::RayTracingMotionBlurNV),
            _ if (AtomicStore as u16..=AtomicFMaxEXT as u16).contains(&(self as u16)) => {
                let target = types.pointee(first).and_then(Type::component);
                target.and_then(|scalar| of_atomic(self, scalar)).into_iter().for_each(add);
            }
            _ => {}
        }
    }
}

fn of_image_access(
    intrinsic: Intrinsic,
    image: TypeData,
    mask: ImageOperands,
    mut add: impl FnMut(Capability),
) {
    if mask
        .intersects(ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS)
    {
        add(Capability::ImageGatherExtended);
    }
    if mask.contains(ImageOperands::MIN_LOD) {
        add(Capability::MinLod);
    }
    if let TypeData::Image(image) = image
        && image.format == ImageFormat::Unknown
        && image.dim != Dim::DimSubpassData
    {
        match intrinsic {
            Intrinsic::ImageWrite => add(Capability::StorageImageWriteWithoutFormat),
            Intrinsic::ImageRead | Intrinsic::ImageSparseRead => {
                add(Capability::StorageImageReadWithoutFormat);
            }
            _ => {}
        }
    }
}

fn of_atomic(intrinsic: Intrinsic, target: Scalar) -> Option<Capability> {
    use Intrinsic::{AtomicFAddEXT, AtomicFMaxEXT, AtomicFMinEXT};
    Some(match (intrinsic, target) {
        (_, Scalar::I64 | Scalar::U64) => Capability::Int64Atomics,
        (AtomicFAddEXT, Scalar::F16) => Capability::AtomicFloat16AddEXT,
        (AtomicFAddEXT, Scalar::F32) => Capability::AtomicFloat32AddEXT,
        (AtomicFAddEXT, Scalar::F64) => Capability::AtomicFloat64AddEXT,
        (AtomicFMinEXT | AtomicFMaxEXT, Scalar::F16) => Capability::AtomicFloat16MinMaxEXT,
        (AtomicFMinEXT | AtomicFMaxEXT, Scalar::F32) => Capability::AtomicFloat32MinMaxEXT,
        (AtomicFMinEXT | AtomicFMaxEXT, Scalar::F64) => Capability::AtomicFloat64MinMaxEXT,
        _ => return None,
    })
}

/// The capabilities that declaring an image type needs.
pub fn of_image(image: Image) -> impl Iterator<Item = Capability> {
    use Capability::*;
    let pick = |sampled, storage| Some(if image.storage { storage } else { sampled });
    let shape = match image.dim {
        Dim::Dim1D => pick(Sampled1D, Image1D),
        Dim::DimBuffer => pick(SampledBuffer, ImageBuffer),
        Dim::DimRect => pick(SampledRect, ImageRect),
        Dim::DimCube if image.arrayed => pick(SampledCubeArray, ImageCubeArray),
        Dim::DimSubpassData => Some(InputAttachment),
        Dim::DimTileImageDataEXT => Some(TileImageColorReadAccessEXT),
        _ => None,
    };
    let multisampled = image.storage && image.multisampled && image.dim != Dim::DimSubpassData;
    [
        shape,
        multisampled.then_some(StorageImageMultisample),
        (multisampled && image.arrayed).then_some(ImageMSArray),
        is_extended_format(image.format).then_some(StorageImageExtendedFormats),
        (image.texel.bits() == 64).then_some(Int64ImageEXT),
    ]
    .into_iter()
    .flatten()
}

/// Whether storage images of this format need the capability `StorageImageExtendedFormats`.
#[rustfmt::skip]
fn is_extended_format(format: ImageFormat) -> bool {
    use spirv::ImageFormat::*;
    matches!(
        format,
        Rg32f | Rg16f | R11fG11fB10f | R16f | Rgba16 | Rgb10A2 | Rg16 | Rg8 | R16 | R8
            | Rgba16Snorm | Rg16Snorm | Rg8Snorm | R16Snorm | R8Snorm
            | Rg32i | Rg16i | Rg8i | R16i | R8i
            | Rgb10a2ui | Rg32ui | Rg16ui | Rg8ui | R16ui | R8ui
    )
}

/// The capability that using `builtin` in `stage` needs, beyond the stage's own.
pub fn of_builtin(builtin: BuiltIn, stage: ExecutionModel, spirv: u32) -> Option<Capability> {
    use BuiltIn::*;
    use ExecutionModel::{Fragment, Geometry, TessellationControl, TessellationEvaluation, Vertex};
    Some(match (builtin, stage) {
        (PointSize, Geometry) => Capability::GeometryPointSize,
        (PointSize, TessellationControl | TessellationEvaluation) => {
            Capability::TessellationPointSize
        }
        (ClipDistance, _) => Capability::ClipDistance,
        (CullDistance, _) => Capability::CullDistance,
        (Layer, Vertex | TessellationEvaluation) if spirv >= version(5) => Capability::ShaderLayer,
        (ViewportIndex, Vertex | TessellationEvaluation) if spirv >= version(5) => {
            Capability::ShaderViewportIndex
        }
        (Layer | ViewportIndex, Vertex | TessellationEvaluation) => {
            Capability::ShaderViewportIndexLayerEXT
        }
        (Layer | PrimitiveId, Fragment) => Capability::Geometry,
        (ViewportIndex, Geometry | Fragment) => Capability::MultiViewport,
        (SampleId | SamplePosition, _) => Capability::SampleRateShading,
        (BaseVertex | BaseInstance | DrawIndex, _) => Capability::DrawParameters,
        (SubgroupSize | SubgroupLocalInvocationId, _) if spirv < version(3) => {
            Capability::SubgroupBallotKHR
        }
        (SubgroupSize | SubgroupLocalInvocationId | NumSubgroups | SubgroupId, _) => {
            Capability::GroupNonUniform
        }
        (SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask, _) => {
            if spirv < version(3) {
                Capability::SubgroupBallotKHR
            } else {
                Capability::GroupNonUniformBallot
            }
        }
        (DeviceIndex, _) => Capability::DeviceGroup,
        (ViewIndex, _) => Capability::MultiView,
        (PrimitiveShadingRateKHR | ShadingRateKHR, _) => Capability::FragmentShadingRateKHR,
        (FragStencilRefEXT, _) => Capability::StencilExportEXT,
        (BaryCoordKHR | BaryCoordNoPerspKHR, _) => Capability::FragmentBarycentricKHR,
        (FragSizeEXT | FragInvocationCountEXT, _) => Capability::FragmentDensityEXT,
        (HitTriangleVertexPositionsKHR, _) => Capability::RayTracingPositionFetchKHR,
        (CullMaskKHR, _) => Capability::RayCullMaskKHR,
        (CurrentRayTimeNV, _) => Capability::RayTracingMotionBlurNV,
        (ResourceHeapEXT | SamplerHeapEXT, _) => Capability::DescriptorHeapEXT,
        _ => return None,
    })
}

/// The capability that an execution mode needs, beyond its stage's own.
pub fn of_mode(mode: ExecutionMode) -> Option<Capability> {
    use ExecutionMode::*;
    Some(match mode {
        Xfb => Capability::TransformFeedback,
        NonCoherentColorAttachmentReadEXT => Capability::TileImageColorReadAccessEXT,
        NonCoherentDepthAttachmentReadEXT => Capability::TileImageDepthReadAccessEXT,
        NonCoherentStencilAttachmentReadEXT => Capability::TileImageStencilReadAccessEXT,
        PostDepthCoverage => Capability::SampleMaskPostDepthCoverage,
        StencilRefReplacingEXT => Capability::StencilExportEXT,
        QuadDerivativesKHR | RequireFullQuadsKHR => Capability::QuadControlKHR,
        DerivativeGroupQuadsKHR => Capability::ComputeDerivativeGroupQuadsKHR,
        DerivativeGroupLinearKHR => Capability::ComputeDerivativeGroupLinearKHR,
        PixelInterlockOrderedEXT | PixelInterlockUnorderedEXT => {
            Capability::FragmentShaderPixelInterlockEXT
        }
        SampleInterlockOrderedEXT | SampleInterlockUnorderedEXT => {
            Capability::FragmentShaderSampleInterlockEXT
        }
        ShadingRateInterlockOrderedEXT | ShadingRateInterlockUnorderedEXT => {
            Capability::FragmentShaderShadingRateInterlockEXT
        }
        _ => return None,
    })
}

/// The SPIR-V extension that the capability with this number needs in a module of version `spirv`,
/// unless the module `has` one that provides it.
pub fn missing_extension(
    number: u32,
    spirv: u32,
    has: impl Fn(&str) -> bool,
) -> Option<&'static str> {
    let needed = match Capability::from_u32(number) {
        Some(known) => extension(known, spirv)?,
        None => Newer::from_number(number)?.extension,
    };
    // These have been published under two names.
    let other = match needed {
        "SPV_KHR_physical_storage_buffer" => "SPV_EXT_physical_storage_buffer",
        "SPV_KHR_compute_shader_derivatives" => "SPV_NV_compute_shader_derivatives",
        "SPV_EXT_split_barrier" => "SPV_INTEL_split_barrier",
        "SPV_EXT_opacity_micromap" => "SPV_KHR_opacity_micromap",
        _ => needed,
    };
    (!has(needed) && !has(other)).then_some(needed)
}

/// The SPIR-V extension that provides `capability` in a module of version `spirv`, if it needs one.
fn extension(capability: Capability, spirv: u32) -> Option<&'static str> {
    use Capability::*;
    const NEVER: u32 = 0xFF;
    let (name, core_since) = match capability {
        DrawParameters => ("SPV_KHR_shader_draw_parameters", 3),
        StorageBuffer16BitAccess
        | UniformAndStorageBuffer16BitAccess
        | StoragePushConstant16
        | StorageInputOutput16 => ("SPV_KHR_16bit_storage", 3),
        DeviceGroup => ("SPV_KHR_device_group", 3),
        MultiView => ("SPV_KHR_multiview", 3),
        VariablePointersStorageBuffer | VariablePointers => ("SPV_KHR_variable_pointers", 3),
        DenormPreserve
        | DenormFlushToZero
        | SignedZeroInfNanPreserve
        | RoundingModeRTE
        | RoundingModeRTZ => ("SPV_KHR_float_controls", 4),
        StorageBuffer8BitAccess | UniformAndStorageBuffer8BitAccess | StoragePushConstant8 => {
            ("SPV_KHR_8bit_storage", 5)
        }
        _ if (ShaderNonUniform as u32..=StorageTexelBufferArrayNonUniformIndexing as u32)
            .contains(&(capability as u32)) =>
        {
            ("SPV_EXT_descriptor_indexing", 5)
        }
        VulkanMemoryModel | VulkanMemoryModelDeviceScope => ("SPV_KHR_vulkan_memory_model", 5),
        PhysicalStorageBufferAddresses => ("SPV_KHR_physical_storage_buffer", 5),
        DemoteToHelperInvocation => ("SPV_EXT_demote_to_helper_invocation", 6),
        DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked => {
            ("SPV_KHR_integer_dot_product", 6)
        }
        SubgroupBallotKHR => ("SPV_KHR_shader_ballot", NEVER),
        SubgroupVoteKHR => ("SPV_KHR_subgroup_vote", NEVER),
        GroupNonUniformRotateKHR => ("SPV_KHR_subgroup_rotate", NEVER),
        QuadControlKHR => ("SPV_KHR_quad_control", NEVER),
        FragmentShadingRateKHR => ("SPV_KHR_fragment_shading_rate", NEVER),
        WorkgroupMemoryExplicitLayoutKHR
        | WorkgroupMemoryExplicitLayout8BitAccessKHR
        | WorkgroupMemoryExplicitLayout16BitAccessKHR => {
            ("SPV_KHR_workgroup_memory_explicit_layout", NEVER)
        }
        SampleMaskPostDepthCoverage => ("SPV_KHR_post_depth_coverage", NEVER),
        RayQueryKHR => ("SPV_KHR_ray_query", NEVER),
        RayTracingKHR => ("SPV_KHR_ray_tracing", NEVER),
        RayCullMaskKHR => ("SPV_KHR_ray_cull_mask", NEVER),
        RayTracingPositionFetchKHR | RayQueryPositionFetchKHR => {
            ("SPV_KHR_ray_tracing_position_fetch", NEVER)
        }
        StencilExportEXT => ("SPV_EXT_shader_stencil_export", NEVER),
        Int64ImageEXT => ("SPV_EXT_shader_image_int64", NEVER),
        ShaderClockKHR => ("SPV_KHR_shader_clock", NEVER),
        ShaderViewportIndexLayerEXT => ("SPV_EXT_shader_viewport_index_layer", NEVER),
        MeshShadingEXT => ("SPV_EXT_mesh_shader", NEVER),
        FragmentBarycentricKHR => ("SPV_KHR_fragment_shader_barycentric", NEVER),
        FragmentDensityEXT => ("SPV_EXT_fragment_invocation_density", NEVER),
        ComputeDerivativeGroupQuadsKHR | ComputeDerivativeGroupLinearKHR => {
            ("SPV_KHR_compute_shader_derivatives", NEVER)
        }
        FragmentShaderPixelInterlockEXT
        | FragmentShaderSampleInterlockEXT
        | FragmentShaderShadingRateInterlockEXT => ("SPV_EXT_fragment_shader_interlock", NEVER),
        AtomicFloat32AddEXT | AtomicFloat64AddEXT => ("SPV_EXT_shader_atomic_float_add", NEVER),
        AtomicFloat16AddEXT => ("SPV_EXT_shader_atomic_float16_add", NEVER),
        AtomicFloat16MinMaxEXT | AtomicFloat32MinMaxEXT | AtomicFloat64MinMaxEXT => {
            ("SPV_EXT_shader_atomic_float_min_max", NEVER)
        }
        ExpectAssumeKHR => ("SPV_KHR_expect_assume", NEVER),
        FMAKHR => ("SPV_KHR_fma", NEVER),
        ReplicatedCompositesEXT => ("SPV_EXT_replicated_composites", NEVER),
        TileImageColorReadAccessEXT
        | TileImageDepthReadAccessEXT
        | TileImageStencilReadAccessEXT => ("SPV_EXT_shader_tile_image", NEVER),
        ShaderInvocationReorderEXT => ("SPV_EXT_shader_invocation_reorder", NEVER),
        CooperativeMatrixKHR => ("SPV_KHR_cooperative_matrix", NEVER),
        CooperativeMatrixReductionsNV
        | CooperativeMatrixConversionsNV
        | CooperativeMatrixPerElementOperationsNV
        | CooperativeMatrixTensorAddressingNV
        | CooperativeMatrixBlockLoadsNV => ("SPV_NV_cooperative_matrix2", NEVER),
        TensorAddressingNV => ("SPV_NV_tensor_addressing", NEVER),
        TensorsARM
        | StorageTensorArrayDynamicIndexingARM
        | StorageTensorArrayNonUniformIndexingARM => ("SPV_ARM_tensors", NEVER),
        BFloat16TypeKHR | BFloat16DotProductKHR | BFloat16CooperativeMatrixKHR => {
            ("SPV_KHR_bfloat16", NEVER)
        }
        Float8EXT | Float8CooperativeMatrixEXT => ("SPV_EXT_float8", NEVER),
        UntypedPointersKHR => ("SPV_KHR_untyped_pointers", NEVER),
        DescriptorHeapEXT => ("SPV_EXT_descriptor_heap", NEVER),
        MeshShadingNV => ("SPV_NV_mesh_shader", NEVER),
        RayTracingNV => ("SPV_NV_ray_tracing", NEVER),
        RayTracingMotionBlurNV => ("SPV_NV_ray_tracing_motion_blur", NEVER),
        RayTracingOpacityMicromapEXT => ("SPV_EXT_opacity_micromap", NEVER),
        SplitBarrierINTEL => ("SPV_EXT_split_barrier", NEVER),
        _ => return None,
    };
    (spirv < version(core_since)).then_some(name)
}
