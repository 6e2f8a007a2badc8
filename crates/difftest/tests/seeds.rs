//! A few seeds of the differential test. `RADDLE_SEEDS` asks for another number of them.

use std::process::Command;

use raddle_testkit::{Tool, skip};

#[test]
fn random_shaders_agree_with_glslc_on_every_route() {
    if ["glslc", "spirv-opt", "spirv-val"].into_iter().any(|name| Tool::find(name).is_none()) {
        return;
    }
    if raddle::pixel::Gpu::open(None).is_err() {
        return skip(raddle_testkit::Need::Vulkan);
    }
    let seeds = format!("0..{}", std::env::var("RADDLE_SEEDS").unwrap_or("12".into()));
    let output = Command::new(env!("CARGO_BIN_EXE_raddle-difftest"))
        .args(["check", &seeds, env!("CARGO_TARGET_TMPDIR")])
        .output()
        .unwrap();
    let said = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&said));
}
