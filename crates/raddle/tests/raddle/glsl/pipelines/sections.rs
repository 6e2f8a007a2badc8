//! Sections, imports, redeclarations and overrides.

use raddle::glsl::Error;
use raddle::glsl::Stage::{self, Fragment, GLCompute, Vertex};

use super::{
    assert_fails, assert_has, expand, fails, importing, interfaces, module, read, with_files,
};

/// A fragment stage that shows `value`.
fn showing(value: &str) -> String {
    format!("@fragment void main() {{ out vec4 pixel = vec4({value}); }}")
}

#[test]
fn a_pragma_starts_a_stage() {
    let stages: Vec<_> =
        module("@compute void main() {} @fragment void main() {} @vertex void main() {}")
            .stages()
            .collect();
    assert_eq!(stages, [Vertex, Fragment, GLCompute]);
    fails("@fragmnet void main() {}", &["root.glsl:2:19", "not a stage", "`fragment`"]);
    fails("#pragma MSP stage vertex", &["expected `#pragma MSP stage(NAME)`"]);
    fails("@vertex void main() { @fragment }", &["never closed"]);
    fails("@vertex float x @fragment ;", &["expected `;`"]);
    let source = expand("@vertex void main() {}");
    assert!(matches!(with_files(&[]).compile("a.vert", &source), Err(Error::IsModule(_))));
}

#[test]
fn a_stage_drops_what_it_does_not_use_of_the_shared_section() {
    let shared = "uniform Fog { float density; }; float thickness = density * 2.0; vec2 here = gl_FragCoord.xy;
        float edge(float x) { if (x < 0.0) discard; return fwidth(x); } vec2 edge(vec2 x) { return x; }
        float lit() { return normal.y; } shared int tile[4]; void sync() { barrier(); }";
    let module = module(&format!(
        "{shared} @vertex void main() {{ out vec3 normal = edge(vec2(1.0)).xxx; }} {}",
        showing("here, edge(thickness), lit()")
    ));
    assert_eq!(interfaces(&module), ["vert: >normal 0", "frag: <normal 0, >pixel 0, Fog 0.0"]);
    assert_has(&module, Vertex, &["!thickness", "!here", "!tile", "!lit"]);
    fails(
        &format!("{shared} @vertex void main() {{ edge(1.0); }}"),
        &["`discard` is not available in vertex"],
    );
    fails(
        "shared int tile; @vertex void main() { tile = 1; }",
        &["`tile` is not available in vertex", "declared here"],
    );
}

#[test]
fn unused_code_is_still_checked() {
    fails(
        "float f() { return typo; } @vertex void main() {} @fragment void main() {}",
        &["unknown variable `typo`"],
    );
    fails("@vertex void f() { int x = 1.5; } void main() {}", &["`float`"]);
    let error = read(
        &with_files(&[]),
        "int x = y; void f() { z; } @vertex void main() { f(); } @fragment void main() { f(); }",
    );
    assert!(matches!(error, Err(Error::Shader(messages)) if messages.len() == 2));
}

#[test]
fn the_shared_section_has_no_varyings_and_no_main() {
    for shared in
        ["in vec2 uv;", "out vec2 uv;", "out B { vec2 uv; };", "void f() { out vec2 uv; }"]
    {
        fails(&format!("{shared} {}", showing("1")), &["cannot declare an input or output"]);
    }
    fails("void main() {} @vertex", &["cannot declare `main`"]);
    fails(
        "void f() { passthrough; } @vertex void main() { f(); }",
        &["cannot stand in the shared section"],
    );
}

#[test]
fn sections_join_and_a_stage_needs_main() {
    let module = module(
        "@vertex out float a; @geometry float unused; @fragment float f() { return a; }
        @vertex void main() { a = 1.0; } @fragment void main() { out float b = f(); }",
    );
    assert_eq!(interfaces(&module), ["vert: >a 0", "frag: <a 0, >b 0"]);
    fails("@vertex void main();", &["no stage of the module has"]);
}

#[test]
fn compute_and_mesh_stages_have_no_previous_stage() {
    fails(
        "@vertex out float a; void main() {} @compute void main() { float b = a; }",
        &["unknown variable `a`"],
    );
    let both = module(
        "#extension GL_EXT_mesh_shader : require\n@vertex void main() {} @mesh
        layout(points, max_vertices = 1, max_primitives = 1) out; void main() {}",
    );
    assert!(both.warnings()[0].text.contains("both a vertex and a mesh stage"));
}

