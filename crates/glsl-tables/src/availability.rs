//! Where a piece of GLSL exists: in which stages, from which version, or under which extensions.
//! The rows of the other tables each have an [`Availability`]. The front end tests it to accept or
//! refuse a name, and the GLSL writer reads from it which extension to enable.

use spirv::ExecutionModel;

/// A set of pipeline stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stages(u16);

#[expect(missing_docs, reason = "each is the stage or the stages that it names")]
impl Stages {
    pub const VERTEX: Self = Self::of(ExecutionModel::Vertex);
    pub const TESS_CONTROL: Self = Self::of(ExecutionModel::TessellationControl);
    pub const TESS_EVALUATION: Self = Self::of(ExecutionModel::TessellationEvaluation);
    pub const GEOMETRY: Self = Self::of(ExecutionModel::Geometry);
    pub const FRAGMENT: Self = Self::of(ExecutionModel::Fragment);
    pub const COMPUTE: Self = Self::of(ExecutionModel::GLCompute);
    pub const TASK: Self = Self::of(ExecutionModel::TaskEXT);
    pub const MESH: Self = Self::of(ExecutionModel::MeshEXT);
    pub const RAY_GENERATION: Self = Self::of(ExecutionModel::RayGenerationKHR);
    pub const INTERSECTION: Self = Self::of(ExecutionModel::IntersectionKHR);
    pub const ANY_HIT: Self = Self::of(ExecutionModel::AnyHitKHR);
    pub const CLOSEST_HIT: Self = Self::of(ExecutionModel::ClosestHitKHR);
    pub const MISS: Self = Self::of(ExecutionModel::MissKHR);
    pub const CALLABLE: Self = Self::of(ExecutionModel::CallableKHR);
    pub const TESSELLATION: Self = Self::TESS_CONTROL.or(Self::TESS_EVALUATION);
    pub const WORKGROUP: Self = Self::COMPUTE.or(Self::TASK).or(Self::MESH);
    pub const HIT: Self = Self::ANY_HIT.or(Self::CLOSEST_HIT);
    pub const TRACING: Self = Self::RAY_GENERATION.or(Self::CLOSEST_HIT).or(Self::MISS);
    pub const RAY: Self = Self::TRACING.or(Self::HIT).or(Self::INTERSECTION).or(Self::CALLABLE);
    pub const GRAPHICS: Self =
        Self::VERTEX.or(Self::TESSELLATION).or(Self::GEOMETRY).or(Self::FRAGMENT);
    pub const ALL: Self = Self(u16::MAX);
}

impl Stages {
    /// The set of one stage.
    pub const fn of(stage: ExecutionModel) -> Self {
        use ExecutionModel::*;
        let bit = match stage {
            Vertex => 0,
            TessellationControl => 1,
            TessellationEvaluation => 2,
            Geometry => 3,
            Fragment => 4,
            GLCompute | Kernel => 5,
            TaskEXT | TaskNV => 6,
            MeshEXT | MeshNV => 7,
            RayGenerationKHR => 8,
            IntersectionKHR => 9,
            AnyHitKHR => 10,
            ClosestHitKHR => 11,
            MissKHR => 12,
            CallableKHR => 13,
        };
        Self(1 << bit)
    }

    /// The union.
    #[must_use]
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether `stage` is in the set.
    pub const fn contains(self, stage: ExecutionModel) -> bool {
        self.0 & Self::of(stage).0 != 0
    }
}

/// A set of [`Extension`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extensions([u64; 3]);

impl Extensions {
    /// The empty set.
    pub const NONE: Self = Self([0; 3]);

    /// The set of these.
    pub const fn of(mut list: &[Extension]) -> Self {
        let mut set = Self::NONE;
        while let [first, rest @ ..] = list {
            set.set(*first, true);
            list = rest;
        }
        set
    }

    /// Adds or removes `extension`.
    pub const fn set(&mut self, extension: Extension, present: bool) {
        let word = &mut self.0[extension as usize / 64];
        let bit = extension as u32 % 64;
        *word = *word & !(1 << bit) | (present as u64) << bit;
    }

    /// The extensions of either set.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    /// Whether `extension` is in the set.
    pub const fn contains(&self, extension: Extension) -> bool {
        self.0[extension as usize / 64] >> (extension as u32 % 64) & 1 != 0
    }
}

/// The `#version` of a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    /// The number, such as 450.
    pub number: u16,
    /// Whether it is GLSL ES.
    pub es: bool,
}

impl Version {
    /// Whether this is at least desktop version `desktop`, or ES version `es`.
    pub const fn reaches(self, desktop: u16, es: u16) -> bool {
        self.number >= if self.es { es } else { desktop }
    }
}

/// The version from which something is built in, if only an extension provides it.
pub const NEVER: u16 = u16::MAX;

/// What a built-in needs of a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Availability {
    /// The stages that have it.
    pub stages: Stages,
    /// The first desktop version that has it without an extension.
    pub desktop: u16,
    /// The first ES version that has it without an extension.
    pub es: u16,
    /// Any of these provides it in earlier versions. The first is the one to suggest.
    pub extensions: &'static [Extension],
}

