//! Random compute shaders that do little but reach memory give the interpreter's results on every target.
//!
//! Their indices are built to have the shapes that the JIT looks for, and to just miss them. Their buffers
//! have odd lengths and lie against guard pages. Many invocations may store to one place, but then they
//! store the same value. `RADDLE_SEEDS` and `RADDLE_FIRST_SEED` choose a longer run.

use std::fmt::Write;

use raddle_ir::dispatch::{Bytes, Dispatch, Resource, Sampling, Settings, Slot};
use raddle_ir::spirv::ExecutionModel;
use raddle_jit::CpuShader;
use raddle_testkit::Fenced;

use crate::Rng;
use crate::generate::pick;

const WORKGROUPS: [[u32; 3]; 19] = [
    [8, 4, 2],
    [24, 2, 1],
    [4, 8, 1],
    [1, 1, 1],
    [3, 1, 1],
    [8, 1, 1],
    [16, 1, 1],
    [32, 1, 1],
    [48, 1, 1],
    [64, 1, 1],
    [100, 1, 1],
    [128, 1, 1],
    [8, 8, 1],
    [16, 4, 1],
    [32, 2, 1],
    [12, 3, 1],
    [5, 3, 2],
    [4, 4, 4],
    [1, 32, 1],
];
const NUMBERS: [i32; 20] = [0, 1, 1, 2, 2, 3, 4, 5, 7, 8, 12, 15, 16, 24, 31, 32, 48, 64, 100, 255];
const EXTREMES: [i32; 6] = [-1, -5, i32::MAX, i32::MIN + 1, 1 << 30, (1 << 28) - 1];
/// The types of the elements that a buffer can be seen as, each with its scalar and its number of those.
const ELEMENTS: [(&str, u32); 12] = [
    ("uint", 1),
    ("uint8_t", 4),
    ("uint16_t", 6),
    ("uint", 1),
    ("uint", 2),
    ("uint", 3),
    ("uint", 4),
    ("uint", 12),
    ("uint8_t", 1),
    ("uint8_t", 5),
    ("uint16_t", 1),
    ("uint16_t", 2),
];
const SHARED_WORDS: u32 = 150;

struct Generator<'a> {
    rng: &'a mut Rng,
    text: String,
    /// The `int` variables in scope.
    names: Vec<String>,
    /// The element that the stores see.
    stored: usize,
    atomic: &'static str,
}