#[test]
fn the_file_is_preprocessed_once_and_the_roots_version_wins() {
    let source = format!(
        "@vertex #define HALF 0.5\nvoid main() {{}} {}",
        showing("HALF, __VERSION__, V, 1")
    );
    let files = [("old.glsl", "#version 330\nconst int V = __VERSION__; buffer B { int x; };")];
    assert_has(
        &importing(&files, &format!("import old; {source}")),
        Fragment,
        &["0.5, 460.0, 460.0"],
    );
    assert_has(
        &importing(&files, &format!("#version 450\nimport old; {source}")),
        Fragment,
        &["450.0, 450.0"],
    );
}

#[test]
fn an_extension_holds_for_its_section_or_for_all() {
    let (on, main) =
        ("#extension GL_ARB_gpu_shader_int64 : require\n", "void main() { int64_t x = 1l; }");
    module(&format!("{on} @vertex {main} @fragment {main}"));
    fails(&format!("@vertex {on} {main} @fragment {main}"), &["root.glsl:6", "needs `#extension"]);
    importing(&[("wide.glsl", on)], &format!("import wide; int64_t y; @vertex {main}"));
    importing(&[("base.glsl", &format!("@vertex {main}"))], &format!("{on} import base;"));
}

#[test]
fn the_keywords_are_names_where_something_has_them() {
    let module = module("struct virtual { int override; }; virtual import; virtual make() { return import; }
        struct override { int x; }; override[2] pair;
        @vertex in int a; void main() { int passthrough[1]; passthrough; passthrough[0]; out int b = make().override; }");
    assert_eq!(interfaces(&module), ["vert: >b 0"]);
    fails("virtual float x; @vertex void main() {}", &["only a function can be `virtual`"]);
}

#[test]
fn imports_come_first_depth_first_and_once() {
    let files = [
        ("common.glsl", "uniform sampler2D first; float f() { return 1.0; }"),
        ("left.glsl", "import common; uniform sampler2D second; @fragment out vec4 a;"),
        ("right.glsl", "import common; uniform sampler2D third; @fragment out vec4 b;"),
    ];
    let module = importing(&files, "import left; import right; import left; uniform sampler2D fourth; @fragment
        void main() { out vec4 c = texture(fourth, vec2(f())) + texture(third, a.xy) + texture(second, b.xy); }");
    assert_eq!(interfaces(&module), ["frag: >a 0, >b 1, >c 2, second 0.1, third 0.2, fourth 0.3"]);
    assert_eq!(module.includes(), ["left.glsl", "common.glsl", "right.glsl"]);
}

#[test]
fn a_wrong_import_is_an_error() {
    let files = [
        ("a.glsl", "import b;"),
        ("b.glsl", "import a;"),
        ("bad.glsl", "\nint x = y;"),
        ("ok.glsl", ""),
    ];
    let fails = |source, texts: &[&str]| assert_fails(read(&with_files(&files), source), texts);
    fails("import a;", &["b.glsl:1:8", "a.glsl -> b.glsl -> a.glsl"]);
    fails("import missing;", &["cannot import missing.glsl"]);
    fails("import \"ok\";", &["expected `import NAME;`"]);
    fails("int x; import ok; @vertex void main() {}", &["before any declaration"]);
    fails("@vertex import ok; void main() {}", &["in the shared section"]);
    fails(
        "import bad; @vertex void main() {}",
        &["bad.glsl:2:9", "root.glsl:1:8: note: imported here"],
    );
}

#[test]
fn only_the_callers_macros_cross_an_import() {
    let inner = "#if defined(OUTER) || GIVEN != 2\n#error\n#endif\n#define INNER\n#undef GIVEN";
    let outer = "#define OUTER\nimport NAME;\n#if defined(INNER) || GIVEN != 2\n#error\n#endif\n@vertex void main() {}";
    read(&with_files(&[("inner.glsl", inner)]).define("GIVEN", "2").define("NAME", "inner"), outer)
        .unwrap();
}

#[test]
fn a_redeclaration_merges_into_the_first() {
    let has = |shared: &str, value, texts: &[&str]| {
        assert_has(&module(&format!("{shared} {}", showing(value))), Fragment, texts)
    };
    has("const float a = 1.0, b = a * 2.0; const float a = 3.0;", "b", &["vec4(6.0)"]);
    has("const int a = 7; const float a;", "a / 2", &["vec4(3.5)"]);
    has("float w[2]; float w[3]; float w[];", "w.length()", &["vec4(3.0)"]);
    has("const int w[2] = int[](1, 2); const int w[] = int[](1, 2, 3, 4);", "w[3]", &["vec4(4.0)"]);
    has(
        "layout(set = 1, binding = 2) uniform sampler2D t; layout(binding = 5) uniform sampler2D t;",
        "texture(t, vec2(0))",
        &["set = 1, binding = 5"],
    );
    has(
        "struct S { int x; } s = S(1); struct S { int x; }; S s = S(2); uniform U { int y; }; uniform U { int y; };",
        "s.x + y",
        &["S(2)"],
    );
    let module = module("const float k = 1.0; @vertex const float k = 2.0; noperspective centroid lowp out float a; flat highp out float a;
        void main() { a = k; out float b = k; } layout(location = 4) out float b; @fragment void main() { out float c = a + b + k; }");
    assert_has(
        &module,
        Vertex,
        &["flat centroid out float a", "location = 4) out float b", "a = 2.0", "!mediump"],
    );
    assert_has(&module, Fragment, &["+ 1.0"]);
}

#[test]
fn some_redeclarations_are_errors() {
    let fails =
        |source: &str, texts: &[&str]| fails(&format!("@vertex {source} void main() {{}}"), texts);
    fails("in float a;\nout float a;", &["root.glsl:4", "with `out`, but had `in`", "root.glsl:3"]);
    fails("const float a = 1.0; float a;", &["with no storage qualifier, but had `const`"]);
    fails("float a = 1.0; float b = 2.0; float a = b;", &["unknown variable `b`"]);
    fails("float a = 1.0; bool a;", &["`bool`"]);
    fails("struct S { int x; }; struct S { uint x; };", &["only unchanged", "first declared here"]);
    fails("uniform U { int x; }; uniform U { int x, y; };", &["only unchanged"]);
    fails("struct { int x; } a, b; int a;", &["declare this struct by itself"]);
    fails("uniform U { int x; }; int x;", &["already declared"]);
    fails("void f() { int x; int x; }", &["already declared"]);
}

#[test]
fn an_override_replaces_a_function_for_every_call() {
    let files = [
        ("base.glsl", "virtual float f() { return 1.0; } float f(); float f(int x) { return 5.0; } float g() { return f() + f(0); }
            @vertex void main() { out float a = g(); } @fragment virtual void main() { out vec4 old = vec4(g()); }"),
        ("middle.glsl", "import base; override float f() { return 2.0; }"),
    ];
    let module = importing(
        &files,
        "import middle; @fragment const float late = 3.0; override float f() { return late; }
        override void main() { out float old = a + g(); }",
    );
    assert_has(&module, Vertex, &["return 2.0", "return 5.0", "!return 1.0"]);
    assert_has(&module, Fragment, &["return 3.0", "!return 2.0", "location = 0) out float old"]);
}

#[test]
fn a_body_sees_only_what_is_declared_before_it() {
    fails("@vertex void main() { f(); } void f() {}", &["unknown function `f`"]);
    fails("@vertex void main() { x = 1; } int x;", &["unknown variable `x`"]);
    let module = module("float f(float x) { return 1.0; } float g() { return f(1) + abs(2.0); }
        float f(int x) { return 7.0; } float abs(float x) { return 8.0; } @vertex void main() { out float a = g(); }");
    assert_has(&module, Vertex, &["!7.0", "!8.0"]);
}

#[test]
fn a_wrong_override_is_an_error() {
    let fails = |source: &str, texts: &[&str]| {
        fails(&format!("@vertex {source} void main() {{ f(1); }}"), texts)
    };
    fails("void f(int x) {} override void f(int x) {}", &["not `virtual`", "declared here"]);
    fails("virtual void f(int x) {} void f(int x) {}", &["only an `override` can replace it"]);
    fails(
        "virtual void f(int x) {} override void f(uint x) {}",
        &["no `f` with these parameters to override"],
    );
    fails("virtual void f(int x) {} override int f(int x) { return x; }", &["another result"]);
    fails("virtual void f(int x) {} override void f(const int x) {}", &["other qualifiers"]);
    fails("virtual void f(int x) {} override void f(int x) { f(x); }", &["recursive"]);
    fails("void f(int x) {} void main() {}", &["`main` already has a body"]);
}

#[test]
fn a_virtual_prototype_needs_a_body_only_if_it_is_reached() {
    let base = "layout(constant_id = 0) const bool calls = true; virtual float f(); @vertex void main() { if (calls) out float a = f(); }";
    fails(base, &["no module gives it a body", "declared here"]);
    assert_eq!(interfaces(&module(base).specialize("calls", false)), ["vert: >a 0"]);
    for word in ["override", ""] {
        let module = importing(
            &[("base.glsl", base)],
            &format!("import base; {word} float f() {{ return 4.0; }}"),
        );
        assert_has(&module, Stage::Vertex, &["return 4.0"]);
    }
}