impl Availability {
    /// In every stage and version.
    pub const ALWAYS: Self = Self::since(0, 0);

    /// From these versions on.
    pub const fn since(desktop: u16, es: u16) -> Self {
        Self { stages: Stages::ALL, desktop, es, extensions: &[] }
    }

    /// Under any of these extensions.
    pub const fn under(extensions: &'static [Extension]) -> Self {
        Self::since(NEVER, NEVER).or_under(extensions)
    }

    /// Also under any of these extensions.
    #[must_use]
    pub const fn or_under(self, extensions: &'static [Extension]) -> Self {
        Self { extensions, ..self }
    }

    /// In these stages alone.
    #[must_use]
    pub const fn only(self, stages: Stages) -> Self {
        Self { stages, ..self }
    }

    /// Whether a shader of this version with these extensions has it, in the right stages.
    #[inline]
    pub fn is_enabled(&self, version: Version, enabled: &Extensions) -> bool {
        version.reaches(self.desktop, self.es)
            || self.extensions.iter().any(|&extension| enabled.contains(extension))
    }
}

macro_rules! extension_table {
    ($($name:ident $(=> $($implied:ident)+)?;)*) => {
        /// A GLSL extension that Raddle supports, by its name after `GL_`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[expect(missing_docs, non_camel_case_types, reason = "the names are the registry's")]
        pub enum Extension {
            $($name,)*
        }

        impl Extension {
            /// Every extension.
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// Its name in an `#extension` line.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$name => concat!("GL_", stringify!($name)),)* }
            }

            /// The extensions that come with it.
            pub const fn implies(self) -> &'static [Self] {
                match self { $(Self::$name => &[$($(Self::$implied,)+)?],)* }
            }
        }
    };
}

