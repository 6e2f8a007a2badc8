//! glslang's command line, with the habits that build systems rely on.

use raddle_testkit::{to_words, validate};

use crate::{Folder, RADDLE};

const FRAGMENT: &str =
    "#version 450\nlayout(location = 0) out vec4 color;\nvoid main() { color = vec4(1.0); }\n";
const VERTEX: &str = "#version 450\nvoid main() { gl_Position = vec4(0.0); }\n";

fn folder(name: &str) -> Folder {
    let folder = Folder::new(&format!("glslang-{name}"));
    folder.write("a.frag", FRAGMENT);
    folder
}

/// The status, standard output and standard error of a command, whose words have spaces between them.
fn run(folder: &Folder, line: &str) -> (i32, String, String) {
    let words: Vec<_> = std::iter::once("glslang").chain(line.split(' ')).collect();
    let output = folder.pipe(&words, FRAGMENT.as_bytes());
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    (output.status.code().unwrap(), text(&output.stdout), text(&output.stderr))
}

/// The standard output of a command that must succeed.
#[track_caller]
fn succeed(folder: &Folder, line: &str) -> String {
    let (status, out, err) = run(folder, line);
    assert_eq!(status, 0, "{err}");
    out
}

#[track_caller]
fn assembly(folder: &Folder, line: &str) -> String {
    succeed(folder, &format!("-H {line}"))
}

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

#[test]
fn it_answers_to_both_names() {
    let folder = folder("names");
    for name in ["glslang", "glslangValidator"] {
        let program = folder.0.join(format!("{name}{}", std::env::consts::EXE_SUFFIX));
        std::fs::hard_link(RADDLE, &program).unwrap();
        let output =
            folder.command_named(&program, &["-V", "a.frag", "-o", "a.spv"]).output().unwrap();
        assert_eq!((&output.stdout[..], &output.stderr[..]), (&b""[..], &b"a.frag\n"[..]));
        validate(&to_words(&folder.read("a.spv")), "vulkan1.0");
        std::fs::remove_file(folder.0.join("a.spv")).unwrap();
    }
}

#[test]
fn the_probes_of_builds_succeed() {
    let folder = folder("probes");
    for probe in ["--version", "--quiet --version", "--version --depfile x", "-v -V missing.frag"] {
        let version = succeed(&folder, probe);
        assert!(
            version.starts_with("Glslang Version: 11:16.6.0\n") && version.lines().count() == 9
        );
    }
    assert_eq!(succeed(&folder, "-dumpversion"), "11:16.6.0\n");
    assert_eq!(folder.names(), ["a.frag"]);
}

#[test]
fn the_targets_decide_the_version() {
    let folder = folder("target");
    for (flags, minor) in [
        ("-V100", 0),
        ("--client vulkan100", 0),
        ("--target-env vulkan1.1", 3),
        ("--target-env vulkan1.4 -V", 6),
        ("-V --target-env spirv1.5", 5),
        ("--target-env spirv1.4 --target-env vulkan1.1", 4),
    ] {
        succeed(&folder, &format!("{flags} a.frag"));
        assert_eq!(to_words(&folder.read("frag.spv"))[1], 0x1_0000 | minor << 8, "{flags}");
    }
}

#[test]
fn the_stage_comes_from_the_name_or_from_a_flag() {
    let folder = folder("stage");
    folder.write("b.frag.glsl", FRAGMENT);
    folder.write("c.vert", FRAGMENT);
    succeed(&folder, "-V a.frag -o -");
    for inputs in ["b.frag.glsl", "c.vert -S frag", "--stdin -S frag"] {
        succeed(&folder, &format!("-V {inputs} -o out"));
        assert_eq!(folder.read("out"), folder.read("-"));
    }
    assert_eq!(run(&folder, "-V --stdin -S frag").2, "stdin\n");
    let piped = folder.pipe(&["glslang", "-V", "a.frag", "-o", "/dev/stdout"], &[]);
    assert_eq!(piped.stdout, folder.read("-"));
}

#[test]
fn a_module_can_be_a_list_or_a_header() {
    let folder = folder("header");
    succeed(&folder, "-V a.frag -o a.spv");
    let words: Vec<_> =
        to_words(&folder.read("a.spv")).iter().map(|it| format!("{it:#010x}")).collect();
    let rows: Vec<_> = words.chunks(8).map(|row| format!("\t{}", row.join(","))).collect();
    let rows = rows.join(",\n");
    succeed(&folder, "-V a.frag -x -o a.h");
    assert_eq!(text(&folder, "a.h"), format!("\t// 1116.6.0\n{rows}\n"));
    assert_eq!(run(&folder, "-V --quiet a.frag --vn code"), (0, "".into(), "".into()));
    let header =
        format!("\t// 1116.6.0\n\t #pragma once\nconst uint32_t code[] = {{\n{rows}\n}};\n");
    assert_eq!(text(&folder, "frag.spv"), header);
}

