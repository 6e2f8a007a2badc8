//! Removal, locations and bindings.

use raddle::glsl::Stage::Vertex;

use super::{assert_has, fails, importing, interfaces, module, read, with_files};

#[test]
fn an_unread_output_goes_with_what_fed_it_but_not_with_side_effects() {
    let module = module("buffer Log { uint calls; }; uniform sampler2D map; @vertex in vec2 uv; in float kept;
        float counted(vec2 x) { calls++; return x.y; }
        void both(float a, vec2 b) { gl_PointSize = a; for (float t = 0.0; t < b.x; t++) if (t > 2.0) out float late = t; }
        void main() { vec4 texel = texture(map, uv); out float a = texel.x + counted(uv); both(kept, uv); }
        @fragment float unreached() { return a; } void main() { float unused = late; }");
    assert_eq!(interfaces(&module), ["vert: <kept 1, Log 0.0", "frag:"]);
    assert_has(
        &module,
        Vertex,
        &["calls", "counted();", "!texture", "!for", "!while", "gl_PointSize"],
    );
}

#[test]
fn some_unread_outputs_stay() {
    let module = module("@vertex out B { float m, n; } b; out Whole { float x, y; } whole; layout(xfb_offset = 0) out float captured;
        void main() { out float own = 1.0; b.m = own; gl_PointSize = b.m; whole.y = 2.0; }
        @tess_control layout(vertices = 2) out; out float back[], gone[];
        void main() { back[gl_InvocationID] = gone[gl_InvocationID] = whole[0].x; gl_TessLevelOuter[0] = back[1]; }
        @tess_eval layout(isolines) in; void main() { out float last; }");
    assert_eq!(
        interfaces(&module),
        ["vert: >Whole 0, >captured 2", "tesc: <Whole 0, >back 0", "tese: >last 0"]
    );
    assert_has(&module, Vertex, &["own = 1.0", "b.m = own", "whole.y = 2.0"]);
}

#[test]
fn a_loop_that_may_wait_stays() {
    let module = module(
        "coherent buffer Lock { int is_held; }; @vertex void main() { while (is_held != 0) {} }",
    );
    assert_eq!(interfaces(&module), ["vert: Lock 0.0"]);
}

#[test]
fn each_varying_takes_the_lowest_free_run() {
    let module = module("@vertex out mat2 m; out float gone; layout(location = 1, component = 3) out float given; out dvec4 d;
        out float small, theirs; layout(location = 7) out float freed; out vec2 w[2]; out B { float x, y; }; void main() {}
        @fragment layout(location = 6) in float theirs; in B { layout(location = 21) float y; layout(location = 20) float x; };
        void main() { out float o = m[0].x + given + float(d.x) + small + theirs + w[0].x + x; }");
    let numbers = ">small 0, >given 1, >m 2, >d 4, >theirs 6, >w 7, >B 20";
    assert_eq!(
        interfaces(&module),
        [format!("vert: {numbers}"), format!("frag: {}, >o 0", numbers.replace('>', "<"))]
    );
    fails(
        "@vertex layout(location = 0) out mat2 a; layout(location = 1) out float b; void main() {} @fragment void main() {}",
        &["overlaps"],
    );
    fails(
        "@vertex layout(location = 0) out B { float x; }; void main() {} @fragment layout(location = 1) in B { float x; }; void main() {}",
        &["other locations", "the output is here"],
    );
    fails("@vertex out float a[5000]; void main() {}", &["no location is left"]);
}

#[test]
fn specializing_moves_no_attribute_colour_or_binding() {
    let module = module("layout(constant_id = 0) const bool on = true; uniform sampler2D first, second;
        @vertex in mat2 a; layout(location = 1) in float given; in float b; void main() { if (on) gl_PointSize = a[0].x; passthrough; }
        @fragment void main() { if (on) out vec4 x = texture(first, a[1]); out vec4 y = texture(second, vec2(b)); }");
    assert_eq!(
        interfaces(&module),
        [
            "vert: <b 0, <a 2, >_vs_out_a 0, >_vs_out_b 2",
            "frag: <_vs_out_a 0, <_vs_out_b 2, >x 0, >y 1, first 0.0, second 0.1"
        ]
    );
    assert_eq!(
        interfaces(&module.specialize("on", false)),
        ["vert: <b 0, >_vs_out_b 0", "frag: <_vs_out_b 0, >x 0, >y 1, second 0.1"]
    );
}

#[test]
fn bindings_are_numbered_once_for_the_module() {
    let source = "import base; uniform sampler2D many[8]; layout(set = 1) uniform sampler2D other;
        @fragment layout(binding = 1) uniform Both { float x; }; uniform sampler2D last; void main() {}
        @vertex uniform Both { float x; }; buffer Own { float y; }; void main() {}";
    let files = [(
        "base.glsl",
        "uniform sampler2D first; layout(push_constant) uniform Push { float z; };",
    )];
    assert_eq!(interfaces(&importing(&files, source)), ["vert:", "frag:"]);
    assert_eq!(
        interfaces(&read(&with_files(&files).preserve_bindings(true), source).unwrap()),
        [
            "vert: first 0.0, Both 0.1, many 0.2, Own 0.3, other 1.0",
            "frag: first 0.0, Both 0.1, many 0.2, last 0.4, other 1.0"
        ]
    );
}

#[test]
fn the_stages_must_agree_on_a_resource() {
    for (vertex, fragment, text) in [
        (
            "uniform sampler2D r;",
            "uniform sampler3D r;",
            "is a `sampler3D` here, but a `sampler2D` in the vertex stage",
        ),
        ("uniform sampler2D r[2];", "uniform sampler2D r[3];", "`sampler2D[3]`"),
        ("uniform R { float x; };", "uniform R { int x; };", "other members"),
        ("buffer R { float x[2]; };", "layout(std140) buffer R { float x[2]; };", "another layout"),
        (
            "uniform R { float x; };",
            "buffer R { float x; };",
            "a storage buffer here, but a uniform buffer",
        ),
        (
            "layout(binding = 1) uniform sampler r;",
            "layout(binding = 2) uniform sampler r;",
            "the binding 2 here, but 1",
        ),
        (
            "layout(set = 1) uniform sampler r;",
            "layout(set = 0) uniform sampler r;",
            "the set 0 here, but 1",
        ),
    ] {
        fails(
            &format!("@vertex {vertex} void main() {{}} @fragment {fragment} void main() {{}}"),
            &["root.glsl:5", text, "root.glsl:3"],
        );
    }
    fails(
        "layout(push_constant) uniform A { float a; }; layout(push_constant) uniform B { float b; }; @vertex void main() { gl_PointSize = a + b; }",
        &["only one push constant block"],
    );
}

#[test]
fn no_location_is_given_after_an_array_that_the_host_may_lengthen() {
    let sized = |rest: &str| format!("layout(constant_id = 0) const int n = 2; @vertex {rest}");
    let reader = "void main() {} @fragment void main() { out vec4 c = a[1] + b[0]; }";
    let one = module(&sized(&format!("out vec4 a[n]; out vec4 b[1]; {reader}")));
    assert_eq!(interfaces(&one)[0], "vert: >b 0, >a 1");
    assert_eq!(interfaces(&one.specialize("n", 5))[0], "vert: >a 0, >b 5");
    let given =
        module(&sized(&format!("out vec4 a[n]; layout(location = 3) out vec4 b[1]; {reader}")));
    assert_eq!(interfaces(&given)[0], "vert: >b 3, >a 4");
    for declarations in [
        format!("out vec4 a[n]; out vec4 b[n]; {reader}"),
        format!("layout(location = 0) out vec4 a[n]; out vec4 b[1]; {reader}"),
        format!("out Block {{ vec4 a[n]; }}; out vec4 b[n + 1]; {reader}"),
        "in vec4 a[n]; in vec4 b; void main() {}".into(),
        "layout(location = 0) out Block { layout(location = 0) vec4 a[n]; vec4 b; }; void main() {}".into(),
        "layout(xfb_offset = 0, xfb_stride = 256) out Block { vec4 a[n]; vec4 b; }; void main() {}".into(),
    ] {
        super::fails(&sized(&declarations), &["follows an array whose size is a specialization constant"]);
        interfaces(&module(&sized(&declarations)).specialize("n", 5));
    }
}
