//! A few seeds of the differential tests. `RADDLE_SEEDS` asks for another number of them.

use std::process::Command;

use raddle_testkit::{Tool, skip};

#[test]
fn random_shaders_agree_with_glslc_on_every_route() {
    check_on_vulkan("glslc", 12);
}

#[test]
fn random_shaders_agree_with_glslc_in_other_languages() {
    check_on_vulkan("targets", 4);
}

fn check_on_vulkan(suite: &str, seeds: u64) {
    if ["glslc", "spirv-opt", "spirv-val"].into_iter().any(|name| Tool::find(name).is_none()) {
        return;
    }
    if raddle::pixel::Gpu::open(None).is_err() {
        return skip(raddle_testkit::Need::Vulkan);
    }
    check(suite, seeds);
}

#[test]
fn random_compute_shaders_agree_with_the_interpreter_on_every_route() {
    // The suites take what routes they can. These report the others as skipped.
    raddle_testkit::instruction_sets();
    raddle_testkit::gpu();
    Tool::find("glslc");
    check("shaders", 9);
    check("kernels", 16);
    check("images", 10);
}

fn check(suite: &str, seeds: u64) {
    let seeds = format!("{:?}", raddle_testkit::seeds(seeds));
    let folder = format!("{}/{suite}", env!("CARGO_TARGET_TMPDIR"));
    let output = Command::new(env!("CARGO_BIN_EXE_raddle-difftest"))
        .args([suite, "check", &seeds, &folder])
        .output()
        .unwrap();
    let said = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&said));
}
