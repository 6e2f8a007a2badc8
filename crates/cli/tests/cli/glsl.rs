//! glslc's command line, with the habits that build systems rely on.

use raddle_testkit::{Tool, to_words, validate};

use crate::Folder;

const FRAGMENT: &str =
    "#version 450\nlayout(location = 0) out vec4 color;\nvoid main() { color = vec4(1.0); }\n";

fn folder(name: &str) -> Folder {
    let folder = Folder::new(&format!("glsl-{name}"));
    folder.write("a.frag", FRAGMENT);
    folder
}

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

#[test]
fn the_target_decides_the_version() {
    let folder = folder("target");
    for (flags, minor) in [
        (&[][..], 0),
        (&["--target-env=vulkan1.1"], 3),
        (&["--target-env=vulkan1.4"], 6),
        (&["--target-spv=spv1.4", "--target-env=vulkan1.1"], 4),
    ] {
        let output = folder.pipe(&[&["compile", "a.frag", "-o", "-"], flags].concat(), &[]);
        assert_eq!(
            (to_words(&output.stdout)[1], &output.stderr[..]),
            (0x1_0000 | minor << 8, &[][..])
        );
    }
}

#[test]
fn the_stage_comes_from_the_name_or_from_a_flag() {
    let folder = folder("stage");
    folder.write("plain.glsl", FRAGMENT);
    folder.succeed(&["compile", "a.frag"]);
    validate(&to_words(&folder.read("a.spv")), "vulkan1.0");
    for args in [
        &["-fshader-stage=fragment", "plain.glsl"],
        &["plain.glsl", "-fshader-stage=frag"],
        &["-fshader-stage=frag", "-"],
    ] {
        let output =
            folder.pipe(&[&["compile", "-o", "-"], &args[..]].concat(), FRAGMENT.as_bytes());
        assert_eq!(output.stdout, folder.read("a.spv"));
    }
    assert!(folder.fail(1, &["compile", "plain.glsl"]).contains("the stage is unknown"));
}

#[test]
fn several_inputs_compile_apart_and_one_failure_spoils_no_other() {
    let folder = folder("several");
    folder.write("b.vert", "#version 450\nvoid main() { oops; }");
    folder.write("c.comp.glsl", "#version 450\nvoid main() {}");
    let message =
        folder.fail(1, &["compile", "-c", "a.frag", "b.vert", "missing.vert", "c.comp.glsl"]);
    assert!(
        message.starts_with("b.vert:2:15: error: unknown variable `oops`")
            && message.ends_with("2 errors generated.\n"),
        "{message}"
    );
    assert_eq!(folder.names(), ["a.frag", "a.frag.spv", "b.vert", "c.comp.glsl", "c.comp.spv"]);
    assert!(folder.fail(2, &["compile", "a.frag", "b.vert"]).contains("add -c"));
    assert!(folder.fail(2, &["compile", "-c", "a.frag", "./a.frag"]).contains("both be written"));
}