#[test]
fn includes_are_sought_beside_every_includer_and_listed_in_the_rule() {
    let folder = folder("includes");
    for name in ["src/lib", "my headers"] {
        std::fs::create_dir_all(folder.0.join(name)).unwrap();
    }
    folder.write("src/b.vert", format!("{VERTEX}#include \"lib/c.h\"\n#include \"e.h\"\n"));
    folder.write("src/lib/c.h", "#include \"d.h\"\n");
    folder.write("src/lib/e.h", "#error this is beside a file that has ended\n");
    folder.write("src/d.h", "");
    folder.write("my headers/e.h", "");
    folder.succeed(&["glslang", "-V", "src/b.vert", "a.frag", "-Imy headers", "--depfile", "rule"]);
    let sources = "src/b.vert a.frag src/lib/c.h src/d.h my\\ headers/e.h";
    assert_eq!(text(&folder, "rule"), format!("vert.spv: {sources}\nfrag.spv: {sources}\n"));
}

#[test]
fn macros_and_the_preamble_come_after_the_version() {
    let folder = folder("preamble");
    folder.write(
        "b.comp",
        "// first\n#version 450\nint64_t x = X + __LINE__ EMPTY;\nY void main() {}\n",
    );
    let flags = ["glslang", "-DX=1", "--D", "EMPTY", "-DY=2", "-UY", "--P", "#define Y", "b.comp"];
    let extension = "-P#extension GL_ARB_gpu_shader_int64 : require";
    folder.fail(2, &[&flags[..], &["-V"]].concat());
    folder.succeed(&[&flags[..], &["-V", extension]].concat());
    let preprocessed = folder.succeed(&[&flags[..], &["-E", extension]].concat());
    assert!(preprocessed.contains("x = 1 + 3;"), "{preprocessed}");
    folder.write("c.comp", preprocessed);
    succeed(&folder, "-V c.comp -o c.spv");
    assert_eq!(folder.read("c.spv"), folder.read("comp.spv"));

    folder.write("d.comp", "int64_t x;\nvoid main() {}\n");
    folder.succeed(&["glslang", "-V", "--glsl-version", "450", extension, "d.comp"]);
    assert!(run(&folder, "-V a.frag -P#what").2.contains("ERROR: <preamble>:1: "));
}

#[test]
fn names_stay_unless_they_are_stripped() {
    let folder = folder("debug");
    folder.write(
        "b.comp",
        "#version 450\nshared int x;\nvoid f() { x = 1; }\nvoid main() { f(); }\n",
    );
    for (flags, expected) in [
        ("-Od", [true, false, true]),
        ("-Os", [true, false, false]),
        ("-Os -g", [true, true, false]),
        ("-Os -gVS", [true, true, true]),
        ("-g0 -g", [false, false, true]),
    ] {
        let text = assembly(&folder, &format!("b.comp {flags}"));
        let found = ["OpName", "OpString", "OpFunctionCall"].map(|op| text.contains(op));
        assert_eq!(found, expected, "{flags}");
    }
}

#[test]
fn entry_points_and_bindings_can_be_changed() {
    let folder = folder("interface");
    assert!(assembly(&folder, "a.frag -e shade --sep main").contains("\"shade\""));
    folder.write(
        "b.frag",
        "#version 450\nuniform U { vec4 u; };\nout vec4 c;\nvoid shade() { c = u; }",
    );
    let (status, out, err) =
        run(&folder, "-H b.frag --amb --aml --sub frag 7 --sub vert 9 -e e --sep shade");
    assert!(status == 0 && out.contains("Binding 7") && out.contains("Location 0"), "{out}{err}");
    assert!(err.starts_with("ERROR: Source entry point must be \"main\"\n"));
}

#[test]
fn the_limits_are_those_of_glslang_or_of_a_file() {
    let folder = folder("limits");
    folder.write(
        "b.comp",
        "#version 450\nlayout(local_size_x = gl_MaxDrawBuffers) in;\nvoid main() {}",
    );
    assert!(assembly(&folder, "b.comp").contains("LocalSize 32 1 1"));
    folder
        .write("my.conf", succeed(&folder, "-c").replace("MaxDrawBuffers 32", "MaxDrawBuffers 5"));
    assert!(assembly(&folder, "b.comp my.conf").contains("LocalSize 5 1 1"));
}

