//! The features of a device: which it has, which are enabled, and what SPIR-V they allow.

use std::ffi::CStr;
use std::ptr::null_mut;

use ash::vk;
use raddle_ir::spirv::Capability;

/// Declares [`Features`], with a field for the structure of each extension that shaders may need.
macro_rules! features {
    ($($field:ident: $structure:ident of $vendor:ident::$extension:ident;)*) => {
        /// The features of each version of Vulkan, and those of some extensions.
        #[derive(Default)]
        pub(super) struct Features {
            pub(super) v10: vk::PhysicalDeviceFeatures,
            pub(super) v11: vk::PhysicalDeviceVulkan11Features<'static>,
            pub(super) v12: vk::PhysicalDeviceVulkan12Features<'static>,
            pub(super) v13: vk::PhysicalDeviceVulkan13Features<'static>,
            $($field: vk::$structure<'static>,)*
        }

        impl Features {
            /// The extensions that have a structure here.
            pub(super) const EXTENSIONS: &[&CStr] = &[$(ash::$vendor::$extension::NAME),*];

            /// Links the structures that a device with this version and these extensions knows.
            pub(super) fn chain(
                &mut self,
                has_1_3: bool,
                extensions: &[&CStr],
            ) -> vk::PhysicalDeviceFeatures2<'_> {
                self.v11.p_next = null_mut();
                self.v12.p_next = null_mut();
                self.v13.p_next = null_mut();
                let mut all = vk::PhysicalDeviceFeatures2::default()
                    .features(self.v10)
                    .push_next(&mut self.v11)
                    .push_next(&mut self.v12);
                if has_1_3 {
                    all = all.push_next(&mut self.v13);
                }
                $(if extensions.contains(&ash::$vendor::$extension::NAME) {
                    self.$field.p_next = null_mut();
                    all = all.push_next(&mut self.$field);
                })*
                all
            }
        }
    };
}

features! {
    robustness: PhysicalDeviceRobustness2FeaturesEXT of ext::robustness2;
    atomic_float: PhysicalDeviceShaderAtomicFloatFeaturesEXT of ext::shader_atomic_float;
    atomic_float2: PhysicalDeviceShaderAtomicFloat2FeaturesEXT of ext::shader_atomic_float2;
    clock: PhysicalDeviceShaderClockFeaturesKHR of khr::shader_clock;
    expect: PhysicalDeviceShaderExpectAssumeFeaturesKHR of khr::shader_expect_assume;
    float_controls: PhysicalDeviceShaderFloatControls2FeaturesKHR of khr::shader_float_controls2;
    rotate: PhysicalDeviceShaderSubgroupRotateFeaturesKHR of khr::shader_subgroup_rotate;
    reconvergence: PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR
        of khr::shader_maximal_reconvergence;
    uniform_flow: PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR
        of khr::shader_subgroup_uniform_control_flow;
    shared_layout: PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR
        of khr::workgroup_memory_explicit_layout;
}

/// The extensions for shaders that have no features, with the capabilities that they allow. Google's
/// allow the decorations that HLSL compilers write for reflection.
pub(super) const PLAIN_EXTENSIONS: &[(&CStr, &[Capability])] = &[
    (ash::ext::shader_subgroup_ballot::NAME, &[Capability::SubgroupBallotKHR]),
    (ash::ext::shader_subgroup_vote::NAME, &[Capability::SubgroupVoteKHR]),
    (ash::google::decorate_string::NAME, &[]),
    (ash::google::hlsl_functionality1::NAME, &[]),
    (ash::google::user_type::NAME, &[]),
    (ash::khr::shader_non_semantic_info::NAME, &[]),
];

type Feature = fn(&mut Features) -> &mut vk::Bool32;

macro_rules! rows {
    ($($structure:ident.$feature:ident $(=> $($capability:ident)+)?,)*) => {
        &[$((|all| &mut all.$structure.$feature, &[$($(Capability::$capability),+)?]),)*]
    };
}

