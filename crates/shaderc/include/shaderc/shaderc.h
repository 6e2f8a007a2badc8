// The C interface of Raddle's GLSL compiler. Its names, values and layouts are those of shaderc
// 2026.3, so a program that was built with either header runs with either library.
//
// Make a compiler and, if the defaults do not suit, options. Each compilation gives a result, which
// holds the output and the messages until it is released.
//
// Any number of threads may compile at once, with one compiler and one set of options. Only changing
// or releasing a handle needs it to be out of use elsewhere. Every function accepts a null handle.

#ifndef SHADERC_SHADERC_H_
#define SHADERC_SHADERC_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct shaderc_compiler *shaderc_compiler_t;
typedef struct shaderc_compile_options *shaderc_compile_options_t;
typedef struct shaderc_compilation_result *shaderc_compilation_result_t;

// ---- Compiling

// Each stage has three names. The first two set the stage, whatever the source says. The one with
// `default` yields to a `#pragma shader_stage(NAME)`.
typedef enum {
    shaderc_vertex_shader = 0,
    shaderc_glsl_vertex_shader = 0,
    shaderc_glsl_default_vertex_shader = 7,
    shaderc_fragment_shader = 1,
    shaderc_glsl_fragment_shader = 1,
    shaderc_glsl_default_fragment_shader = 8,
    shaderc_compute_shader = 2,
    shaderc_glsl_compute_shader = 2,
    shaderc_glsl_default_compute_shader = 9,
    shaderc_geometry_shader = 3,
    shaderc_glsl_geometry_shader = 3,
    shaderc_glsl_default_geometry_shader = 10,
    shaderc_tess_control_shader = 4,
    shaderc_glsl_tess_control_shader = 4,
    shaderc_glsl_default_tess_control_shader = 11,
    shaderc_tess_evaluation_shader = 5,
    shaderc_glsl_tess_evaluation_shader = 5,
    shaderc_glsl_default_tess_evaluation_shader = 12,

    shaderc_raygen_shader = 14,
    shaderc_glsl_raygen_shader = 14,
    shaderc_glsl_default_raygen_shader = 20,
    shaderc_anyhit_shader = 15,
    shaderc_glsl_anyhit_shader = 15,
    shaderc_glsl_default_anyhit_shader = 21,
    shaderc_closesthit_shader = 16,
    shaderc_glsl_closesthit_shader = 16,
    shaderc_glsl_default_closesthit_shader = 22,
    shaderc_miss_shader = 17,
    shaderc_glsl_miss_shader = 17,
    shaderc_glsl_default_miss_shader = 23,
    shaderc_intersection_shader = 18,
    shaderc_glsl_intersection_shader = 18,
    shaderc_glsl_default_intersection_shader = 24,
    shaderc_callable_shader = 19,
    shaderc_glsl_callable_shader = 19,
    shaderc_glsl_default_callable_shader = 25,

    shaderc_task_shader = 26,
    shaderc_glsl_task_shader = 26,
    shaderc_glsl_default_task_shader = 28,
    shaderc_mesh_shader = 27,
    shaderc_glsl_mesh_shader = 27,
    shaderc_glsl_default_mesh_shader = 29,

    // With these the stage comes from that pragma, or else from a file name such as `sky.frag`.
    shaderc_glsl_infer_from_source = 6,
    shaderc_spirv_assembly = 13
} shaderc_shader_kind;

shaderc_compiler_t shaderc_compiler_initialize(void);
void shaderc_compiler_release(shaderc_compiler_t compiler);

// These compile `length` bytes of GLSL, which need no NUL, to SPIR-V, to its assembly text, or only
// through the preprocessor. Messages call the source `file_name`, which must not be null.
// `entry_point` is ignored: it is always `main`. Null options mean Vulkan 1.0 without optimization.
shaderc_compilation_result_t shaderc_compile_into_spv(
    shaderc_compiler_t compiler, const char *source, size_t length, shaderc_shader_kind kind,
    const char *file_name, const char *entry_point, shaderc_compile_options_t options);
shaderc_compilation_result_t shaderc_compile_into_spv_assembly(
    shaderc_compiler_t compiler, const char *source, size_t length, shaderc_shader_kind kind,
    const char *file_name, const char *entry_point, shaderc_compile_options_t options);