extension_table! {
    RADDLE_control_flow;
    GOOGLE_cpp_style_line_directive;
    GOOGLE_include_directive => GOOGLE_cpp_style_line_directive;
    ANDROID_extension_pack_es31a => OES_sample_variables OES_shader_image_atomic
        OES_shader_multisample_interpolation OES_texture_storage_multisample_2d_array
        EXT_geometry_shader EXT_gpu_shader5 EXT_primitive_bounding_box EXT_shader_io_blocks
        EXT_tessellation_shader EXT_texture_buffer EXT_texture_cube_map_array;
    AMD_gpu_shader_half_float;
    AMD_gpu_shader_int16;
    ARB_arrays_of_arrays;
    ARB_compute_shader;
    ARB_conservative_depth;
    ARB_cull_distance;
    ARB_derivative_control;
    ARB_draw_instanced;
    ARB_enhanced_layouts;
    ARB_explicit_attrib_location;
    ARB_explicit_uniform_location;
    ARB_fragment_coord_conventions;
    ARB_fragment_shader_interlock;
    ARB_gpu_shader5;
    ARB_gpu_shader_fp64;
    ARB_gpu_shader_int64;
    ARB_post_depth_coverage;
    ARB_sample_shading;
    ARB_separate_shader_objects;
    ARB_shader_ballot;
    ARB_shader_bit_encoding;
    ARB_shader_clock;
    ARB_shader_draw_parameters;
    ARB_shader_group_vote;
    ARB_shader_image_load_store;
    ARB_shader_image_size;
    ARB_shader_stencil_export;
    ARB_shader_storage_buffer_object;
    ARB_shader_texture_image_samples;
    ARB_shader_texture_lod;
    ARB_shader_viewport_layer_array;
    ARB_shading_language_420pack;
    ARB_shading_language_include;
    ARB_shading_language_packing;
    ARB_sparse_texture2;
    ARB_sparse_texture_clamp;
    ARB_tessellation_shader;
    ARB_texture_cube_map_array;
    ARB_texture_gather;
    ARB_texture_multisample;
    ARB_texture_query_levels;
    ARB_texture_query_lod;
    ARB_texture_rectangle;
    ARB_uniform_buffer_object;
    ARB_vertex_attrib_64bit;
    ARB_viewport_array;
    ARM_tensors;
    EXT_bfloat16;
    EXT_blend_func_extended;
    EXT_buffer_reference;
    EXT_buffer_reference2 => EXT_buffer_reference;
    EXT_buffer_reference_uvec2 => EXT_buffer_reference;
    EXT_clip_cull_distance;
    EXT_control_flow_attributes;
    EXT_control_flow_attributes2 => EXT_control_flow_attributes;
    EXT_debug_printf;
    EXT_demote_to_helper_invocation;
    EXT_descriptor_heap;
    EXT_device_group;
    EXT_expect_assume;
    EXT_float_e2m1;
    EXT_float_e2m3;
    EXT_float_e3m2;
    EXT_float_e4m3;
    EXT_float_e5m2;
    EXT_float_mxint8;
    EXT_float_ue8m0;
    EXT_fragment_invocation_density;
    EXT_fragment_shader_barycentric;
    EXT_fragment_shading_rate;
    EXT_function_control_attributes;
    EXT_geometry_point_size;
    EXT_geometry_shader => EXT_shader_io_blocks;
    EXT_gpu_shader5;
    EXT_integer_dot_product;
    EXT_maximal_reconvergence;
    EXT_mesh_shader;
    EXT_multiview;
    EXT_nontemporal_keyword;
    EXT_nonuniform_qualifier;
    EXT_null_initializer;
    EXT_opacity_micromap;
    EXT_opacity_micromap_ray_query_mode;
    EXT_optional_input_attachment_index;
    EXT_post_depth_coverage;
    EXT_primitive_bounding_box;
    EXT_ray_cull_mask;
    EXT_ray_flags_primitive_culling;
    EXT_ray_query;
    EXT_ray_tracing;
    EXT_ray_tracing_position_fetch;
    EXT_samplerless_texture_functions;
    EXT_scalar_block_layout;
    EXT_shader_16bit_storage;
    EXT_shader_8bit_storage;
    EXT_shader_atomic_float;
    EXT_shader_atomic_float2;
    EXT_shader_atomic_int64;
    EXT_shader_explicit_arithmetic_types =>
        EXT_shader_explicit_arithmetic_types_float16
        EXT_shader_explicit_arithmetic_types_float32
        EXT_shader_explicit_arithmetic_types_float64
        EXT_shader_explicit_arithmetic_types_int8
        EXT_shader_explicit_arithmetic_types_int16
        EXT_shader_explicit_arithmetic_types_int32
        EXT_shader_explicit_arithmetic_types_int64;
    EXT_shader_explicit_arithmetic_types_float16;
    EXT_shader_explicit_arithmetic_types_float32;
    EXT_shader_explicit_arithmetic_types_float64;
    EXT_shader_explicit_arithmetic_types_int16;
    EXT_shader_explicit_arithmetic_types_int32;
    EXT_shader_explicit_arithmetic_types_int64;
    EXT_shader_explicit_arithmetic_types_int8;
    EXT_shader_image_int64;
    EXT_shader_image_load_formatted;
    EXT_shader_implicit_conversions;
    EXT_shader_integer_mix;
    EXT_shader_invocation_reorder;
    EXT_shader_io_blocks;
    EXT_shader_non_constant_global_initializers;
    EXT_shader_quad_control;
    EXT_shader_realtime_clock;
    EXT_shader_subgroup_extended_types_float16 => EXT_shader_explicit_arithmetic_types_float16;
    EXT_shader_subgroup_extended_types_int16 => EXT_shader_explicit_arithmetic_types_int16;
    EXT_shader_subgroup_extended_types_int64 => EXT_shader_explicit_arithmetic_types_int64;
    EXT_shader_subgroup_extended_types_int8 => EXT_shader_explicit_arithmetic_types_int8;
    EXT_shader_texture_lod;
    EXT_shader_tile_image;
    EXT_shared_memory_block;
    EXT_spec_constant_composites;
    EXT_spirv_intrinsics;
    EXT_split_barrier;
    EXT_structured_descriptor_heap => EXT_descriptor_heap;
    EXT_subgroup_uniform_control_flow;
    EXT_terminate_invocation;
    EXT_tessellation_point_size;
    EXT_tessellation_shader => EXT_shader_io_blocks;
    EXT_texture_array;
    EXT_texture_buffer;
    EXT_texture_cube_map_array;
    EXT_texture_offset_non_const;
    EXT_texture_shadow_lod;
    KHR_compute_shader_derivatives;
    KHR_cooperative_matrix;
    KHR_memory_scope_semantics;
    KHR_shader_subgroup_basic;
    KHR_shader_subgroup_arithmetic => KHR_shader_subgroup_basic;
    KHR_shader_subgroup_ballot => KHR_shader_subgroup_basic;
    KHR_shader_subgroup_clustered => KHR_shader_subgroup_basic;
    KHR_shader_subgroup_quad => KHR_shader_subgroup_basic;
    KHR_shader_subgroup_rotate => KHR_shader_subgroup_basic;
    KHR_shader_subgroup_shuffle => KHR_shader_subgroup_basic;
    KHR_shader_subgroup_shuffle_relative => KHR_shader_subgroup_basic;
    KHR_shader_subgroup_vote => KHR_shader_subgroup_basic;
    NV_cooperative_matrix2 => KHR_cooperative_matrix;
    NV_cooperative_matrix_decode_vector => NV_cooperative_matrix2 KHR_cooperative_matrix;
    NV_mesh_shader;
    NV_ray_tracing;
    NV_ray_tracing_motion_blur;
    OES_geometry_point_size;
    OES_geometry_shader => EXT_geometry_shader;
    OES_gpu_shader5 => EXT_gpu_shader5;
    OES_sample_variables;
    OES_shader_image_atomic;
    OES_shader_io_blocks => EXT_shader_io_blocks;
    OES_shader_multisample_interpolation;
    OES_standard_derivatives;
    OES_tessellation_point_size;
    OES_tessellation_shader => EXT_tessellation_shader;
    OES_texture_3D;
    OES_texture_buffer => EXT_texture_buffer;
    OES_texture_cube_map_array => EXT_texture_cube_map_array;
    OES_texture_storage_multisample_2d_array;
}