/// Each feature that is enabled for compute shaders, with the capabilities that it allows. Those of
/// ray queries and cooperative matrices are left out, since no guard keeps them inside their memory.
const FOR_SHADERS: &[(Feature, &[Capability])] = rows![
    v10.robust_buffer_access,
    v10.image_cube_array => ImageCubeArray SampledCubeArray,
    v10.shader_float64 => Float64,
    v10.shader_image_gather_extended => ImageGatherExtended,
    v10.shader_int16 => Int16,
    v10.shader_int64 => Int64,
    v10.shader_storage_image_extended_formats => StorageImageExtendedFormats,
    v10.shader_storage_image_read_without_format => StorageImageReadWithoutFormat,
    v10.shader_storage_image_write_without_format => StorageImageWriteWithoutFormat,
    v11.storage_buffer16_bit_access => StorageBuffer16BitAccess,
    v11.storage_push_constant16 => StoragePushConstant16,
    v11.uniform_and_storage_buffer16_bit_access => UniformAndStorageBuffer16BitAccess,
    v11.variable_pointers_storage_buffer => VariablePointersStorageBuffer,
    v11.variable_pointers => VariablePointers,
    v12.buffer_device_address => PhysicalStorageBufferAddresses,
    v12.scalar_block_layout,
    v12.shader_buffer_int64_atomics => Int64Atomics,
    v12.shader_float16 => Float16,
    v12.shader_int8 => Int8,
    v12.shader_shared_int64_atomics,
    v12.shader_subgroup_extended_types,
    v12.storage_buffer8_bit_access => StorageBuffer8BitAccess,
    v12.storage_push_constant8 => StoragePushConstant8,
    v12.subgroup_broadcast_dynamic_id,
    v12.uniform_and_storage_buffer8_bit_access => UniformAndStorageBuffer8BitAccess,
    v12.uniform_buffer_standard_layout,
    v12.vulkan_memory_model => VulkanMemoryModel,
    v12.vulkan_memory_model_device_scope => VulkanMemoryModelDeviceScope,
    v13.maintenance4,
    v13.robust_image_access,
    v13.shader_integer_dot_product
        => DotProduct DotProductInputAll DotProductInput4x8Bit DotProductInput4x8BitPacked,
    v13.shader_zero_initialize_workgroup_memory,
    robustness.robust_buffer_access2,
    robustness.robust_image_access2,
    atomic_float.shader_buffer_float32_atomics,
    atomic_float.shader_buffer_float32_atomic_add => AtomicFloat32AddEXT,
    atomic_float.shader_buffer_float64_atomics,
    atomic_float.shader_buffer_float64_atomic_add => AtomicFloat64AddEXT,
    atomic_float.shader_image_float32_atomics,
    atomic_float.shader_image_float32_atomic_add,
    atomic_float.shader_shared_float32_atomics,
    atomic_float.shader_shared_float32_atomic_add,
    atomic_float.shader_shared_float64_atomics,
    atomic_float.shader_shared_float64_atomic_add,
    atomic_float2.shader_buffer_float16_atomics,
    atomic_float2.shader_buffer_float16_atomic_add => AtomicFloat16AddEXT,
    atomic_float2.shader_buffer_float16_atomic_min_max => AtomicFloat16MinMaxEXT,
    atomic_float2.shader_buffer_float32_atomic_min_max => AtomicFloat32MinMaxEXT,
    atomic_float2.shader_buffer_float64_atomic_min_max => AtomicFloat64MinMaxEXT,
    atomic_float2.shader_image_float32_atomic_min_max,
    atomic_float2.shader_shared_float32_atomic_min_max,
    clock.shader_device_clock,
    clock.shader_subgroup_clock => ShaderClockKHR,
    expect.shader_expect_assume => ExpectAssumeKHR,
    float_controls.shader_float_controls2 => FloatControls2,
    reconvergence.shader_maximal_reconvergence,
    rotate.shader_subgroup_rotate => GroupNonUniformRotateKHR,
    rotate.shader_subgroup_rotate_clustered,
    shared_layout.workgroup_memory_explicit_layout => WorkgroupMemoryExplicitLayoutKHR,
    shared_layout.workgroup_memory_explicit_layout8_bit_access
        => WorkgroupMemoryExplicitLayout8BitAccessKHR,
    shared_layout.workgroup_memory_explicit_layout16_bit_access
        => WorkgroupMemoryExplicitLayout16BitAccessKHR,
    shared_layout.workgroup_memory_explicit_layout_scalar_block_layout,
    uniform_flow.shader_subgroup_uniform_control_flow,
];