#[test]
fn messages_have_the_form_of_glslang() {
    let folder = folder("messages");
    folder.write("b.vert", "#version 450\n#extension GL_none : enable\nvoid main() { oops; }");
    let (status, out, err) = run(&folder, "-V a.frag b.vert --depfile rule");
    assert_eq!((status, &*out), (2, "SPIR-V is not generated for failed compile or link\n"));
    let starts = [
        "a.frag",
        "b.vert",
        "WARNING: b.vert:2: '' : extension not supported: GL_none",
        "ERROR: b.vert:3: '' : unknown variable `oops`",
        "ERROR: 1 compilation errors.  No code generated.",
    ];
    assert!(
        err.lines().count() == 5 && err.lines().zip(starts).all(|(a, b)| a.starts_with(b)),
        "{err}"
    );
    assert_eq!(folder.names(), ["a.frag", "b.vert"]);
    assert!(
        run(&folder, "-V --quiet -w --error-column b.vert").2.starts_with("ERROR: b.vert:3:15: ")
    );
    assert!(run(&folder, "-V --enhanced-msgs b.vert").2.contains("^^^^"));
    assert_eq!(run(&folder, "-V -s b.vert").2, "");
}

#[test]
fn what_glslang_finds_by_linking_has_the_status_3() {
    let folder = folder("link");
    for code in
        ["void f() {}", "void f(); void main() { f(); }", "void f() { f(); } void main() { f(); }"]
    {
        folder.write("b.frag", format!("#version 450\n{code}"));
        let (status, _, err) = run(&folder, "-V --quiet b.frag");
        assert!(
            status == 3 && err.starts_with("ERROR: Linking fragment stage: b.frag:2: "),
            "{err}"
        );
    }
    folder.write("b.vert", VERTEX.replace("void", "layout(location = 0) out float x;\nvoid"));
    folder.write(
        "b.frag",
        FRAGMENT.replace("void", "layout(location = 0) flat in int x;\nvoid").replace("1.0", "x"),
    );
    succeed(&folder, "-V b.vert b.frag");
    succeed(&folder, "-V --validate-io b.vert a.frag");
    assert_eq!(run(&folder, "-V --validate-io b.vert b.frag").0, 3);
}

#[test]
fn the_files_of_a_stage_are_joined() {
    let folder = folder("join");
    let main = FRAGMENT.replace("void", "float shade();\nvoid").replace("1.0", "shade()");
    folder.write("main.frag", main);
    folder.write("shade.frag", "#version 450\n#include \"half.h\"\nfloat shade() { return HALF; }");
    folder.write("half.h", "#define HALF 0.5\n");
    folder.write("a.vert", VERTEX);
    assert!(assembly(&folder, "main.frag a.vert shade.frag --depfile rule").contains(" 0.5\n"));
    validate(&to_words(&folder.read("frag.spv")), "vulkan1.0");
    assert!(text(&folder, "rule").ends_with("\nvert.spv: main.frag a.vert shade.frag half.h\n"));
    assert_eq!(run(&folder, "-V main.frag shade.frag a.frag").0, 3);
    // glslang finds a missing location when it compiles.
    folder.write("b.frag", "#version 450\nout vec4 c;\nvoid main() { c = vec4(1); }");
    assert_eq!(run(&folder, "-V b.frag").0, 2);
    assert_eq!(run(&folder, "-V b.frag shade.frag").0, 2);
}

#[test]
fn a_wrong_command_line_has_the_status_1_and_says_why() {
    let folder = folder("usage");
    folder.write("a.vert", VERTEX);
    for (line, reason) in [
        ("a.frag", "-V is needed"),
        ("a.frag -o x", "-o needs -V"),
        ("--target-env spirv1.3 a.frag", "-V is needed"),
        ("--target-env=vulkan1.1 a.frag", "without `=`"),
        ("--target-env opengl a.frag", "only for Vulkan"),
        ("-G a.frag", "lacks SPIR-V for OpenGL"),
        ("-V -R a.frag", "lacks relaxed rules"),
        ("-V -D a.frag", "lacks HLSL"),
        ("-V a.frag.hlsl", "lacks HLSL"),
        ("-V -I . a.frag", "no space"),
        ("-V -E a.frag", "-E cannot"),
        ("-V a.glsl", "tells no stage"),
        ("-V --stdin", "needs -S"),
        ("-V --sub 4 1 a.frag", "all sets alike"),
        ("-V a.vert a.frag -o x", "several stages"),
        ("-V --what a.frag", "unknown option `--what`"),
        ("-V", "nothing to compile"),
        ("-V missing.frag", "cannot read missing.frag"),
        ("-V --quiet a.frag -o a.frag", "would be overwritten"),
        ("-V --quiet a.frag --depfile missing/rule", "cannot write"),
    ] {
        let (status, _, err) = run(&folder, line);
        assert!(
            status == 1 && err.starts_with("glslang: Error: ") && err.contains(reason),
            "{line}: {err}"
        );
    }
    assert!(run(&folder, "-V -z").2.ends_with("`-z` (use -h for usage)\n"));
    assert_eq!(folder.names(), ["a.frag", "a.vert"]);
}
