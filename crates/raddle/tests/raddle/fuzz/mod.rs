//! Short, seeded runs of the fuzzers' checks, and the inputs on which those once failed.

#[expect(unreachable_pub, reason = "the fuzzers' library exports these")]
mod checks;
mod findings;

use std::path::Path;

use fastrand::Rng;

/// Checks each seed of `target`, and so many changed ones, unless `RADDLE_SEEDS` says otherwise.
fn fuzz(target: &str, check: fn(&[u8]), runs: u64) {
    let seeds = checks::seeds::of(target, &Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    let changed = raddle_testkit::seeds(runs).map(|seed| {
        let rng = &mut Rng::with_seed(seed);
        let [data, other] = [(); 2].map(|()| &seeds[rng.usize(..seeds.len())]);
        checks::mutate(rng, data, other)
    });
    for data in seeds.iter().cloned().chain(changed) {
        let outcome = std::panic::catch_unwind(|| check(&data));
        assert!(outcome.is_ok(), "the input was b\"{}\"", data.escape_ascii());
    }
}

#[test]
fn postfix() {
    fuzz("postfix", checks::postfix, 1000);
}

#[test]
fn infix() {
    fuzz("infix", checks::infix, 500);
}

#[test]
fn glsl() {
    fuzz("glsl", checks::glsl, 300);
}

#[test]
fn hooks() {
    fuzz("hooks", checks::hooks, 500);
}

#[test]
fn module() {
    fuzz("module", checks::module, 200);
}

#[test]
fn spirv() {
    fuzz("spirv", checks::spirv, 500);
}

#[test]
fn ir() {
    fuzz("ir", checks::ir, 500);
}

#[test]
fn writers() {
    fuzz("writers", checks::writers, 100);
}

#[test]
fn dispatch() {
    fuzz("dispatch", checks::dispatch, 300);
}

#[test]
fn each_part_of_a_shader_has_its_values_compared() {
    for part in include_str!("invocations.glsl").split("\n\n") {
        assert_eq!(checks::dispatch::compares_values(part.as_bytes()), Some(true), "{part}");
    }
}
