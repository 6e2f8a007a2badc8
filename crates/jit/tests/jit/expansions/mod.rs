//! Each expansion of the legalizer gives the interpreter's values, on every target.
//!
//! | Module | Covers |
//! |---|---|
//! | `numbers` | Operators, conversions, built-in functions, subgroups and atomics, on the edges of each type |
//! | `images` | Each format, shape and sampler |
//! | `programs` | The shaders in the folder of that name, on layouts and control flow, and the limit on jumps |

mod images;
mod numbers;
mod programs;

use raddle_ir::Module;
use raddle_ir::dispatch::{
    Bytes, Dispatch, Resource, Sampler, Settings, Slot, Texels, TooManyJumps,
};
use raddle_ir::spirv::ExecutionModel;
use raddle_jit::CpuShader;

const EXTENSIONS: [&str; 25] = [
    "EXT_buffer_reference2",
    "EXT_integer_dot_product",
    "EXT_samplerless_texture_functions",
    "EXT_scalar_block_layout",
    "EXT_shader_atomic_float2",
    "EXT_shader_atomic_float",
    "EXT_shader_atomic_int64",
    "EXT_shader_explicit_arithmetic_types",
    "EXT_shader_image_load_formatted",
    "EXT_shader_subgroup_extended_types_float16",
    "EXT_shader_subgroup_extended_types_int16",
    "EXT_shader_subgroup_extended_types_int64",
    "EXT_shader_subgroup_extended_types_int8",
    "EXT_shared_memory_block",
    "EXT_spirv_intrinsics",
    "KHR_memory_scope_semantics",
    "KHR_shader_subgroup_arithmetic",
    "KHR_shader_subgroup_ballot",
    "KHR_shader_subgroup_clustered",
    "KHR_shader_subgroup_quad",
    "KHR_shader_subgroup_rotate",
    "KHR_shader_subgroup_shuffle",
    "KHR_shader_subgroup_shuffle_relative",
    "KHR_shader_subgroup_vote",
    "EXT_shader_quad_control",
];

/// The module of a shader that has all those extensions.
fn module(source: &str) -> Module {
    let enable = |name| format!("#extension GL_{name} : require\n");
    let source = format!("#version 460\n{}{source}", EXTENSIONS.map(enable).concat());
    let options = raddle_glsl::Options {
        stage: Some(ExecutionModel::GLCompute),
        spirv: 0x1_0600,
        ..Default::default()
    };
    let outcome = raddle_glsl::compile("test", &source, &options, &mut |_| Err(String::new()));
    outcome.value.unwrap_or_else(|| panic!("{source}\n{:?}", outcome.messages)).module
}

/// What a shader runs on. Each resource is bound at its position.
#[derive(Clone, Default)]
struct Job {
    groups: u32,
    resources: Vec<(Vec<u8>, Option<Texels>)>,
    samplers: Vec<(Slot, Sampler)>,
    settings: Settings,
}

/// The resources after a run.
type Outcome = Result<Vec<Vec<u8>>, TooManyJumps>;

impl Job {
    fn on_buffers(groups: u32, buffers: impl IntoIterator<Item = Vec<u8>>) -> Self {
        let resources = buffers.into_iter().map(|bytes| (bytes, None)).collect();
        Self { groups, resources, ..Self::default() }
    }

    /// Calls `judge` with the name and the outcome of each target, and then the interpreter's outcome.
    fn compare(&self, module: &Module, mut judge: impl FnMut(&str, &Outcome, &Outcome)) {
        let interpreted = raddle_interpreter::Shader::new(module, &self.settings).unwrap();
        let expected = self.run(|dispatch| interpreted.run(dispatch, &mut |_| {}));
        for isa in raddle_testkit::instruction_sets() {
            let found = self.run(|dispatch| {
                let code = CpuShader::compile(module, &self.settings, &dispatch.sampling(), isa);
                code.unwrap().run(dispatch, 1, &|_, _| {}, &|_| {})
            });
            judge(isa.name(), &found, &expected);
        }
    }

    fn run(&self, shader: impl FnOnce(&mut Dispatch<'_>) -> Result<(), TooManyJumps>) -> Outcome {
        let mut copies = self.resources.clone();
        let resources = (0..).zip(&mut copies).map(|(binding, (bytes, texels))| Resource {
            slot: Slot { set: 0, binding },
            bytes: Bytes::Writable(bytes),
            texels: *texels,
        });
        let (groups, samplers) = ([self.groups, 1, 1], self.samplers.clone());
        shader(&mut Dispatch { groups, resources: resources.collect(), samplers, push: &[] })?;
        Ok(copies.into_iter().map(|(bytes, _)| bytes).collect())
    }
}

/// Whether two floats are both NaN, have the same bits, or are within `tolerance` if that is not 0.
fn is_close(found: f64, expected: f64, tolerance: f64) -> bool {
    found.to_bits() == expected.to_bits()
        || found.is_nan() && expected.is_nan()
        || (found - expected).abs() < tolerance * expected.abs().max(1.0)
}

fn random_bytes(rng: &mut crate::Rng, count: usize) -> Vec<u8> {
    std::iter::repeat_with(|| rng.u8(..)).take(count).collect()
}
