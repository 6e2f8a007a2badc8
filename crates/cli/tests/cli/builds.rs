//! The projects in `examples/embed` build with Raddle in glslang's place, and notice a changed include.

use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use raddle_testkit::Tool;

use crate::{Folder, RADDLE};

/// Sets the project up in the folder `out`, by a program with these arguments, and builds it thrice.
fn builds_and_rebuilds(program: &str, arguments: &[&str]) {
    // A build system would start the command without its emulator.
    if std::env::var_os("RADDLE_EMULATOR").is_some() {
        return;
    }
    let [Some(setup), Some(ninja), Some(_)] = [program, "ninja", "cc"].map(Tool::find) else {
        return;
    };
    let folder = Folder::new(&format!("builds-{program}"));
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/embed");
    for file in std::fs::read_dir(example).unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), folder.0.join(file.file_name())).unwrap();
    }
    let links = folder.0.join("bin");
    std::fs::create_dir(&links).unwrap();
    for name in ["glslang", "glslangValidator", "glslc"] {
        std::os::unix::fs::symlink(RADDLE, links.join(name)).unwrap();
    }
    let path = format!("{}:{}", links.display(), std::env::var("PATH").unwrap());
    let run = |command: &mut Command| {
        let output = command.env("PATH", &path).current_dir(&folder.0).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success(), "{text}");
        text
    };
    let build = || run(ninja.command().args(["-C", "out"]));
    let width = || run(&mut Command::new(folder.0.join("out/embed")));

    run(setup
        .command()
        .args(arguments)
        .env("CMAKE_PREFIX_PATH", &folder.0)
        .env_remove("VULKAN_SDK"));
    let rules = String::from_utf8(folder.read("out/build.ninja")).unwrap();
    assert!(rules.contains(&format!("builds-{program}/bin/glslang")), "{rules}");
    build();
    assert_eq!(width(), "64\n");
    assert!(build().contains("no work to do"));
    folder.write("width.glsl", "#define WIDTH 32\n");
    // The file system's own clock may not have moved since the build.
    let include = std::fs::File::open(folder.0.join("width.glsl")).unwrap();
    include.set_modified(SystemTime::now()).unwrap();
    build();
    assert_eq!(width(), "32\n");
}

#[test]
fn meson_with_the_command_of_dxvk() {
    builds_and_rebuilds("meson", &["setup", "out"]);
}

#[test]
fn cmake_through_find_vulkan() {
    // The example needs neither Vulkan's headers nor its loader, but FindVulkan wants their paths.
    let stand_ins = ["-DVulkan_INCLUDE_DIR=.", "-DVulkan_LIBRARY=unused"];
    builds_and_rebuilds("cmake", &[&["-GNinja", "-S.", "-Bout"][..], &stand_ins].concat());
}