shaderc_compilation_result_t shaderc_compile_into_preprocessed_text(
    shaderc_compiler_t compiler, const char *source, size_t length, shaderc_shader_kind kind,
    const char *file_name, const char *entry_point, shaderc_compile_options_t options);

// Raddle has no assembler, so the result has the status `invalid_assembly`.
shaderc_compilation_result_t shaderc_assemble_into_spv(
    shaderc_compiler_t compiler, const char *source, size_t length,
    shaderc_compile_options_t options);

// ---- Results

typedef enum {
    shaderc_compilation_status_success = 0,
    // Nothing tells the stage.
    shaderc_compilation_status_invalid_stage = 1,
    // The source is wrong, or needs an option that Raddle lacks.
    shaderc_compilation_status_compilation_error = 2,
    // Raddle has a bug.
    shaderc_compilation_status_internal_error = 3,
    // The result's handle is null.
    shaderc_compilation_status_null_result_object = 4,
    shaderc_compilation_status_invalid_assembly = 5,
    // Raddle gives none of these three.
    shaderc_compilation_status_validation_error = 6,
    shaderc_compilation_status_transformation_error = 7,
    shaderc_compilation_status_configuration_error = 8
} shaderc_compilation_status;

shaderc_compilation_status shaderc_result_get_compilation_status(
    shaderc_compilation_result_t result);

// The output is aligned for `uint32_t`, and a NUL follows it. Its length is in bytes, without that
// NUL, and is 0 after a failure.
const char *shaderc_result_get_bytes(shaderc_compilation_result_t result);
size_t shaderc_result_get_length(shaderc_compilation_result_t result);

// The message has a line such as `FILE:LINE: error: TEXT` for each error and each warning.
const char *shaderc_result_get_error_message(shaderc_compilation_result_t result);
size_t shaderc_result_get_num_errors(shaderc_compilation_result_t result);
size_t shaderc_result_get_num_warnings(shaderc_compilation_result_t result);

// Frees the result, with its output and its message.
void shaderc_result_release(shaderc_compilation_result_t result);

// ---- Options

shaderc_compile_options_t shaderc_compile_options_initialize(void);
// A copy of null has the defaults.
shaderc_compile_options_t shaderc_compile_options_clone(shaderc_compile_options_t options);
void shaderc_compile_options_release(shaderc_compile_options_t options);

// Defines a macro, and copies both texts. A null value is empty. The last definition of a name counts.
void shaderc_compile_options_add_macro_definition(
    shaderc_compile_options_t options, const char *name, size_t name_length, const char *value,
    size_t value_length);

// Raddle has one optimizer, which both levels above zero turn on.
typedef enum {
    shaderc_optimization_level_zero = 0,
    shaderc_optimization_level_size = 1,
    shaderc_optimization_level_performance = 2
} shaderc_optimization_level;

void shaderc_compile_options_set_optimization_level(
    shaderc_compile_options_t options, shaderc_optimization_level level);
// Keeps the resources that the optimizer finds unused.
void shaderc_compile_options_set_preserve_bindings(shaderc_compile_options_t options, bool is_on);
// Keeps the source text, each instruction's line, and even under optimization the names.
void shaderc_compile_options_set_generate_debug_info(shaderc_compile_options_t options);

// If both are set, warnings are suppressed.
void shaderc_compile_options_set_suppress_warnings(shaderc_compile_options_t options);
void shaderc_compile_options_set_warnings_as_errors(shaderc_compile_options_t options);

// Negates `y` in each assignment of a whole `gl_Position`.
void shaderc_compile_options_set_invert_y(shaderc_compile_options_t options, bool is_on);
// Makes `min`, `max` and `clamp` prefer an operand that is not NaN.
void shaderc_compile_options_set_nan_clamp(shaderc_compile_options_t options, bool is_on);

// ---- Targets and versions

// A compilation for any target but Vulkan fails.
typedef enum {
    shaderc_target_env_default = 0,
    shaderc_target_env_vulkan = 0,
    shaderc_target_env_opengl = 1,
    shaderc_target_env_opengl_compat = 2,
    shaderc_target_env_webgpu = 3
} shaderc_target_env;

