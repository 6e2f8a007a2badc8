//! Separate stage files as one pipeline.

use raddle::glsl::{Error, Module, Stage, StageFile};

use super::super::compiler;
use super::{assert_fails, interfaces};

const VERTEX: &str = "#version 450
#define ONLY_HERE
layout(constant_id = 0) const float size = 1.0;
layout(location = 0) in vec4 position; layout(location = 1) in vec3 normal;
layout(location = 0) out vec3 facing; layout(location = 1) out vec2 uv; out float depth;
layout(location = 4) out Written { vec2 a; } written;
void main() { gl_Position = position * size; facing = normal; uv = position.xy; depth = position.z; }";

fn with_fragment(source: &str) -> Result<Module, Error> {
    let fragment = format!(
        "#version 310 es\n#ifdef ONLY_HERE\n#error\n#endif\nprecision highp float;\n{source}"
    );
    compiler().link([("b.frag", &*fragment), ("a.vert", VERTEX)])
}

#[test]
fn linked_files_are_trimmed_and_numbered_together() {
    let module = with_fragment("layout(constant_id = 0) const bool lit = false; uniform sampler2D map;
        layout(location = 0) in vec3 n; layout(location = 1) in vec2 st; in float depth; layout(location = 4) in Read { vec2 b; };
        out vec4 color; void main() { color = texture(map, st + b) * depth; if (lit) color *= n.y; }").unwrap();
    assert_eq!(
        interfaces(&module)[0],
        "vert: <position 0, <normal 1, >facing 0, >uv 1, >depth 2, >Written 4"
    );
    assert_eq!(
        interfaces(&module.freeze()),
        [
            "vert: <position 0, >depth 0, >uv 1, >Written 4",
            "frag: <depth 0, <st 1, <Read 4, >color 0, map 0.0"
        ]
    );
    assert_eq!([Stage::Vertex, Stage::Fragment].map(|it| module.file_of(it)), ["a.vert", "b.frag"]);
}

#[test]
fn a_mismatch_shows_both_declarations() {
    let wrong = with_fragment("layout(location = 1) in vec3 st; void main() {}");
    assert_fails(
        wrong,
        &["b.frag:6:30: error", "in vec3 st;", "a.vert:5:69: note", "out vec2 uv;"],
    );
}

#[test]
fn linked_files_stay_plain_glsl() {
    assert_fails(with_fragment("out vec2 x; void main() { x = uv; }"), &["unknown variable `uv`"]);
    assert_fails(with_fragment("void main() { out vec2 x; }"), &["only outside functions"]);
    assert_fails(with_fragment("float x; float x; void main() {}"), &["already declared"]);
    assert_fails(with_fragment("void other() {}"), &["b.frag", "no `void main()`"]);
    assert_fails(
        with_fragment("#pragma MSP stage(fragment)"),
        &["only plain shaders can be linked"],
    );
}

#[test]
fn each_linked_file_needs_a_stage_of_its_own() {
    assert_fails(
        compiler().link([("a.vert", VERTEX), ("b.vert", VERTEX)]),
        &["b.vert", "has this stage"],
    );
    assert_fails(compiler().link([("a.glsl", VERTEX)]), &["the stage is unknown"]);
    assert_fails(compiler().link([("a.rgen", VERTEX)]), &["cannot be linked"]);
    assert_fails(compiler().link([] as [StageFile; 0]), &["the stage is unknown"]);
    compiler()
        .link([StageFile { name: "a.glsl", source: VERTEX, stage: Some(Stage::Vertex) }])
        .unwrap();
}

fn with_resources(vertex: &str, fragment: &str) -> Result<Module, Error> {
    let vertex = format!("#version 450\n{vertex} void main() {{ gl_Position = vec4(used); }}");
    let fragment =
        format!("#version 450\n{fragment} out vec4 color; void main() {{ color = vec4(used); }}");
    compiler().link([("a.vert", &*vertex), ("a.frag", &*fragment)])
}

#[test]
fn a_given_binding_identifies_a_resource_and_each_stage_has_its_view() {
    let vertex = "layout(binding = 1) uniform B { float used; };";
    for (fragment, resource) in [
        ("layout(binding = 3) buffer B { int used; };", "B 0.3"),
        ("layout(set = 2, binding = 1) uniform B { int used; };", "B 2.1"),
        ("layout(binding = 1) uniform B { float first; vec4 used; };", "B 0.1"),
        ("layout(binding = 1) uniform B { layout(offset = 16) vec4 used; };", "B 0.1"),
        ("uniform B { float used; };", "B 0.1"),
    ] {
        let found = interfaces(&with_resources(vertex, fragment).unwrap());
        assert_eq!(found, ["vert: B 0.1".into(), format!("frag: >color 0, {resource}")]);
    }
    let ranges = ["0", "16"].map(|it| {
        format!("layout(push_constant) uniform P {{ layout(offset = {it}) vec4 used; }};")
    });
    with_resources(&ranges[0], &ranges[1]).and_then(|it| it.reflect()).unwrap();
    assert_fails(
        with_resources(vertex, "layout(binding = 1) buffer B { float used; };"),
        &["a storage buffer here"],
    );
    let [flat, cube] = ["2D", "Cube"]
        .map(|it| format!("layout(binding = 0) uniform sampler{it} map; float used;"));
    assert_fails(with_resources(&flat, &cube), &["`samplerCube` here"]);
}
