//! A compute shader is refused with a message, or else its machine code stays inside its memory, and
//! leaves the interpreter's values there wherever the CPU's rules fix those.
//!
//! The input is a whole shader, or only the function `invoke` of [`PART`]. Nothing finds races on
//! buffers, so the values of a whole shader count only if it has one invocation.

use fastrand::Rng;
use raddle::compute::{
    Bindings, Channel, CpuProgram, CpuTarget, Error, Format, Kind, Numbers, Options, Program, Slot,
    Texels,
};
use raddle::glsl::Compiler;
use raddle::translate::Shader;
use raddle_testkit::{Fenced, to_bytes, to_words};

use super::exactness::{has_floats, is_exact, mark_precise};

/// A shader around a function, in which each invocation can write only its own result.
const PART: &str = "#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = WIDTH, local_size_y = HEIGHT) in;
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) readonly buffer Floats { float floats[]; };
layout(binding = 2) readonly buffer Vectors { uvec4 vectors[]; };
INVOKE
struct Result { uvec4 whole; vec4 real; };
layout(set = 5, binding = 555) writeonly buffer Results { Result results[3 * WIDTH * HEIGHT]; };
void main() {
    uint id = gl_WorkGroupID.x * WIDTH * HEIGHT + gl_LocalInvocationIndex;
    uvec4 whole = uvec4(words[id], id, words[id + 1], 7);
    vec4 real = vec4(floats[id], id, floats[id + 1], 0.5);
    invoke(id, whole, real);
    results[id] = Result(whole, real);
}";

/// The bytes of a run-time array, and of the push constants.
const SPARE_BYTES: usize = 400;
/// A shader with a larger block takes too long to supply.
const MOST_BYTES: u64 = 1 << 16;

/// Checks a compute shader, or a part of one.
pub fn dispatch(data: &[u8]) {
    compares_values(data);
}

/// Does the check, and tells whether that compared the values, unless the shader could not run.
pub(crate) fn compares_values(data: &[u8]) -> Option<bool> {
    let (text, rng) = (String::from_utf8_lossy(data), &mut Rng::with_seed(data.len() as u64));
    let is_part = !text.contains("#version");
    let source = if is_part { PART.replace("INVOKE", &text) } else { text.into() };
    let [width, height] = rng.choice([["5", "1"], ["32", "1"], ["8", "4"], ["7", "7"]]).unwrap();
    let compiler = Compiler::new().vulkan(2).define("WIDTH", width).define("HEIGHT", height);
    let mut module = compiler.lower("shader.comp", &source).ok()?.output;
    mark_precise(&mut module);
    let mut options = Options::default();
    options.max_jumps = 300;
    let shader = Shader::new(module.clone()).unwrap();
    let program = unless_refused(Program::new(shader, &options))?;

    let is_alone = program.workgroup_size() == [1; 3];
    let groups = [if is_alone { 1 } else { 3 }, 1, 1];
    let memory = Memory::new(rng, &program, source.contains("push_constant"))?;
    let (problems, expected) = memory.after(|bindings| program.check(groups, bindings));
    let problems = unless_refused(problems)?;
    let written = program.descriptors().iter().filter(|it| it.is_written).count();
    let is_fixed = (is_alone || is_part && written == 1)
        && problems.iter().all(|it| it.text.starts_with("access out of range"))
        && is_exact(&module, is_alone);
    // No rule gives a NaN's sign or payload.
    let is_nan = |bits| has_floats(&module) && f32::from_bits(bits).is_nan();

    for target in raddle_testkit::targets() {
        let compiled = CpuProgram::with_target(&program, target).unwrap();
        let compiled = compiled.threads(1.try_into().unwrap());
        let (outcome, found) = memory.after(|bindings| compiled.dispatch(groups, bindings));
        // Machine code counts the jumps of the structured graph, which may have more.
        if unless_refused(outcome).is_some() && is_fixed {
            compare(target, &found, &expected, is_nan);
        }
    }
    Some(is_fixed)
}

fn unless_refused<T>(result: Result<T, Error>) -> Option<T> {
    match &result {
        Err(Error::Compile(raddle::compile::Error::Internal(message))) => panic!("{message}"),
        Err(error) => assert_ne!(error.to_string(), ""),
        Ok(_) => {}
    }
    result.ok()
}

fn compare(target: CpuTarget, found: &[u32], expected: &[u32], is_nan: impl Fn(u32) -> bool) {
    for (position, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            found == expected || is_nan(found) && is_nan(expected),
            "{target} leaves {found:#x} in word {position}, and the interpreter {expected:#x}"
        );
    }
}

/// What a dispatch starts with.
struct Memory {
    resources: Vec<(Slot, Option<Texels>, Vec<u8>)>,
    push: Vec<u8>,
    is_fenced_at_end: bool,
}

impl Memory {
    fn new(rng: &mut Rng, program: &Program, has_push: bool) -> Option<Self> {
        let mut resources = Vec::new();
        for descriptor in program.descriptors().iter().filter(|it| it.is_used) {
            let (texels, bytes) = match descriptor.kind {
                Kind::Buffer { least_bytes } if least_bytes > MOST_BYTES => return None,
                Kind::Buffer { least_bytes } => {
                    (None, (least_bytes as usize).next_multiple_of(8) + SPARE_BYTES)
                }
                Kind::Image(kind) => {
                    let channel = match kind.numbers() {
                        Numbers::Floats => Channel::Float32,
                        Numbers::Signed => Channel::Sint16,
                        Numbers::Unsigned => Channel::Uint8,
                    };
                    let format = kind.format.unwrap_or(Format { channel, channels: 4 });
                    let mut size = [4, 3, 2];
                    size[kind.coordinates..].fill(1);
                    let bytes = format.bytes() * size.iter().product::<u32>();
                    (Some(Texels { size, format }), bytes as usize)
                }
                _ => continue,
            };
            resources.push((descriptor.slot, texels, contents(rng, bytes)));
        }
        let push = contents(rng, if has_push { SPARE_BYTES } else { 0 });
        Some(Self { resources, push, is_fenced_at_end: rng.bool() })
    }

    /// What `run` returns, and all words that it leaves in copies that lie against guard pages.
    fn after<T>(&self, run: impl FnOnce(&mut Bindings<'_>) -> T) -> (T, Vec<u32>) {
        let fence = |bytes| Fenced::new(bytes, self.is_fenced_at_end);
        let mut copies: Vec<_> = self.resources.iter().map(|it| fence(&it.2)).collect();
        let push = fence(&self.push);
        let mut bindings = Bindings::new().push(&push).print(&|_| {});
        for (&(slot, texels, _), copy) in self.resources.iter().zip(&mut copies) {
            bindings = match texels {
                Some(texels) => bindings.image_mut(slot, copy, texels),
                None => bindings.buffer_mut(slot, copy),
            };
        }
        let result = run(&mut bindings);
        (result, copies.iter().flat_map(|copy| to_words(copy)).collect())
    }
}

/// Words that serve as small indices, as floats and as large integers.
fn contents(rng: &mut Rng, bytes: usize) -> Vec<u8> {
    let word = |_| match rng.u8(..4) {
        0 => (f32::from(rng.i8(..)) / 8.0).to_bits(),
        1 => rng.u32(..) & !(1 << 30),
        _ => rng.u32(..40),
    };
    to_bytes(&Vec::from_iter((0..bytes / 4).map(word)))
}