// Those of Vulkan equal `VK_API_VERSION_1_0` and so on. Any other number is taken for 1.0.
typedef enum {
    shaderc_env_version_vulkan_1_0 = 0x400000,
    shaderc_env_version_vulkan_1_1 = 0x401000,
    shaderc_env_version_vulkan_1_2 = 0x402000,
    shaderc_env_version_vulkan_1_3 = 0x403000,
    shaderc_env_version_vulkan_1_4 = 0x404000,
    shaderc_env_version_opengl_4_5 = 450,
    shaderc_env_version_webgpu = 451
} shaderc_env_version;

// Each is the second word of a module of that version.
typedef enum {
    shaderc_spirv_version_1_0 = 0x10000,
    shaderc_spirv_version_1_1 = 0x10100,
    shaderc_spirv_version_1_2 = 0x10200,
    shaderc_spirv_version_1_3 = 0x10300,
    shaderc_spirv_version_1_4 = 0x10400,
    shaderc_spirv_version_1_5 = 0x10500,
    shaderc_spirv_version_1_6 = 0x10600
} shaderc_spirv_version;

typedef enum {
    shaderc_profile_none = 0,
    shaderc_profile_core = 1,
    shaderc_profile_compatibility = 2,
    shaderc_profile_es = 3
} shaderc_profile;

// Vulkan 1.0 to 1.4 give SPIR-V 1.0, 1.3, 1.5, 1.6 and 1.6, unless another is chosen.
void shaderc_compile_options_set_target_env(
    shaderc_compile_options_t options, shaderc_target_env target, uint32_t version);
void shaderc_compile_options_set_target_spirv(
    shaderc_compile_options_t options, shaderc_spirv_version version);
// Uses this version of GLSL, whatever `#version` says and even if there is none.
void shaderc_compile_options_set_forced_version_profile(
    shaderc_compile_options_t options, int version, shaderc_profile profile);

// Gives the newest `shaderc_spirv_version` and its revision.
void shaderc_get_spv_version(unsigned int *version, unsigned int *revision);
// Reads a text such as `450`, `450core` or `310es`, and returns whether it names a version of GLSL.
bool shaderc_parse_version_profile(const char *text, int *version, shaderc_profile *profile);

// ---- Includes

// Whether the name was in quotes or in angle brackets.
enum shaderc_include_type {
    shaderc_include_type_relative = 0,
    shaderc_include_type_standard = 1
};

// A file that was found. If it was not, the name is empty and the content says why. Neither text
// needs a NUL, and the library does not touch `user_data`.
typedef struct shaderc_include_result {
    const char *source_name;
    size_t source_name_length;
    const char *content;
    size_t content_length;
    void *user_data;
} shaderc_include_result;

// Finds the file `name`. `includer` is the source's own name at the depth 1, and deeper down the
// name that this callback gave. If a name in quotes is not found, it is asked for again as a
// standard one.
typedef shaderc_include_result *(*shaderc_include_resolve_fn)(
    void *data, const char *name, int type, const char *includer, size_t depth);
// Gets back each result of the other callback, as soon as it has been copied.
typedef void (*shaderc_include_result_release_fn)(void *data, shaderc_include_result *result);

// The callbacks get `data`, run on the thread that compiles, and must not throw. Without them,
// `#include` is an error.
void shaderc_compile_options_set_include_callbacks(
    shaderc_compile_options_t options, shaderc_include_resolve_fn resolve,
    shaderc_include_result_release_fn release, void *data);

// ---- Bindings and locations

// A combined image and sampler is none of these, and GLSL has nothing of the last kind.
typedef enum {
    shaderc_uniform_kind_image = 0,
    shaderc_uniform_kind_sampler = 1,
    shaderc_uniform_kind_texture = 2,
    shaderc_uniform_kind_buffer = 3,
    shaderc_uniform_kind_storage_buffer = 4,
    shaderc_uniform_kind_unordered_access_view = 5
} shaderc_uniform_kind;

// These number the resources that have no binding, and the inputs and outputs that have no location.
void shaderc_compile_options_set_auto_bind_uniforms(shaderc_compile_options_t options, bool is_on);
void shaderc_compile_options_set_auto_map_locations(shaderc_compile_options_t options, bool is_on);

// These add `base` to the bindings of a kind of resource, and start its automatic ones there.
void shaderc_compile_options_set_binding_base(
    shaderc_compile_options_t options, shaderc_uniform_kind kind, uint32_t base);
