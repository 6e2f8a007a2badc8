//! The examples in the manual and in `--help` work.

use std::path::Path;

use raddle_testkit::Tool;

use crate::Folder;
use crate::dispatch::{ADD, ZOOM, npy};
use crate::pixel::{encode, y4m};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// `raddle`, and stand-ins for the programs that the examples pipe to and from.
const PRELUDE: &str = r#"set -eo pipefail
raddle() { "$RADDLE" "$@"; }
vspipe() { cat in.y4m; }
x264() { grep -c FRAME; }
dot() { grep -c digraph; }
jq() { grep -c entry_points; }
HOME=$PWD PROFILE=profile.ps1
mkdir -p include .zfunc .config/fish/completions .local/share/bash-completion/completions
raddle compile blur.comp -o blur.comp.spv
cp blur.comp.spv tangled.spv
"#;

const FILES: &[(&str, &str)] = &[
    ("blur.expr", "x[-1,0] x[1,0] + 2 /"),
    ("blur.comp", "#version 450\nlayout(local_size_x_id = 0) in;\nvoid main() {}"),
    ("add.comp", ADD),
    ("zoom.comp", ZOOM),
    ("sky.vert", "#version 450\nvoid main() { gl_Position = vec4(0); }"),
    ("sky.frag", "#version 450\nlayout(location = 0) out vec4 c;\nvoid main() { c = vec4(1); }"),
    (
        "sprite.glsl",
        "layout(constant_id = auto) const bool use_fog = false;
        #pragma MSP stage(fragment)\nvoid main() { out float fog = float(use_fog); }",
    ),
];

fn page(name: &str) -> String {
    std::fs::read_to_string(Path::new(ROOT).join("docs").join(name)).unwrap()
}

/// The texts that are fenced as `language`.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").filter_map(|it| it.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn every_example_of_the_command_runs() {
    let Some(bash) = Tool::find("bash") else { return };
    // Some examples are too large for the interpreter or an emulator, and others show machine code.
    if raddle_testkit::targets().is_empty() || std::env::var_os("RADDLE_EMULATOR").is_some() {
        return;
    }
    let folder = Folder::new("manual");
    FILES.iter().for_each(|(name, text)| folder.write(name, text));
    for name in ["before.png", "after.png", "noisy.png", "in.png", "shot0001.png"] {
        folder.write(name, encode(8, png::ColorType::Rgb, png::BitDepth::Eight, &[9; 192]));
    }
    for name in ["x.npy", "y.npy"] {
        folder.write(name, npy("<u4", "(4,)", &[7; 16]));
    }
    folder.write("in.y4m", y4m("W8 H8", &[&[9; 96]]));
    for name in ["", "blur.infix", "mandelbrot.expr", "upscale.glsl"] {
        let link = folder.0.join(if name.is_empty() { "examples" } else { name });
        std::os::unix::fs::symlink(Path::new(ROOT).join("examples").join(name), link).unwrap();
    }
    let pages = [
        "cli",
        "compute",
        "control-flow",
        "glslang",
        "glslc",
        "gpu",
        "hooks",
        "install",
        "performance",
        "reflection",
        "run",
        "targets",
    ]
    .map(|name| page(&format!("{name}.md")));
    let helps = ["--help", "compile", "glslang", "reflect", "dispatch", "run", "completions"]
        .map(|it| folder.succeed(&[it, "--help"]));
    let in_pages = pages.iter().flat_map(|it| blocks(it, "sh")).flat_map(str::lines);
    let in_helps = helps.iter().flat_map(|it| it.lines()).filter_map(|it| it.strip_prefix("  "));
    let lines =
        in_pages.chain(in_helps).filter(|it| it.starts_with("raddle ") || it.contains("| raddle "));
    let lines: Vec<_> = lines.filter(|it| !it.contains("gpu") || crate::pixel::has_gpu()).collect();
    assert!(lines.len() > 30);
    for line in lines {
        let mut command = bash.command();
        command.args(["-c", &format!("{PRELUDE}{line}")]).env("RADDLE", crate::RADDLE);
        let output = command.current_dir(&folder.0).output().unwrap();
        assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn the_example_of_reflection_gives_its_json() {
    let (folder, page) = (Folder::new("manual-reflection"), page("reflection.md"));
    folder.write("a.glsl", blocks(&page, "glsl")[0]);
    let parse = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    assert_eq!(parse(&folder.succeed(&["reflect", "a.glsl"])), parse(blocks(&page, "json")[0]));
}