#[test]
fn includes_and_macros_reach_the_shader_and_the_rule() {
    let folder = folder("includes");
    std::fs::create_dir(folder.0.join("caf\u{e9} $lib")).unwrap();
    folder.write("caf\u{e9} $lib/one.glsl", b"// Latin-1: caf\xE9\n#include \"two.glsl\"\n");
    folder.write("caf\u{e9} $lib/two.glsl", "#ifdef ON\nconst float SHADE = VALUE;\n#endif\n");
    folder.write(
        "b.frag",
        FRAGMENT.replace("void", "#include <one.glsl>\nvoid").replace("1.0", "SHADE"),
    );
    let base = ["compile", "b.frag", "-DON", "-DVALUE=1.0", "-I", "caf\u{e9} $lib", "-O"];
    let sources = "b.frag caf\u{e9}\\ $$lib/one.glsl caf\u{e9}\\ $$lib/two.glsl\n";
    folder.succeed(&[&base[..], &["-o", "./out.spv", "-MD", "-MF", "rule"]].concat());
    assert_eq!(text(&folder, "rule"), format!("./out.spv: {sources}"));
    assert_eq!(
        folder.read("out.spv"),
        folder.pipe(&["compile", "-Os", "a.frag", "-o", "-"], &[]).stdout
    );
    folder.pipe(&[&base[..], &["-o", "-", "-MD", "-MF", "rule"]].concat(), &[]);
    let unescaped = sources.replace("\\ $$", " $");
    assert_eq!(text(&folder, "rule").replace('\\', "/"), format!("-: {unescaped}"));
    folder.succeed(&[&base[..], &["-c", "-MD", "-MT", "other"]].concat());
    assert_eq!(text(&folder, "b.frag.spv.d"), format!("other: {sources}"));
    assert_eq!(folder.succeed(&[&base[..], &["-M"]].concat()), format!("b.frag.spv: {sources}"));
    assert!(folder.succeed(&[&base[..], &["-E"]].concat()).contains("const float SHADE = 1.0;"));
    assert!(
        folder
            .fail(1, &["compile", "b.frag", "-Inowhere"])
            .replace('\\', "/")
            .contains("cannot include <one.glsl>: it is not in ./nowhere")
    );
}

#[test]
fn a_module_can_be_a_list_of_numbers() {
    let folder = folder("formats");
    let words = to_words(&folder.pipe(&["compile", "a.frag", "-o", "-"], &[]).stdout);
    let [list, braced] = ["-mfmt=num", "-mfmt=c"]
        .map(|flag| folder.succeed(&["compile", "a.frag", flag, "-o", "-"]));
    let parsed: Vec<_> =
        list.split(',').map(|it| u32::from_str_radix(&it.trim()[2..], 16).unwrap()).collect();
    assert_eq!((parsed, braced), (words, format!("{{{}}}\n", list.trim_end())));
}

#[test]
fn a_forced_version_and_numbering_fill_what_the_shader_lacks() {
    let folder = folder("forced");
    folder.write(
        "b.frag",
        "uniform sampler2D s; out vec4 color; void main() { color = texture(s, vec2(0)); }",
    );
    folder.succeed(&[
        "compile",
        "b.frag",
        "-std=450",
        "-fauto-bind-uniforms",
        "-fauto-map-locations",
        "-g",
    ]);
    validate(&to_words(&folder.read("a.spv")), "vulkan1.0");
}

#[test]
fn warnings_can_be_hidden_or_fatal_and_a_failure_keeps_the_old_output() {
    let folder = folder("warnings");
    folder.write("b.frag", FRAGMENT.replace("layout", "#extension GL_FOO_bar : enable\nlayout"));
    let stderr =
        |flag| String::from_utf8(folder.pipe(&["compile", "b.frag", flag], &[]).stderr).unwrap();
    assert!(stderr("-O0").contains("b.frag:2:12: warning: extension not supported: GL_FOO_bar"));
    assert_eq!(stderr("-w"), "");
    let before = folder.read("a.spv");
    folder.fail(1, &["compile", "b.frag", "-Werror", "-O"]);
    assert_eq!(folder.read("a.spv"), before);
    assert!(
        folder.fail(1, &["compile", "a.frag", "-o", "a.frag"]).contains("would be overwritten")
    );
    assert_eq!(text(&folder, "a.frag"), FRAGMENT);
}

#[test]
fn no_command_replaces_its_input_by_something_else() {
    let folder = folder("own-input");
    folder.write("a.expr", "x 1 +");
    folder.pipe(&["compile", "a.frag", "-o", "a.spv"], &[]);
    for (command, input, form) in
        [("reflect", "a.frag", "hlsl"), ("compile", "a.expr", "ir"), ("compile", "a.spv", "wgsl")]
    {
        let before = folder.read(input);
        let message = folder.fail(1, &[command, input, "--emit", form, "-o", input]);
        assert!(message.contains("would be overwritten"), "{message}");
        assert_eq!(folder.read(input), before);
    }
    assert!(folder.pipe(&["compile", "a.spv", "-O", "-o", "a.spv"], &[]).status.success());
}