void shaderc_compile_options_set_binding_base_for_stage(
    shaderc_compile_options_t options, shaderc_shader_kind stage, shaderc_uniform_kind kind,
    uint32_t base);

// ---- Options that Raddle lacks

typedef enum {
    shaderc_source_language_glsl = 0,
    shaderc_source_language_hlsl = 1
} shaderc_source_language;

// With one of these, a compilation fails if the option would change its result.
void shaderc_compile_options_set_source_language(
    shaderc_compile_options_t options, shaderc_source_language language);
void shaderc_compile_options_set_vulkan_rules_relaxed(
    shaderc_compile_options_t options, bool is_on);
void shaderc_compile_options_set_auto_combined_image_sampler(
    shaderc_compile_options_t options, bool is_on);
void shaderc_compile_options_set_hlsl_offsets(shaderc_compile_options_t options, bool is_on);
void shaderc_compile_options_set_hlsl_io_mapping(shaderc_compile_options_t options, bool is_on);

// These have no effect on what GLSL compiles to.
void shaderc_compile_options_set_max_id_bound(shaderc_compile_options_t options, uint32_t bound);
void shaderc_compile_options_set_hlsl_functionality1(shaderc_compile_options_t options, bool is_on);
void shaderc_compile_options_set_hlsl_16bit_types(shaderc_compile_options_t options, bool is_on);
void shaderc_compile_options_set_hlsl_register_set_and_binding(
    shaderc_compile_options_t options, const char *name, const char *set, const char *binding);
void shaderc_compile_options_set_hlsl_register_set_and_binding_for_stage(
    shaderc_compile_options_t options, shaderc_shader_kind stage, const char *name, const char *set,
    const char *binding);

// ---- Limits

