//! SPIR-V and GLSL out of any control flow, judged by `spirv-val`, glslc and a Vulkan driver.

mod foreign;
mod glsl;
mod read;
mod reports;

use fastrand::Rng;
use raddle::ir::spirv::Op;
use raddle::translate::Shader;
use raddle_testkit::{flow, glslc, validate};

const TARGET: &str = "vulkan1.1";

/// The buffer at binding 0 after one workgroup of a compute shader has run.
fn run(words: &[u32], buffer: &[u32]) -> Option<Vec<u32>> {
    validate(words, TARGET);
    crate::compute(words, buffer)
}

/// Checks that `shader` turns `buffer` into `expected`, both as SPIR-V and by way of GLSL.
#[track_caller]
fn assert_computes(mut shader: Shader, buffer: &[u32], expected: &[u32]) {
    let source = shader.glsl(0).unwrap();
    for words in [Some(shader.spirv().unwrap()), glslc(&source, "comp", TARGET)].iter().flatten() {
        if let Some(found) = run(words, buffer) {
            assert_eq!(found, expected, "{source}");
        }
    }
}

/// Checks a walk through each graph against the interpreter, and returns the GLSL.
#[track_caller]
fn assert_walks(graphs: &[flow::Graph]) -> String {
    let mut rng = Rng::with_seed(graphs.len() as u64);
    let walkers: Vec<_> = graphs.iter().map(|graph| flow::walker(&mut rng, graph)).collect();
    let expected: Vec<_> = walkers.iter().flat_map(|walker| flow::results(walker, 64)).collect();
    let mut shader = Shader::new(flow::shader(walkers)).unwrap();
    shader.simplify();
    let source = shader.glsl(0).unwrap();
    assert_computes(shader, &Vec::from_iter((0..64).cycle().take(expected.len())), &expected);
    source
}

/// The instructions of a module.
fn instructions(words: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = &words[5..];
    std::iter::from_fn(move || rest.split_off(..*rest.first()? as usize >> 16))
}

/// The module without the instructions that have these opcodes.
fn without(words: &[u32], ops: &[Op]) -> Vec<u32> {
    let kept = instructions(words).filter(|inst| ops.iter().all(|&op| inst[0] as u16 != op as u16));
    words[..5].iter().chain(kept.flatten()).copied().collect()
}

fn without_merges(words: &[u32]) -> Vec<u32> {
    without(words, &[Op::SelectionMerge, Op::LoopMerge])
}

#[test]
fn each_family_of_graphs_computes_what_the_interpreter_does() {
    let mut rng = Rng::with_seed(1);
    assert_walks(&flow::FAMILIES.map(|(_, family)| family(&mut rng, 16)));
}

#[test]
fn random_graphs_compute_what_the_interpreter_does() {
    for seed in crate::seeds(2) {
        let mut rng = Rng::with_seed(seed);
        let graphs = (4..24).map(|size| flow::random(&mut rng, size));
        assert_walks(&Vec::from_iter(graphs.filter(|graph| flow::ways_out(graph)[0].is_some())));
    }
}

#[test]
fn pointers_and_handles_are_computed_again_where_new_edges_pass_them() {
    let text = r#"
        struct s0 [Block] { array<f32x2, _, 8> [Offset 0] }
        global g0: ptr<StorageBuffer, s0> [DescriptorSet 0, Binding 0]
        global g1: ptr<UniformConstant, sampled<image<f32 Dim2D Unknown 0>>> [DescriptorSet 0, Binding 1]
        global g2: ptr<Input, i32> [Location 0, Flat]
        entry Fragment f0 "main" [OriginUpperLeft] ()
        function f0 -> void {
        start:
            %n: i32 = load g2
            %a: bool = slt %n, 5
            branch %a, make, other
        make:
            jump again(0)
        again(%j: i32):
            %k: i32 = iadd %j, 1
            %b: bool = slt %k, %n
            branch %b, inner, other
        inner:
            %pointer: ptr<StorageBuffer, f32x2> = access g0, 0, %k
            %texture: sampled<image<f32 Dim2D Unknown 0>> = load g1
            %c: bool = ieq %k, 3
            branch %c, use, again(%k)
        use:
            %at: f32x2 = load %pointer
            %texel: f32x4 = image_sample_implicit_lod %texture, %at
            %two: f32x2 = shuffle %texel, %texel, #0, #1
            store %pointer, %two
            jump other
        other:
            return
        }"#;
    let mut shader = Shader::new(raddle::ir::text::parse(text).unwrap()).unwrap();
    glslc(&shader.glsl(0).unwrap(), "frag", TARGET);
    validate(&shader.spirv().unwrap(), TARGET);
    assert_eq!(shader.module().to_string().matches("load g1").count(), 2);
}

#[test]
fn a_join_with_more_edges_than_a_phi_holds_is_written() {
    let mut rng = Rng::with_seed(1);
    let graph = flow::chain(34_000, |block| vec![1.max(block / 20_000)]);
    let mut shader = Shader::new(flow::shader([flow::walker(&mut rng, &graph)])).unwrap();
    shader.simplify();
    let walker = |shader: &Shader| shader.module().functions.values().last().unwrap().clone();
    let expected = flow::results(&walker(&shader), 1);
    assert!(shader.spirv().is_ok());
    assert_eq!(flow::results(&walker(&shader), 1), expected);
}

#[test]
fn code_that_nothing_reaches_is_never_looked_at() {
    let text = r#"
        global g0: ptr<Private, f32>
        entry Vertex f0 "main" [] ()
        function f0 -> void {
            %variable = local f32
        start:
            store %variable, 1.0
            return
        lost:
            %cycle: ptr<Private, f32> = access %cycle
            store %cycle, 1.0
            load
            jump lost(1)
        }"#;
    let shader = Shader::new(raddle::ir::text::parse(text).unwrap()).unwrap();
    for passes in [Shader::simplify, Shader::optimize] {
        let mut shader = shader.clone();
        passes(&mut shader);
        validate(&shader.spirv().unwrap(), TARGET);
    }
}

#[test]
fn variables_that_would_meet_too_often_stay_in_memory() {
    let each = |item: &dyn Fn(usize) -> String| (0..2000).map(item).collect::<String>();
    let source = format!(
        "#version 450\nlayout(binding = 0) buffer B {{ int x; }};
         void main() {{ {} switch (x) {{ {} }} {} }}",
        each(&|it| format!("int v{it} = 0;")),
        each(&|it| format!("case {it}: v{it} = x; break;")),
        each(&|it| format!("x += v{it};")),
    );
    let words = raddle::glsl::Compiler::new().optimize(true).compile("a.comp", &source).unwrap();
    assert!(words.output.len() < 2_000_000, "{}", words.output.len());
}