impl Generator<'_> {
    fn number(&mut self) -> i32 {
        if self.rng.u8(..25) == 0 { pick(self.rng, &EXTREMES) } else { pick(self.rng, &NUMBERS) }
    }

    /// A small `int` that is the same in all invocations of a workgroup.
    fn uniform(&mut self) -> String {
        match self.rng.u8(..8) {
            0..4 => format!("({})", self.number()),
            4 => "int(gl_WorkGroupID.x)".into(),
            _ => format!("push.numbers[{}]", self.rng.u8(..4)),
        }
    }

    fn index(&mut self, depth: u32) -> String {
        if depth == 0 || self.rng.u8(..6) == 0 {
            return self.names[self.rng.usize(..self.names.len())].clone();
        }
        let [a, uniform] = [self.index(depth - 1), self.uniform()];
        match self.rng.u8(..26) {
            24 => {
                let mask = pick(self.rng, &[15, 47, 63, 95, 127, 255]);
                format!("(({a} * 37 & {mask}) + {})", pick(self.rng, &NUMBERS))
            }
            25 => format!("int(float({a}) * {:.1})", pick(self.rng, &[0.5, 1.0, 2.0, 2.1, 4.0])),
            22 => format!("abs({a})"),
            23 => format!("({a} < 0 ? {uniform} : {a})"),
            0..3 => format!("({a} + {uniform})"),
            3 => format!("({a} - {uniform})"),
            4 => format!("({uniform} - {a})"),
            5..7 => format!("({a} * {uniform})"),
            7..10 => format!("({} * {uniform} + {a})", self.index(depth - 1)),
            10 => format!("({a} {} {uniform})", pick(self.rng, &["&", "&", "|", "^"])),
            11 => format!("({a} {} {})", pick(self.rng, &["<<", ">>"]), self.rng.u8(..6)),
            12..14 => format!("int(uint({a}) {} uint({uniform}))", pick(self.rng, &["/", "%"])),
            14 => format!("({a} {} {uniform})", pick(self.rng, &["/", "%"])),
            15 => format!("{}({a}, {uniform})", pick(self.rng, &["min", "max"])),
            16 => format!("int({}(uint({a}), uint({uniform})))", pick(self.rng, &["min", "max"])),
            17 => format!("min(max({a}, 0), {uniform})"),
            18 => format!("({} ? {a} : {a} + {uniform})", self.condition()),
            19 => format!("({} ? {a} : {})", self.condition(), self.index(depth - 1)),
            20 => format!("int(source0[{a}].words[0] % {}u)", pick(self.rng, &[3, 20, 500])),
            _ => format!("({a} + {})", self.index(depth - 1)),
        }
    }

    fn condition(&mut self) -> String {
        let left = if self.rng.u8(..4) == 0 { self.uniform() } else { self.index(1) };
        format!("{left} {} {}", pick(self.rng, &["<", "<", ">=", "==", "!="]), self.uniform())
    }

    /// Some of the `count` words of an element: all, one, or a few.
    fn words(&mut self, count: u32) -> Vec<u32> {
        match self.rng.u8(..3) {
            0 => vec![self.rng.u32(..count)],
            1 => (0..count).filter(|_| self.rng.bool()).collect(),
            _ => (0..count).collect(),
        }
    }

    fn statement(&mut self, depth: u32) {
        let index = self.index(3);
        let line = match self.rng.u8(..if depth == 0 { 7 } else { 11 }) {
            0..3 => {
                let view = self.rng.usize(..ELEMENTS.len());
                let words = self.words(ELEMENTS[view].1).into_iter();
                let reads =
                    words.map(|word| format!("mix_in(uint(source{view}[at].words[{word}]));"));
                format!("{{ int at = {index}; {} }}", reads.collect::<String>())
            }
            3..5 => {
                let (scalar, count) = ELEMENTS[self.stored];
                let write =
                    |word| format!("target[at].words[{word}] = {scalar}(at * 77 + {word} + 1);");
                format!(
                    "{{ int at = {index}; {} }}",
                    self.words(count).into_iter().map(write).collect::<String>()
                )
            }
            5 => format!("{}(counters[{index}], uint({}));", { self.atomic }, self.index(1)),
            6 => format!("mix_in(TABLE[{index}] + tile[{}]);", self.index(2)),
            7..9 => {
                let head = format!("if ({})", self.condition());
                return self.nested(head, None, depth);
            }
            _ => {
                let name = format!("i{}", self.names.len());
                let step = self.uniform();
                let trips = if self.rng.bool() { self.index(0) } else { self.uniform() };
                let head = format!(
                    "for (int {name} = {index}, n = {trips} & 3; n > 0; n--, {name} += {step})"
                );
                return self.nested(head, Some(name), depth);
            }
        };
        writeln!(self.text, "{line}").unwrap();
    }

    fn nested(&mut self, head: String, counter: Option<String>, depth: u32) {
        writeln!(self.text, "{head} {{").unwrap();
        let outer = self.names.len();
        self.names.extend(counter);
        (0..self.rng.u8(1..3)).for_each(|_| self.statement(depth - 1));
        self.names.truncate(outer);
        self.text.push_str("}\n");
    }

    /// Stores to shared memory, between barriers. The value tells the place, and which store it was.
    fn exchange(&mut self) {
        let [condition, index] = [self.condition(), self.index(3)];
        let (salt, last) = (self.rng.u8(..), SHARED_WORDS - 1);
        let store =
            format!("int at = {index}; tile[at] = min(uint(at), {last}u) * 300u + {salt}u;");
        let always = self.rng.bool();
        writeln!(self.text, "barrier();\nif ({always} || {condition}) {{ {store} }}\nbarrier();")
            .unwrap();
    }
}

