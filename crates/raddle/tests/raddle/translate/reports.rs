//! The shapes that broke other structurizers, by their users' reports.

use raddle::ir::spirv::Op;
use raddle::translate::{MAX_DEPTH, Shader};
use raddle_testkit::{flow, glslc, without};

use super::{TARGET, assert_computes, assert_walks, run};

#[track_caller]
fn assert_walk(successors: &[&[usize]]) -> String {
    assert_walks(&[successors.iter().map(|targets| targets.to_vec()).collect()])
}

/// dxil-spirv, pull request 291.
#[test]
fn two_nested_loops_exit_to_one_block() {
    assert_walk(&[&[1], &[2], &[3, 5], &[2, 4], &[1, 5], &[]]);
}

/// dxil-spirv, pull request 275. No loop is added, so none can swallow the `continue`.
#[test]
fn jumps_cross_inside_a_loop() {
    let source = assert_walk(&[&[1], &[2, 3], &[4, 5], &[4, 6], &[5, 6], &[6], &[1, 7], &[]]);
    assert_eq!(source.matches("while (").count() + source.matches("for (").count(), 1, "{source}");
}

/// LLVM, issue 222555.
#[test]
fn a_cycle_has_two_entries() {
    assert_walk(&[&[1, 2], &[2, 3], &[1, 3], &[]]);
}

/// The compute shader with this body, as glslc compiles it. Each of 64 lanes has an item.
fn with_subgroups(body: &str) -> Option<Vec<u32>> {
    let head = "#version 460\n#extension GL_KHR_shader_subgroup_arithmetic : require
        layout(local_size_x = 64) in; layout(binding = 0) buffer Data { uint items[]; };";
    let source = format!("{head} void main() {{ uint lane = gl_LocalInvocationIndex; {body} }}");
    glslc(&source, "comp", TARGET)
}

/// LLVM, issue 156534.
#[test]
fn two_cases_share_a_body_with_subgroup_operations() {
    let body =
        "switch (lane % 4) { case 0: case 1: items[lane] = subgroupAdd(1); break; default: break; }
        items[lane] += 100 * subgroupAdd(1);";
    let Some(words) = with_subgroups(body) else { return };
    let Some(expected) = run(&words, &[0; 64]) else { return };
    let stripped = super::without_merges(&words);
    assert_computes(Shader::from_words(&stripped).unwrap(), &[0; 64], &expected);
}

/// Slang, issues 10198 and 7748; naga, issue 2287.
#[test]
fn a_case_continues_the_loop() {
    assert_walk(&[&[1], &[2, 7], &[3, 4, 6, 5], &[6], &[5], &[6], &[1], &[]]);
}

/// Slang, issue 7096.
#[test]
fn a_case_falls_into_the_default() {
    let source = assert_walk(&[&[1, 2, 3], &[3], &[4], &[4], &[]]);
    assert!(!source.contains("if ("), "{source}");
}

/// Slang, issue 7047.
#[test]
fn a_break_leaves_a_do_while() {
    assert_walk(&[&[1], &[3, 2], &[1, 3], &[]]);
}

/// Rust-GPU, issue 461; CubeCL, issue 1425.
#[test]
fn large_and_deep_functions_need_no_large_stack() {
    let translate = || {
        let mut rng = fastrand::Rng::with_seed(1);
        for (name, family) in flow::FAMILIES {
            let graph = family(&mut rng, if name == "nest" { 10_000 } else { 1000 });
            let mut shader = Shader::new(flow::shader([flow::walker(&mut rng, &graph)])).unwrap();
            let source = Shader::from_words(&shader.spirv().unwrap()).unwrap().glsl(0).unwrap();
            let (mut open, mut deepest) = (Vec::new(), 0);
            for line in source.lines().map(str::trim) {
                open.truncate(open.len() - usize::from(line.starts_with('}')));
                open.extend(line.ends_with('{').then_some(!line.ends_with(": {")));
                deepest = open.iter().filter(|&&is_construct| is_construct).count().max(deepest);
            }
            assert!(deepest <= MAX_DEPTH + 4, "{name}: {deepest}");
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(translate).unwrap().join().unwrap();
}

/// Rust-GPU, issue 944; DirectXShaderCompiler, issue 6222.
#[test]
fn a_subgroup_operation_before_a_break_keeps_its_invocations() {
    let body =
        "for (uint i = 0; ; i++) { if (i == lane % 4) { items[lane] = subgroupAdd(1); break; } }
        if (lane < 64) { items[lane] += 100 * subgroupAdd(1); }";
    let Some(words) = with_subgroups(body) else { return };
    let Some(expected) = run(&words, &[0; 64]) else { return };
    assert_eq!(expected[0] / 100, 4 * (expected[0] % 100), "a quarter of the lanes break together");
    // Without the merges of its ifs the function is restructured, and the loop's must still count.
    for words in [without(&words, &[Op::SelectionMerge]), words] {
        assert_computes(Shader::from_words(&words).unwrap(), &[0; 64], &expected);
    }
}

/// wgpu, issue 4514.
#[test]
fn a_switch_with_one_body_is_no_switch() {
    let source = assert_walk(&[&[1], &[2, 2, 2], &[1, 3], &[]]);
    assert!(!source.contains("switch"), "{source}");
}

/// wgpu, issue 5658.
#[test]
fn an_endless_loop_holds_two_switches_that_continue() {
    assert_walk(&[&[1, 7], &[2, 3, 6], &[6], &[4, 5, 6], &[6], &[6], &[1], &[]]);
}