#[test]
fn under_the_name_glslc_it_is_glslc() {
    let folder = folder("name");
    let glslc = folder.0.join(format!("glslc{}", std::env::consts::EXE_SUFFIX));
    // On Windows, the next run could not remove a link while other tests run the file.
    if cfg!(windows) {
        std::fs::copy(crate::RADDLE, &glslc).unwrap();
    } else {
        std::fs::hard_link(crate::RADDLE, &glslc).unwrap();
    }
    let run = |args: &[&str]| folder.command_named(&glslc, args).output().unwrap();
    assert!(run(&["a.frag", "-o", "built.frag"]).status.success());
    validate(&to_words(&folder.read("built.frag")), "vulkan1.0");
    assert!(run(&["--version"]).stdout.starts_with(b"raddle "));
    assert_eq!(run(&["a.frag", "--nonsense"]).status.code(), Some(1));
    folder.write(
        "probe.comp",
        "#version 460\n#extension GL_NV_cooperative_vector : require\nvoid main() {}",
    );
    let probe = run(&["-o", "-", "-fshader-stage=compute", "--target-env=vulkan1.3", "probe.comp"]);
    assert!(
        String::from_utf8_lossy(&probe.stderr)
            .contains("extension not supported: GL_NV_cooperative_vector")
    );
    assert_eq!((probe.status.code(), &probe.stdout[..]), (Some(1), &[][..]));
}

#[test]
fn bases_limits_and_the_other_switches_do_what_glslcs_do() {
    let (Some(glslc), Some(_)) = (Tool::find("glslc"), Tool::find("spirv-dis")) else { return };
    let folder = folder("switches");
    folder.write("b.vert", "#version 450
        layout(binding = 1) uniform A { float a; } u; buffer B { float b; } s; uniform sampler2D both; uniform texture2D map;
        uniform sampler how; layout(r32f) uniform image2D picture; uniform sampler2D unused;
        void main() {
            vec4 texels = texture(both, vec2(0)) + texture(sampler2D(map, how), vec2(0)) + imageLoad(picture, ivec2(0));
            gl_Position = vec4(min(u.a, s.b), clamp(s.b, 0.0, 1.0), max(u.a, gl_MaxDrawBuffers), gl_MaxComputeWorkGroupSize.z) + texels;
        }");
    folder.write("limits.conf", "MaxLights 2\r\nMaxComputeWorkGroupSizeZ 55\r\n");
    let flags = "-S b.vert -fauto-bind-uniforms -fubo-binding-base 10 -fssbo-binding-base 20 -ftexture-binding-base vert 30 \
        -fsampler-binding-base frag 40 -fimage-binding-base 50 -fuav-binding-base 60 -finvert-y -fnan-clamp -flimit-file limits.conf";
    let flags: Vec<_> = flags.split(' ').chain(["-flimit=MaxDrawBuffers 77"]).collect();
    let features = || {
        let text = text(&folder, "b.vert.spvasm");
        let mut bindings: Vec<_> = text
            .lines()
            .filter(|it| it.contains(" Binding "))
            .map(|it| it.trim().to_string())
            .collect();
        bindings.sort();
        (
            bindings,
            ["NMin", "NMax", "NClamp", "OpFNegate", "%float 77", "%float 55"]
                .map(|it| text.contains(it)),
        )
    };
    assert!(glslc.command().args(&flags).current_dir(&folder.0).status().unwrap().success());
    let expected = features();
    folder.succeed(&[&["compile"], &flags[..]].concat());
    assert_eq!(expected.1, [true; 6]);
    assert_eq!(features(), expected);
    assert!(folder.fail(2, &["compile", "b.vert", "-flimit=MaxNonsense 1"]).contains("no limit"));
}
