//! What users of other GLSL compilers have reported, each with the result that they wanted.

use raddle::glsl::Included;
use raddle::ir::spirv::Op;

use super::{build, compiler, find};

const COMBINED_SAMPLER: &str = "#version 450
layout(binding = 0) uniform sampler2D photo;
layout(location = 0) out vec4 pixel;
void main() { pixel = texture(photo, gl_FragCoord.xy / 64.0); }";

#[test]
fn pragma_once_works() {
    let source = "#version 450
        #extension GL_GOOGLE_include_directive : require
        #include \"once.glsl\"
        #include \"../shaders/once.glsl\"
        void main() { gl_Position = vec4(half_of(1.0)); }";
    let text = "#pragma once\nfloat half_of(float x) { return x * 0.5; }";
    let compiler =
        compiler().includer(move |it| Ok(Included { name: it.name.into(), text: text.into() }));
    assert_eq!(find(&build(&compiler, "a.vert", source), Op::Function).len(), 2);
}

/// There is no table to build, so a new thread with a small stack needs no set-up and no lock.
#[test]
fn the_first_compilation_is_like_any_other() {
    let compiler = compiler();
    let compile = || compiler.compile("a.frag", COMBINED_SAMPLER).unwrap().output;
    let results: Vec<_> = std::thread::scope(|scope| {
        let spawn = |_| {
            std::thread::Builder::new().stack_size(128 << 10).spawn_scoped(scope, compile).unwrap()
        };
        (0..8)
            .map(spawn)
            .collect::<Vec<_>>()
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    });
    assert!(results.iter().all(|words| *words == compile()));
}

#[test]
fn compiling_shaders_needs_no_native_code_and_no_other_back_end() {
    let arguments = [
        "tree",
        "--offline",
        "-p",
        "raddle",
        "--no-default-features",
        "-e",
        "normal,build",
        "--prefix",
        "none",
    ];
    let tree = std::process::Command::new(env!("CARGO")).args(arguments).output().unwrap();
    let tree = String::from_utf8(tree.stdout).unwrap();
    let packages: Vec<_> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(packages.contains(&"raddle-glsl"));
    for unwanted in ["cc", "cmake", "raddle-jit", "raddle-gpu", "ash", "png"] {
        assert!(!packages.contains(&unwanted), "{unwanted}");
    }
}

/// Full inlining would make 2^40 copies.
#[test]
fn optimizing_stays_in_proportion() {
    let mut source = String::from("#version 450\nlayout(binding = 0) buffer B { float x; };\n");
    source += "float f0(float a) { return sin(a); }\n";
    for level in 1..=40 {
        source +=
            &format!("float f{level}(float a) {{ return f{0}(a) + f{0}(a + 1.0); }}\n", level - 1);
    }
    let compiled =
        compiler().optimize(true).compile("a.comp", &(source + "void main() { x = f40(x); }"));
    assert!(compiled.unwrap().output.len() < 400_000);
}
