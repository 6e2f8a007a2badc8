//! Validates WGSL with naga, and has naga compile it.

use naga::back::{PipelineConstants, pipeline_constants, spv};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use raddle::glsl::Value;

use crate::Constant;

/// How far after its texture the sampler of a combined sampler is bound.
const SAMPLER_OFFSET: u32 = 500;

pub(crate) fn validate(source: &str) -> Result<(naga::Module, ModuleInfo), String> {
    let module = naga::front::wgsl::parse_str(source).map_err(|it| it.emit_to_string(source))?;
    // Of naga's further abilities, these are the ones that WebGPU has.
    let capabilities = Capabilities::default()
        | Capabilities::SHADER_FLOAT16
        | Capabilities::CLIP_DISTANCES
        | Capabilities::DUAL_SOURCE_BLENDING
        | Capabilities::LINEAR_INTERPOLATION
        | Capabilities::SUBGROUP;
    let info = Validator::new(ValidationFlags::all(), capabilities).validate(&module);
    Ok((module, info.map_err(|it| it.emit_to_string(source))?))
}

pub(crate) fn compile(source: &str, constants: &[Constant]) -> Result<Vec<u32>, String> {
    let (module, info) = validate(source)?;
    let mut values = PipelineConstants::default();
    for &(id, _, value) in constants {
        let number = match value {
            Value::Bool(truth) => truth.into(),
            Value::Int(whole) => whole as f64,
            Value::Float(real) => real,
        };
        if module.overrides.iter().any(|(_, it)| it.id.map(u32::from) == Some(id)) {
            values.insert(id.to_string(), number);
        }
    }
    let (module, info) = pipeline_constants::process_overrides(&module, &info, None, &values)
        .map_err(|error| format!("naga: {error:?}"))?;

    let bindings = module.global_variables.iter().filter_map(|(_, it)| it.binding).map(|slot| {
        let binding = slot.binding % SAMPLER_OFFSET;
        (slot, spv::BindingInfo { descriptor_set: slot.group, binding, ..Default::default() })
    });
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::empty(),
        binding_map: bindings.collect(),
        force_loop_bounding: false,
        ..Default::default()
    };
    spv::write_vec(&module, &info, &options, None).map_err(|error| format!("naga: {error}"))
}
