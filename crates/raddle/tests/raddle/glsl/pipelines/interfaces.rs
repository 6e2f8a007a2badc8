//! Outputs in functions, inputs that are pulled or declared, and `passthrough`.

use raddle::glsl::Stage::{
    Fragment, Geometry, TessellationControl, TessellationEvaluation, Vertex,
};

use super::{assert_has, fails, interfaces, module};

const GEOMETRY: &str = "@geometry layout(lines) in; layout(points, max_vertices = 1) out;";

#[test]
fn an_output_in_a_function_is_a_global_and_an_assignment() {
    let module = module("@vertex out float first;
        void fill(float b) { if (b > 0.0) { flat out float a = 1.0, c = a; } out float b = b; out float w[2]; a += c; }
        out float last;
        void main() { fill(2.0); out float a = 3.0; out float first = b; out float v[] = float[](1.0, 2.0); }");
    assert_eq!(interfaces(&module), ["vert: >first 0, >a 1, >c 2, >b 3, >w 4, >last 6, >v 7"]);
    assert_has(
        &module,
        Vertex,
        &["flat out float a", "c = a;", "a = 3.0;", "first = b;", "out float v[2]"],
    );
    let placed = super::module(
        "@vertex void main() { layout(location = 5, component = 1) invariant out float a = 1.0; }",
    );
    assert_has(&placed, Vertex, &["location = 5, component = 1) invariant out float a"]);
}

#[test]
fn an_out_without_a_name_declares_nothing() {
    assert_eq!(interfaces(&module("@vertex void main() { out vec3; }")), ["vert:"]);
}

#[test]
fn an_output_in_a_function_can_clash() {
    fails(
        "@vertex out vec2 a; void main() { out vec3 a; }",
        &["is a `vec2`, not a `vec3`", "declared here"],
    );
    fails(
        "@vertex vec2 a; void main() { out vec2 a = a; }",
        &["not as an output", "declared here"],
    );
    fails("@vertex void main() { in vec2 a; }", &["only outside functions"]);
    fails("@vertex void main() { a = 1.0; out float a; }", &["unknown variable `a`"]);
}

#[test]
fn a_name_is_pulled_from_one_stage_back() {
    let vertex = "@vertex in float copied; out Named { float a; } named; out Bare { float b, c; }; out float own;
        void main() { passthrough; }";
    let module = module(&format!(
        "{vertex} @fragment void main() {{ out vec4 x = vec4(own, copied, named.a, c); }}"
    ));
    assert_eq!(interfaces(&module)[1], "frag: <Named 0, <Bare 1, <own 3, <_vs_out_copied 4, >x 0");
    for name in ["a", "Named", "_vs_out_copied"] {
        fails(
            &format!("{vertex} @fragment void main() {{ {name}; }}"),
            &[&format!("unknown variable `{name}`")],
        );
    }
    fails(
        &format!("{vertex} {GEOMETRY} void main() {{}} @fragment void main() {{ own; }}"),
        &["unknown variable `own`"],
    );
    fails(&format!("{vertex} @fragment void main() {{ own = 1.0; }}"), &["cannot be changed"]);
    fails(&format!("{vertex} @fragment void main() {{ copeid; }}"), &["did you mean `copied`"]);
}

#[test]
fn a_pulled_input_has_the_outputs_type_and_qualifiers() {
    let module = module("layout(constant_id = 0) const int n = 1; @vertex struct Pair { int x; vec2 y; };
        layout(location = 9, component = 2) noperspective centroid out vec2 a; out int i; noperspective out double d; out Pair p;
        layout(xfb_buffer = 1, xfb_offset = 0) out float captured; out Mixed { float f; uint u; }; out float w[n * 2];
        void main() {} @fragment void main() { out float x = a.x + i + float(d) + p.y.x + captured + f + w[1]; }");
    interfaces(&module);
    let texts = [
        "location = 9, component = 2) noperspective centroid in vec2 a",
        "flat in int i",
        ") flat in double d",
        "flat in Pair p",
    ];
    assert_has(&module, Fragment, &texts);
    assert_has(&module, Fragment, &["{ float f; flat uint u; }", "!xfb", "constant_id = 0"]);
}

#[test]
fn a_declared_name_is_never_pulled() {
    let vertex = "@vertex out vec2 uv; void main() {} @fragment";
    let own = module(&format!("{vertex} out vec2 uv; void main() {{ uv = uv * 2.0; }}"));
    assert_eq!(interfaces(&own), ["vert:", "frag: >uv 0"]);
    let doubled =
        module(&format!("{vertex} void main() {{ out vec2 uv = uv * 2.0; uv.x += 1.0; }}"));
    assert_eq!(interfaces(&doubled), ["vert: >uv 0", "frag: <uv 0, >uv 0"]);
    let late = module(&format!(
        "{vertex} void main() {{ out vec2 x = uv; }} layout(location = 3) in vec2 uv;"
    ));
    assert_eq!(interfaces(&late), ["vert: >uv 3", "frag: <uv 3, >x 0"]);
}

#[test]
fn a_declared_input_links_by_location_or_else_by_name() {
    let vertex = "@vertex layout(location = 2) out float a; layout(location = 3) out float b; out vec2 c; void main() {} @fragment";
    let linked = module(&format!(
        "{vertex} layout(location = 3) in float a; in vec2 c; in float unused; void main() {{ out float x = a + c.x; }}"
    ));
    assert_eq!(interfaces(&linked), ["vert: >c 0, >b 3", "frag: <c 0, <a 3, >x 0"]);
    let fails = |source: &str, texts: &[&str]| fails(&format!("{vertex} {source}"), texts);
    fails(
        "in vec3 c; void main() {}",
        &[
            "root.glsl:5",
            "`c` is a `vec3` here, but the vertex stage writes a `vec2`",
            "root.glsl:3",
        ],
    );
    fails("in float d; void main() { float unused = d; }", &["no output for the input `d`"]);
    fails(
        "layout(location = 7) in float a; void main() { out float x = a; }",
        &["no output", "another location"],
    );
    fails(
        "layout(location = 3) in B { float b; }; void main() {}",
        &["a block here", "writes a variable"],
    );
    fails(
        "layout(location = 3) in float x; in float b; void main() {}",
        &["linked to the same output"],
    );
}

#[test]
fn blocks_link_by_name_and_so_do_their_members() {
    let vertex = "@vertex out Data { vec3 a; int b; mat2 c; } data; void main() {}";
    let module = module(&format!(
        "{vertex} {GEOMETRY} in Data {{ mat2 c; vec3 a; }} ends[]; out Data {{ vec3 a; int b; }} data;
        void main() {{ data.a = ends[1].a * ends[0].c[0].x; }} @fragment float b; in Data {{ vec3 a; }}; void main() {{ out vec3 x = a + b; }}"
    ));
    assert_eq!(
        interfaces(&module),
        ["vert: >Data 0", "geom: <Data 0, >Data 0", "frag: <Data 0, >x 0"]
    );
    assert_has(&module, Geometry, &["in Data { vec3 a; int b; mat2 c; } ends[2]", "ends[1].a"]);
    let fails = |source: &str, texts: &[&str]| {
        fails(&format!("{vertex} @fragment {source} void main() {{}}"), texts)
    };
    fails("in Data { vec4 a; };", &["`a` is a `vec4` here", "`vec3`", "the output is here"]);
    fails("in Data { vec3 z; };", &["has no member `z`", "the output is here"]);
    fails("in Data { vec3 a; } two[2];", &["`Data[2]` here"]);
}

#[test]
fn some_stages_get_an_array_of_vertices() {
    let module = module(&format!(
        "@vertex out float w[3]; out B {{ float m; }} b; void main() {{}}
        @tess_control layout(vertices = 4) out; out float v[][3]; void main() {{ v[gl_InvocationID] = w[1]; patch out float p = b[2].m; }}
        @tess_eval layout(quads) in; void main() {{ out float t[3] = v[3]; t[0] = p; }}
        {GEOMETRY} void main() {{ out float g = t[1][2]; }}"
    ));
    interfaces(&module);
    assert_has(&module, TessellationControl, &["in float w[][3]", "} b[];"]);
    assert_has(&module, TessellationEvaluation, &["in float v[][3]", "patch in float p;"]);
    assert_has(&module, Geometry, &["in float t[2][3]"]);
    fails(
        &format!("@vertex out B {{ float m; }}; void main() {{}} {GEOMETRY} void main() {{ m; }}"),
        &["needs an instance name"],
    );
    fails(
        "@tess_control layout(vertices = 1) out; patch out float p; void main() {} @tess_eval layout(quads) in; in float p[]; void main() {}",
        &["`patch` in both stages"],
    );
}

#[test]
fn passthrough_copies_every_input_but_blocks_and_own_outputs() {
    let module = module(&format!(
        "@vertex layout(location = 4) in float early; out B {{ float m; }} b; noperspective out float soft; out float own;
        void main() {{ passthrough; gl_PointSize = gl_VertexIndex; }} in int late;
        {GEOMETRY} int next; void main() {{ passthrough[next++]; }} out float own;"
    ));
    let copies = "geom: <soft 0, <_vs_out_early 1, <_vs_out_late 2, >_gs_out_soft 0, >_gs_out_early 1, >_gs_out_late 2, >own 3";
    assert_eq!(interfaces(&module)[1], copies);
    assert_has(
        &module,
        Geometry,
        &["noperspective out float _gs_out_soft", "gl_Position = gl_in[vertex].gl_Position"],
    );
    assert_eq!(super::text(&module, Geometry).matches("= next;").count(), 1);
}

#[test]
fn passthrough_runs_through_tessellation() {
    let module = module("@vertex in vec2 uv; void main() { passthrough; }
        @tess_control layout(vertices = 3) out; void main() { passthrough[2 - gl_InvocationID]; }
        @tess_eval layout(triangles) in; void main() { passthrough[0]; } @fragment void main() { out vec2 x = uv; }");
    assert_eq!(
        interfaces(&module)[1..3],
        ["tesc: <_vs_out_uv 0, >_tcs_out_uv 0", "tese: <_tcs_out_uv 0, >_tes_out_uv 0"]
    );
    assert_has(
        &module,
        TessellationControl,
        &[
            "_tcs_out_uv[gl_InvocationID] = _vs_out_uv[vertex]",
            "gl_out[gl_InvocationID].gl_Position =",
        ],
    );
    assert_has(&module, TessellationEvaluation, &["!gl_Position"]);
}

#[test]
fn a_wrong_passthrough_is_reported_at_its_statement() {
    fails("@vertex void main() {\n  passthrough[0]; }", &["root.glsl:4:3", "just one vertex"]);
    fails("@fragment void main() { passthrough; }", &["not available in fragment"]);
    fails(&format!("{GEOMETRY} void main() {{ passthrough; }}"), &["`passthrough[0];`"]);
    fails(&format!("{GEOMETRY} void main() {{ passthrough[2]; }}"), &["out of range"]);
    fails(&format!("{GEOMETRY} void main() {{ passthrough[0.5]; }}"), &["must be an integer"]);
    fails(
        &format!(
            "{GEOMETRY} in gl_PerVertex {{ float gl_PointSize; }} gl_in[]; void main() {{\n  passthrough[0]; }}"
        ),
        &["root.glsl:4:3", "redeclared without it"],
    );
}

#[test]
fn an_output_in_a_function_may_take_the_name_of_a_declared_input() {
    let module = module("@vertex in vec2 uv; void main() { gl_Position.xy = uv; { out vec2 uv = uv * 2.0; } uv.x = 1.0; }
        @fragment in vec2 uv; void main() { out vec2 uv = uv.yx; }");
    assert_eq!(interfaces(&module), ["vert: <uv 0, >uv 0", "frag: <uv 0, >uv 0"]);
}
