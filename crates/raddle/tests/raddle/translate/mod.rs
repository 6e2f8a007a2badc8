//! SPIR-V and GLSL out of any control flow, judged by `spirv-val`, glslc and a Vulkan driver.

mod glsl;
mod read;
mod reports;

use fastrand::Rng;
use raddle::ir::spirv::Op;
use raddle::translate::Shader;
use raddle_testkit::{flow, glslc, validate, without};

const TARGET: &str = "vulkan1.1";

/// The buffer at binding 0 after one workgroup of a compute shader has run.
fn run(words: &[u32], buffer: &[u32]) -> Option<Vec<u32>> {
    validate(words, TARGET);
    raddle_testkit::compute(words, buffer)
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
    for seed in raddle_testkit::seeds(2) {
        let mut rng = Rng::with_seed(seed);
        let graphs = (4..24).map(|size| flow::random(&mut rng, size));
        assert_walks(&Vec::from_iter(graphs.filter(|graph| flow::ways_out(graph)[0].is_some())));
    }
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