fn shader(rng: &mut Rng, [x, y, z]: [u32; 3]) -> String {
    let mut text = format!(
        "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;\n"
    );
    for (view, (scalar, count)) in ELEMENTS.iter().enumerate() {
        writeln!(text, "struct Element{view} {{ {scalar} words[{count}]; }};").unwrap();
        writeln!(
            text,
            "layout(binding = 0) readonly buffer View{view} {{ Element{view} source{view}[]; }};"
        )
        .unwrap();
    }
    let stored = rng.usize(..ELEMENTS.len());
    let has_shared = rng.bool();
    let table: Vec<String> = (0..pick(rng, &[2, 7, 16, 39, 100, 256, 300]))
        .map(|_| format!("{}u", rng.u32(..)))
        .collect();
    let tile = if has_shared {
        format!("shared uint tile[{SHARED_WORDS}];")
    } else {
        "#define tile TABLE".into()
    };
    writeln!(
        text,
        "layout(binding = 1) buffer Target {{ Element{stored} target[]; }};
        layout(binding = 2) buffer Counters {{ uint counters[]; }};
        layout(binding = 3) buffer Digests {{ uint digests[]; }};
        layout(push_constant) uniform Push {{ int numbers[4]; }} push;
        const uint TABLE[] = uint[]({});\n{tile}
        uint digest = 1u;
        void mix_in(uint word) {{ digest = digest * 31u + word; }}
        void main() {{
        int x = int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y), me = int(gl_LocalInvocationIndex);
        ivec3 local = ivec3(gl_LocalInvocationID);",
        table.join(", ")
    )
    .unwrap();

    let names =
        ["x", "x", "x", "y", "me", "me", "local.x", "local.y", "local.z", "push.numbers[0]"];
    let atomic =
        pick(rng, &["atomicAdd", "atomicAdd", "atomicMax", "atomicMin", "atomicOr", "atomicXor"]);
    let mut generator =
        Generator { rng, text, names: names.map(String::from).into(), stored, atomic };
    for _ in 0..generator.rng.u8(1..6) {
        if has_shared && generator.rng.bool() {
            generator.exchange();
        }
        generator.statement(2);
    }
    let group = "gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x";
    format!("{}digests[({group}) * {}u + uint(me)] = digest;\n}}\n", generator.text, x * y * z)
}

/// Runs a shader on copies of `buffers`, and returns them as they are afterwards.
fn run(
    buffers: &[Vec<u8>],
    groups: [u32; 3],
    push: &[u8],
    at_end: bool,
    shader: impl FnOnce(&mut Dispatch<'_>),
) -> Vec<Vec<u8>> {
    let mut fenced: Vec<Fenced> = buffers.iter().map(|bytes| Fenced::new(bytes, at_end)).collect();
    let resources = (0..).zip(&mut fenced).map(|(binding, bytes)| Resource {
        slot: Slot { set: 0, binding },
        bytes: Bytes::Writable(bytes),
        texels: None,
    });
    shader(&mut Dispatch { groups, resources: resources.collect(), samplers: Vec::new(), push });
    fenced.iter().map(|bytes| bytes.to_vec()).collect()
}

fn check(seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    let workgroup = pick(rng, &WORKGROUPS);
    let source = shader(rng, workgroup);
    let options =
        raddle_glsl::Options { stage: Some(ExecutionModel::GLCompute), ..Default::default() };
    let outcome = raddle_glsl::compile("random", &source, &options, &mut |_| Err(String::new()));
    let Some(raddle_glsl::Shader { module, .. }) = outcome.value else {
        panic!("{source}\nseed {seed}: {:?}", outcome.messages)
    };

    let groups = [pick(rng, &[1, 2, 5, 35]), rng.u32(1..3), 1];
    let invocations: u32 = groups.iter().chain(&workgroup).product();
    let random = |rng: &mut Rng| {
        let length = pick(rng, &[0, 3, 4, 15, 64, 130, 1001, 4096, 4096, 30_002, 30_002]);
        std::iter::repeat_with(|| rng.u8(..)).take(length).collect()
    };
    let buffers = [random(rng), random(rng), random(rng), vec![0; 4 * invocations as usize]];
    let number = |_| if rng.u8(..12) == 0 { pick(rng, &EXTREMES) } else { pick(rng, &NUMBERS) };
    let push: Vec<u8> = (0..4).map(number).flat_map(i32::to_le_bytes).collect();

    let settings = Settings::default();
    let interpreted = raddle_interpreter::Shader::new(&module, &settings).unwrap();
    let expected = run(&buffers, groups, &push, false, |dispatch| {
        interpreted.run(dispatch, &mut |_| {}).unwrap()
    });
    for isa in
        raddle_testkit::instruction_sets().into_iter().filter(|isa| isa.name() != "avx512vbmi")
    {
        let compiled = std::panic::catch_unwind(|| {
            CpuShader::compile(&module, &settings, &Sampling::default(), isa)
        });
        let compiled = compiled
            .unwrap_or_else(|_| panic!("{source}\nseed {seed}, {isa}: the compiler panicked"))
            .unwrap();
        for at_end in [false, true] {
            let got = run(&buffers, groups, &push, at_end, |dispatch| {
                compiled.run(dispatch, 1, &|_, _| {}, &|_| {}).unwrap()
            });
            for (binding, (got, wanted)) in got.iter().zip(&expected).enumerate() {
                if let Some(byte) = got.iter().zip(wanted).position(|(got, wanted)| got != wanted) {
                    let lengths = buffers.each_ref().map(Vec::len);
                    panic!(
                        "{source}\nseed {seed}, {isa}, groups {groups:?}, lengths {lengths:?}, push {push:?}: byte {byte} of binding {binding} differs"
                    );
                }
            }
        }
    }
}

#[test]
fn random_accesses_match_the_interpreter() {
    let first = crate::effort("RADDLE_FIRST_SEED", 0);
    (first..first + crate::effort("RADDLE_SEEDS", 250)).for_each(check);
}
