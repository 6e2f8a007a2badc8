//! `raddle compile` and `raddle reflect` for OpenGL, WGSL, HLSL and MSL.

use serde_json::{Value, json};

use crate::Folder;

const SPRITE: &str = "
#pragma MSP stage(vertex)
layout(set = 0, binding = 4) uniform Camera { mat4 view; };
in vec4 position;
void main() { gl_Position = view * position; }
#pragma MSP stage(fragment)
layout(set = 1, binding = 6) uniform Look { vec4 tint; };
layout(set = 1, binding = 7) uniform sampler2D atlas;
void main() { out vec4 pixel = tint * texture(atlas, vec2(0.5)); }
";

const STORES: &str = "#version 450
layout(binding = 0) buffer Hits { uint hits; };
void main() {
    hits = 1u;
}
";

fn folder(name: &str) -> Folder {
    let folder = Folder::new(name);
    folder.write("sprite.glsl", SPRITE);
    folder.write("hits.frag", STORES);
    folder
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

#[test]
fn an_extension_chooses_the_language_and_the_stage() {
    let folder = folder("targets-extensions");
    for (name, mark) in
        [("a.frag.wgsl", "@fragment"), ("a.vert.hlsl", "SV_Position"), ("a.frag.metal", "main0")]
    {
        folder.succeed(&["compile", "sprite.glsl", "-o", name]);
        assert!(text(&folder, name).contains(mark), "{name}");
    }
}

#[test]
fn a_directory_gets_a_file_for_each_stage() {
    let folder = folder("targets-directory");
    for language in ["msl", "hlsl50", "wgsl", "glsl330"] {
        folder.succeed(&["compile", "sprite.glsl", "-o", "out/", "--emit", language]);
    }
    let ends = ["", ".hlsl", ".metal", ".wgsl"];
    let names = ["frag", "vert"].map(|stage| ends.map(|end| format!("sprite.{stage}{end}")));
    assert_eq!(Folder(folder.0.join("out")).names(), names.concat());
}

#[test]
fn one_stage_has_the_slots_of_its_pipeline_and_the_names_of_its_source() {
    let folder = folder("targets-numbering");
    folder.succeed(&words("compile sprite.glsl -O -o a.frag.metal --bindings=packed --bind 1.7=3,5 -fentry-point=shade"));
    let text = text(&folder, "a.frag.metal");
    for part in ["buffer(1)", "texture(3)", "sampler(5)", " shade(", "atlas", "tint"] {
        assert!(text.contains(part), "{part}\n{text}");
    }
}

#[test]
fn reflection_gives_those_slots() {
    let folder = folder("targets-reflection");
    let json =
        folder.succeed(&words("reflect sprite.glsl --emit msl --bindings=packed --bind 1.7=3,5"));
    let json: Value = serde_json::from_str(&json).unwrap();
    let fragment = &json["target"]["entry_points"][1];
    assert_eq!((&fragment["name"], &fragment["stage"]), (&json!("main0"), &json!("fragment")));
    let resources = fragment["resources"].as_array().unwrap();
    let mut slots: Vec<_> = resources
        .iter()
        .map(|it| json!([it["key"], it["class"], it["slot"]]).to_string())
        .collect();
    slots.sort();
    assert_eq!(
        slots,
        [r#"["1.6","buffer",1]"#, r#"["1.7","sampler",5]"#, r#"["1.7","texture",3]"#]
    );
}

#[test]
fn spirv_and_pixel_programs_are_inputs_too() {
    let folder = folder("targets-inputs");
    folder.succeed(&words("compile hits.frag -o hits.spv"));
    let wgsl =
        folder.succeed(&words("compile hits.spv --emit wgsl --bind 0.0=9 -fentry-point=count"));
    assert!(wgsl.contains("@binding(9)") && wgsl.contains("fn count("), "{wgsl}");
    assert!(folder.succeed(&words("reflect hits.spv --emit hlsl")).contains(r#""class": "u""#));
    assert!(folder.succeed(&["compile", "-e", "x y +", "--emit", "hlsl"]).contains("numthreads"));
}

#[test]
fn a_refusal_has_a_place_and_writes_nothing() {
    let folder = folder("targets-refusal");
    folder.succeed(&words("compile hits.frag -o bare.spv"));
    folder.succeed(&words("compile hits.frag -o lines.spv -g"));
    for (input, start) in [
        ("hits.frag", "hits.frag:4:10: error: "),
        ("lines.spv", "hits.frag:4: error: "),
        ("bare.spv", "bare.spv: error: "),
    ] {
        let message = folder.fail(1, &["compile", input, "--emit", "glsl300es", "-o", "out.frag"]);
        assert!(message.starts_with(start) && message.contains("glsl310es"), "{message}");
    }
    assert!(!folder.0.join("out.frag").exists());

    folder.write("hits.vert", "#version 450\nvoid main() { gl_Position = vec4(0.0); }");
    let message =
        folder.fail(1, &words("compile --link hits.vert hits.frag --emit glsl330 -o out/"));
    assert!(message.starts_with("hits.frag:4:10: error: "), "{message}");
    assert!(!folder.0.join("out").exists());
}

#[test]
fn an_option_that_means_nothing_is_an_error() {
    let folder = folder("targets-usage");
    for (options, part) in [
        ("--flip-y", "--flip-y needs --emit"),
        ("--emit glsl --bindings=keep", "--bindings needs --emit"),
        ("--emit wgsl --flatten-uniforms", "OpenGL"),
        ("--emit glsl430 -fentry-point=start", "cannot rename main"),
        ("--emit msl --bind 3=1", "SET.BINDING"),
        ("--emit msl --bind push=1,2", "combined sampler"),
        ("--emit msl --bind 0.0=-1", "a slot is a number"),
    ] {
        for command in ["compile", "reflect"] {
            let message = folder.fail(2, &words(&format!("{command} hits.frag {options}")));
            assert!(message.contains(part), "{message}");
        }
    }
}