// Each is a constant such as `gl_MaxDrawBuffers`. Those that do not matter for Vulkan are ignored.
typedef enum {
    shaderc_limit_max_lights = 0,
    shaderc_limit_max_clip_planes = 1,
    shaderc_limit_max_texture_units = 2,
    shaderc_limit_max_texture_coords = 3,
    shaderc_limit_max_vertex_attribs = 4,
    shaderc_limit_max_vertex_uniform_components = 5,
    shaderc_limit_max_varying_floats = 6,
    shaderc_limit_max_vertex_texture_image_units = 7,
    shaderc_limit_max_combined_texture_image_units = 8,
    shaderc_limit_max_texture_image_units = 9,
    shaderc_limit_max_fragment_uniform_components = 10,
    shaderc_limit_max_draw_buffers = 11,
    shaderc_limit_max_vertex_uniform_vectors = 12,
    shaderc_limit_max_varying_vectors = 13,
    shaderc_limit_max_fragment_uniform_vectors = 14,
    shaderc_limit_max_vertex_output_vectors = 15,
    shaderc_limit_max_fragment_input_vectors = 16,
    shaderc_limit_min_program_texel_offset = 17,
    shaderc_limit_max_program_texel_offset = 18,
    shaderc_limit_max_clip_distances = 19,
    shaderc_limit_max_compute_work_group_count_x = 20,
    shaderc_limit_max_compute_work_group_count_y = 21,
    shaderc_limit_max_compute_work_group_count_z = 22,
    shaderc_limit_max_compute_work_group_size_x = 23,
    shaderc_limit_max_compute_work_group_size_y = 24,
    shaderc_limit_max_compute_work_group_size_z = 25,
    shaderc_limit_max_compute_uniform_components = 26,
    shaderc_limit_max_compute_texture_image_units = 27,
    shaderc_limit_max_compute_image_uniforms = 28,
    shaderc_limit_max_compute_atomic_counters = 29,
    shaderc_limit_max_compute_atomic_counter_buffers = 30,
    shaderc_limit_max_varying_components = 31,
    shaderc_limit_max_vertex_output_components = 32,
    shaderc_limit_max_geometry_input_components = 33,
    shaderc_limit_max_geometry_output_components = 34,
    shaderc_limit_max_fragment_input_components = 35,
    shaderc_limit_max_image_units = 36,
    shaderc_limit_max_combined_image_units_and_fragment_outputs = 37,
    shaderc_limit_max_combined_shader_output_resources = 38,
    shaderc_limit_max_image_samples = 39,
    shaderc_limit_max_vertex_image_uniforms = 40,
    shaderc_limit_max_tess_control_image_uniforms = 41,
    shaderc_limit_max_tess_evaluation_image_uniforms = 42,
    shaderc_limit_max_geometry_image_uniforms = 43,
    shaderc_limit_max_fragment_image_uniforms = 44,
    shaderc_limit_max_combined_image_uniforms = 45,
    shaderc_limit_max_geometry_texture_image_units = 46,
    shaderc_limit_max_geometry_output_vertices = 47,
    shaderc_limit_max_geometry_total_output_components = 48,
    shaderc_limit_max_geometry_uniform_components = 49,
    shaderc_limit_max_geometry_varying_components = 50,
    shaderc_limit_max_tess_control_input_components = 51,
    shaderc_limit_max_tess_control_output_components = 52,
    shaderc_limit_max_tess_control_texture_image_units = 53,
    shaderc_limit_max_tess_control_uniform_components = 54,
    shaderc_limit_max_tess_control_total_output_components = 55,
    shaderc_limit_max_tess_evaluation_input_components = 56,
    shaderc_limit_max_tess_evaluation_output_components = 57,
    shaderc_limit_max_tess_evaluation_texture_image_units = 58,
    shaderc_limit_max_tess_evaluation_uniform_components = 59,
    shaderc_limit_max_tess_patch_components = 60,
    shaderc_limit_max_patch_vertices = 61,
    shaderc_limit_max_tess_gen_level = 62,
    shaderc_limit_max_viewports = 63,
    shaderc_limit_max_vertex_atomic_counters = 64,
    shaderc_limit_max_tess_control_atomic_counters = 65,
    shaderc_limit_max_tess_evaluation_atomic_counters = 66,
    shaderc_limit_max_geometry_atomic_counters = 67,
    shaderc_limit_max_fragment_atomic_counters = 68,
    shaderc_limit_max_combined_atomic_counters = 69,
    shaderc_limit_max_atomic_counter_bindings = 70,
    shaderc_limit_max_vertex_atomic_counter_buffers = 71,
    shaderc_limit_max_tess_control_atomic_counter_buffers = 72,
    shaderc_limit_max_tess_evaluation_atomic_counter_buffers = 73,
    shaderc_limit_max_geometry_atomic_counter_buffers = 74,
    shaderc_limit_max_fragment_atomic_counter_buffers = 75,
    shaderc_limit_max_combined_atomic_counter_buffers = 76,
    shaderc_limit_max_atomic_counter_buffer_size = 77,
    shaderc_limit_max_transform_feedback_buffers = 78,
    shaderc_limit_max_transform_feedback_interleaved_components = 79,
    shaderc_limit_max_cull_distances = 80,
    shaderc_limit_max_combined_clip_and_cull_distances = 81,
    shaderc_limit_max_samples = 82,
    shaderc_limit_max_mesh_output_vertices_nv = 83,
    shaderc_limit_max_mesh_output_primitives_nv = 84,
    shaderc_limit_max_mesh_work_group_size_x_nv = 85,
    shaderc_limit_max_mesh_work_group_size_y_nv = 86,
    shaderc_limit_max_mesh_work_group_size_z_nv = 87,
    shaderc_limit_max_task_work_group_size_x_nv = 88,
    shaderc_limit_max_task_work_group_size_y_nv = 89,
    shaderc_limit_max_task_work_group_size_z_nv = 90,
    shaderc_limit_max_mesh_view_count_nv = 91,
    shaderc_limit_max_mesh_output_vertices_ext = 92,
    shaderc_limit_max_mesh_output_primitives_ext = 93,
    shaderc_limit_max_mesh_work_group_size_x_ext = 94,
    shaderc_limit_max_mesh_work_group_size_y_ext = 95,
    shaderc_limit_max_mesh_work_group_size_z_ext = 96,
    shaderc_limit_max_task_work_group_size_x_ext = 97,
    shaderc_limit_max_task_work_group_size_y_ext = 98,
    shaderc_limit_max_task_work_group_size_z_ext = 99,
    shaderc_limit_max_mesh_view_count_ext = 100,
    shaderc_limit_max_dual_source_draw_buffers_ext = 101
} shaderc_limit;

// Changes both the constant and the checks against it.
void shaderc_compile_options_set_limit(
    shaderc_compile_options_t options, shaderc_limit limit, int value);

#ifdef __cplusplus
}
#endif

#endif
