//! The options that Raddle has no counterpart for.
//!
//! Programs often turn one on for all their shaders, though it changes few of them. So a compilation
//! fails only if libshaderc's module might differ from ours because of the option.

use std::ffi::{c_char, c_int};

use raddle::reflect::{DescriptorType, Member, Reflection, Type};
use raddle::translate::Shader;

use crate::options::{Options, setters};

/// Which of those options are on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lacking {
    /// The target is not Vulkan.
    pub(crate) other_target: bool,
    hlsl: bool,
    relaxed_rules: bool,
    combined_samplers: bool,
    hlsl_offsets: bool,
    hlsl_bindings: bool,
}

impl Lacking {
    /// Checks the options whose effect does not depend on the shader.
    pub(crate) fn check_options(options: &Options) -> Result<(), &'static str> {
        let numbers_resources = options.binds_automatically || options.moves_bindings;
        match options.lacking {
            Self { hlsl: true, .. } => Err("Raddle compiles only GLSL, and not HLSL"),
            Self { other_target: true, .. } => Err("Raddle compiles only for Vulkan"),
            Self { hlsl_bindings: true, .. } if numbers_resources => {
                Err("Raddle lacks `hlsl_io_mapping`, which changes automatic and moved bindings")
            }
            _ => Ok(()),
        }
    }

    /// Whether [`Self::check_module`] has anything to check.
    pub(crate) fn depends_on_module(self) -> bool {
        self.combined_samplers || self.hlsl_offsets
    }

    /// Checks that no option would have changed this SPIR-V.
    pub(crate) fn check_module(self, module: &[u8]) -> Result<(), String> {
        let shader = Shader::from_bytes(module).map_err(|error| error.to_string())?;
        let reflection = Reflection::new(&[shader]).map_err(|error| error.to_string())?;
        let resources = || reflection.bindings().flat_map(|binding| &binding.resources);
        let is_separate =
            |kind| matches!(kind, DescriptorType::Sampler | DescriptorType::SampledImage);
        if self.combined_samplers && resources().any(|it| is_separate(it.descriptor_type)) {
            return Err("Raddle lacks `auto_combined_image_sampler`, which would change this \
                        shader's textures and samplers"
                .into());
        }
        let mut blocks = (resources().filter_map(|resource| resource.block.as_ref()))
            .chain(reflection.push_constants.iter().map(|constants| &constants.block))
            .chain(reflection.entry_points.iter().filter_map(|entry| entry.shader_record.as_ref()))
            .chain(&reflection.references);
        if self.hlsl_offsets && blocks.any(|block| packs_closer_in_hlsl(&block.members)) {
            return Err("Raddle lacks `hlsl_offsets`, which would move a vector in a block".into());
        }
        Ok(())
    }

    /// What to add to a shader's errors. The relaxed rules only accept more, so they change no
    /// shader that compiles without them.
    pub(crate) fn note_on_failure(self) -> Option<&'static str> {
        self.relaxed_rules.then_some("Raddle lacks `vulkan_rules_relaxed`, which this may need")
    }
}

/// Whether HLSL's rules would give a vector among `members` another offset. They align it like its
/// components, unless it would then cross a multiple of 16 bytes.
fn packs_closer_in_hlsl(members: &[Member]) -> bool {
    let is_moved = |[before, member]: &[Member; 2]| match member.ty {
        Type::Numeric { rows: rows @ 2.., columns: 1, .. } if member.array.is_empty() => {
            let end = u64::from(before.offset) + before.size;
            let closest = end.next_multiple_of((member.size / u64::from(rows)).max(1));
            let crosses = closest % 16 + member.size > 16;
            let offset = if crosses { closest.next_multiple_of(16) } else { closest };
            offset != u64::from(member.offset)
        }
        _ => false,
    };
    members.array_windows().any(is_moved)
        || members.iter().any(|member| packs_closer_in_hlsl(&member.members))
}

setters! {
    /// Chooses a `shaderc_source_language`.
    fn shaderc_compile_options_set_source_language(options, language: c_int) {
        options.lacking.hlsl = language != 0;
    }

    /// Asks for loose uniforms and other parts of OpenGL's dialect.
    fn shaderc_compile_options_set_vulkan_rules_relaxed(options, is_on: bool) {
        options.lacking.relaxed_rules = is_on;
    }

    /// Asks for samplers to be removed, and textures to become combined ones.
    fn shaderc_compile_options_set_auto_combined_image_sampler(options, is_on: bool) {
        options.lacking.combined_samplers = is_on;
    }

    /// Asks for HLSL's layout of blocks, in GLSL too.
    fn shaderc_compile_options_set_hlsl_offsets(options, is_on: bool) {
        options.lacking.hlsl_offsets = is_on;
    }

    /// Asks for bindings to be numbered by HLSL's kinds of register, in GLSL too.
    fn shaderc_compile_options_set_hlsl_io_mapping(options, is_on: bool) {
        options.lacking.hlsl_bindings = is_on;
    }

    /// Bounds the ids that libshaderc's optimizer may use up, which changes no module.
    fn shaderc_compile_options_set_max_id_bound(_options, _bound: u32) {}

    /// Has no effect on GLSL.
    fn shaderc_compile_options_set_hlsl_functionality1(_options, _is_on: bool) {}

    /// Has no effect on GLSL.
    fn shaderc_compile_options_set_hlsl_16bit_types(_options, _is_on: bool) {}

    /// Has no effect on GLSL.
    fn shaderc_compile_options_set_hlsl_register_set_and_binding(
        _options,
        _register: *const c_char,
        _set: *const c_char,
        _binding: *const c_char,
    ) {}

    /// Has no effect on GLSL.
    fn shaderc_compile_options_set_hlsl_register_set_and_binding_for_stage(
        _options,
        _shader_kind: c_int,
        _register: *const c_char,
        _set: *const c_char,
        _binding: *const c_char,
    ) {}
}