/// What the shaders on a device may use.
#[derive(Default)]
pub(crate) struct Abilities {
    pub(crate) capabilities: Vec<Capability>,
    /// The extensions of SPIR-V that bring no capability, and that the device lacks.
    pub(crate) lacking: Vec<&'static str>,
}

impl Features {
    /// Those of these features that compute shaders can use, and what they and `extensions` allow.
    pub(super) fn for_shaders(mut self, extensions: &[&CStr]) -> (Self, Abilities) {
        use Capability::*;
        let mut capabilities = vec![Matrix, Shader, Sampled1D, Image1D, SampledBuffer, ImageBuffer];
        capabilities.extend([ImageQuery, DerivativeControl, DeviceGroup, ShaderNonUniform]);
        let plain = PLAIN_EXTENSIONS.iter().filter(|row| extensions.contains(&row.0));
        capabilities.extend(plain.flat_map(|row| row.1));
        let mut enabled = Self::default();
        for (feature, allowed) in FOR_SHADERS {
            if *feature(&mut self) == vk::TRUE {
                *feature(&mut enabled) = vk::TRUE;
                capabilities.extend(*allowed);
            }
        }
        let modes = [
            ("SPV_KHR_maximal_reconvergence", self.reconvergence.shader_maximal_reconvergence),
            (
                "SPV_KHR_subgroup_uniform_control_flow",
                self.uniform_flow.shader_subgroup_uniform_control_flow,
            ),
        ];
        let lacking = modes.into_iter().filter(|mode| mode.1 != vk::TRUE).map(|mode| mode.0);
        (enabled, Abilities { capabilities, lacking: lacking.collect() })
    }
}

/// The capabilities that depend on a device's properties, and need no feature.
pub(super) fn capabilities_of(
    v11: &vk::PhysicalDeviceVulkan11Properties,
    v12: &vk::PhysicalDeviceVulkan12Properties,
) -> impl Iterator<Item = Capability> + use<> {
    use {Capability::*, vk::SubgroupFeatureFlags as Subgroup};
    let subgroups = |kind| v11.subgroup_supported_operations.contains(kind);
    let rows = [
        (GroupNonUniform, subgroups(Subgroup::BASIC)),
        (GroupNonUniformVote, subgroups(Subgroup::VOTE)),
        (GroupNonUniformArithmetic, subgroups(Subgroup::ARITHMETIC)),
        (GroupNonUniformBallot, subgroups(Subgroup::BALLOT)),
        (GroupNonUniformShuffle, subgroups(Subgroup::SHUFFLE)),
        (GroupNonUniformShuffleRelative, subgroups(Subgroup::SHUFFLE_RELATIVE)),
        (GroupNonUniformClustered, subgroups(Subgroup::CLUSTERED)),
        (GroupNonUniformQuad, subgroups(Subgroup::QUAD)),
        (
            DenormPreserve,
            v12.shader_denorm_preserve_float16 | v12.shader_denorm_preserve_float32 != 0,
        ),
        (DenormFlushToZero, v12.shader_denorm_flush_to_zero_float32 == vk::TRUE),
        (SignedZeroInfNanPreserve, v12.shader_signed_zero_inf_nan_preserve_float32 == vk::TRUE),
        (RoundingModeRTE, v12.shader_rounding_mode_rte_float32 == vk::TRUE),
        (RoundingModeRTZ, v12.shader_rounding_mode_rtz_float32 == vk::TRUE),
    ];
    rows.into_iter().filter(|row| row.1).map(|row| row.0)
}
