//! Wrong shaders: each gets an error that names its place and cause.

use raddle::glsl::{Compiler, Included, Severity};

use super::{compiler, errors};

/// A stage, then after a space declarations, and after a `|` the body of `main`. The error must be
/// where the `@` is, and hold the text beside it.
#[rustfmt::skip]
const CASES: &[(&str, &str)] = &[
    ("frag |float a = 1.0 @float b;", "expected `;`"),
    ("frag |float @filter;", "reserved word"),
    ("frag |int a = @09;", "octal"),
    ("frag |int a = @4294967296;", "too large"),
    ("frag |int a = 1 @\u{a0};", "U+00A0"),
    ("frag |@float16_t h;", "GL_EXT_shader_explicit_arithmetic_types_float16"),
    ("frag |@float3 n;", "`vec3`"),
    ("frag |float speed; float b = @sped;", "did you mean `speed`"),
    ("frag |float a = @normalise(1.0);", "did you mean `normalize`"),
    ("frag |float a; float @a;", "already declared"),
    ("frag |for (int i = 0; i < 2; i++) { int @i; }", "already declared"),
    ("frag |int a = @1.0;", "write `int(...)`"),
    ("frag |vec2 a; a.x @+= a;", "cannot hold"),
    ("frag |vec2 a; bool b = a @< a;", "lessThan"),
    ("frag |float a = 1.0 @% 2.0;", "`mod`"),
    ("frag |vec4 a = @vec4(1.0, 2.0);", "needs 4 components"),
    ("frag |vec2 a = @vec2(1.0, 2.0, 3.0);", "unused"),
    ("frag |vec2 a; a.@z = 1.0;", "no component `z`"),
    ("frag |vec2 a; a.xx @= a;", "repeat"),
    ("frag |float a[2]; a[@2] = 1.0;", "out of range"),
    ("frag |int n = 2; float a[@n];", "constant integer"),
    ("frag |float a[]; int i; a@[i] = 1.0;", "must have a size"),
    ("frag |@gl_FragColor = vec4(1.0);", "layout(location = 0) out"),
    ("frag |gl_FragCoord.x @= 1.0;", "declared `in`"),
    ("frag |@continue;", "only to a loop"),
    ("frag |switch (1) { case 1: break; @case 1: break; }", "has this case"),
    ("frag |@out_here: ;", "GL_RADDLE_control_flow"),
    ("frag #extension GL_RADDLE_control_flow : require\n|again: goto @agian;", "did you mean `again`"),
    ("frag #extension GL_RADDLE_control_flow : require\n|a: { @continue a; }", "only to a loop"),
    ("frag struct S { int power; };|S s; s.@powr = 1;", "did you mean `power`"),
    ("frag float @f() { }|", "must return"),
    ("frag void f();|@f();", "never defined"),
    ("frag void f(); void g() { @f(); } void f() { g(); }|f();", "recursive"),
    ("frag void f(out int x) {}|f(@1);", "constant cannot be changed"),
    ("frag void f(uint x) {} void f(float x) {}|@f(1);", "ambiguous"),
    ("frag layout(location = 0) in int @id;|", "`flat`"),
    ("frag layout(location = 0) in mat2 a; layout(location = 1) in vec2 @b;|", "overlaps"),
    ("frag layout(location = 0, component = 3) in @vec2 a;|", "does not fit"),
    ("frag in vec2 @uv;|", "layout(location"),
    ("frag uniform float @gain;|", "must be in a block"),
    ("frag layout(@bindng = 0) uniform sampler2D s;|", "did you mean `binding`"),
    ("frag layout(binding = 0) uniform texture2D t;|texture(@t, vec2(0.0));", "sampler2D(texture, sampler)"),
    ("frag layout(binding = 0) uniform sampler2D s;|texture(s, @vec3(0.0));", "expected `vec2`"),
    ("frag layout(binding = 0) uniform image2D @i;|", "image_load_formatted"),
    ("frag layout(binding = 0) uniform U { int a; }; layout(binding = 1) uniform @U { int b; };|", "already declared"),
    ("vert |gl_ClipDistance@[8] = 1.0;", "at most 8"),
    ("comp layout(@local_size_z = 128) in;|", "at most 64"),
    ("mesh #extension GL_EXT_mesh_shader : require\nlayout(@max_primitives = 0) out;|", "at least 1"),
    ("comp const uint N = gl_WorkGroupSize.x; layout(@local_size_y = N) in;|", "used before"),
    ("frag layout(binding = 0) uniform U { vec4 a; layout(offset = 8) float @b; };|", "overlaps"),
    ("frag layout(binding = 0) buffer B { float a[]; int b; };|a@[b];", "must have a size"),
    ("comp #extension GL_EXT_spirv_intrinsics : require\n@spirv_instruction(id = 248) void f();|", "cannot be a function"),
    ("comp #extension GL_EXT_spirv_intrinsics : require\n@spirv_instruction(id = 70000) void f();|", "has 16 bits"),
    ("comp #extension GL_EXT_spirv_intrinsics : require\nspirv_instruction(id = 129) float @f(float x);|", "takes 2 operands"),
    ("comp #extension GL_EXT_spirv_intrinsics : require\n@spirv_decorate(30) int x;|", "takes 1 operand"),
    ("comp #extension GL_EXT_spirv_intrinsics : require\n@spirv_execution_mode(17, 1);|", "takes 3 operands"),
    ("frag layout(binding = 0) writeonly buffer B { float a; };|float b = @a;", "writeonly"),
    ("vert |@discard;", "vertex shaders"),
    ("vert |int a = @gl_VertexID;", "gl_VertexIndex"),
    ("vert out gl_PerVertex { vec4 gl_Position; };|@gl_PointSize = 1.0;", "redeclared without"),
    ("geom layout(lines) in; layout(location = 0) in float @a[3];|", "must have 2"),
    ("tesc layout(vertices = 3) out;|gl_out[0].gl_Position @= vec4(0.0);", "gl_InvocationID"),
    ("comp |uint n; atomicAdd(@n, 1u);", "buffer or a shared"),
    ("comp |@subgroupAdd(1);", "GL_KHR_shader_subgroup_arithmetic"),
    ("comp #extension GL_KHR_cooperative_matrix : require\nlayout(constant_id = 0) const int USE = 16;|@coopmat<float, gl_ScopeSubgroup, 16, 16, USE> m;", "gl_MatrixUse"),
    ("comp |@dFdx(1.0);", "derivative_group"),
    ("comp layout(local_size_x = 2) in; layout(@local_size_x = 4) in;|", "set to 2"),
    ("comp #extension GL_EXT_shader_16bit_storage : require\nlayout(binding = 0) buffer B { float16_t h; };|h @* h;", "computing with"),
    ("comp #define F(a, b) a\n|@F(1);", "takes 2 arguments, not 1"),
    ("comp #@defin X\n|", "did you mean `#define`"),
    ("comp #@if 1\n|", "no `#endif`"),
    ("comp #if 1 @/ 0\n#endif\n|", "divides by zero"),
    ("comp #define A 1\n#define @A 2\n|", "redefined"),
    ("comp #@include \"a.glsl\"\n|", "no include directory"),
    ("comp @/* open|", "never ends"),
];

#[test]
fn errors_name_their_place_and_cause() {
    for (case, cause) in CASES {
        let (stage, (declarations, body)) =
            case.split_once(' ').and_then(|(a, b)| Some((a, b.split_once('|')?))).unwrap();
        let marked = format!("#version 450\n{declarations}\nvoid main() {{\n{body}\n}}\n");
        let before = &marked[..marked.find('@').unwrap()];
        let place = (
            before.lines().count() + usize::from(before.ends_with('\n')),
            before.rsplit('\n').next().unwrap().len() + 1,
        );
        let messages = errors(&format!("a.{stage}"), &marked.replace('@', ""));
        let [error] = &messages[..] else { panic!("{case}: {messages:#?}") };
        assert!(error.to_string().contains(cause), "{case}\n{error}");
        assert_eq!((error.line as usize, error.column as usize), place, "{case}\n{error}");
    }
}

#[test]
fn an_error_shows_its_macros_and_includes() {
    let header =
        "#define SCALE(v) (v * gian)\nfloat scaled(float gain) {\n\treturn SCALE(2.0);\n}\n";
    let compiler =
        compiler().includer(move |it| Ok(Included { name: it.name.into(), text: header.into() }));
    let error = compiler
        .compile("a.frag", "#version 450\n#include \"b.glsl\"\nvoid main() {}\n")
        .unwrap_err();
    let expected = "\
b.glsl:3:9: error: unknown variable `gian`
    3 | \treturn SCALE(2.0);
      | \t       ^^^^^
      = did you mean `gain`?
b.glsl:1:23: note: expanded from the macro `SCALE`
    1 | #define SCALE(v) (v * gian)
      |                       ^^^^
a.frag:2:2: note: included from here
    2 | #include \"b.glsl\"
      |  ^^^^^^^";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn one_run_finds_several_errors_and_no_echoes() {
    let lines = |source| errors("a.frag", source).iter().map(|it| it.line).collect::<Vec<_>>();
    assert_eq!(
        lines(
            "#version 450\nvoid main() {\nquat q;\nq.x = 1.0;\nif (1) {\nb = 2;\n}\n}\nint f() { return; }"
        ),
        [3, 5, 6, 9]
    );
    assert_eq!(
        lines(
            "#version 450\nvoid main() {\nint a = ;\nfor (;;a b) {}\nif (true) { 1 + }\n}\nint = 3;"
        ),
        [3, 4, 5, 7]
    );
}

#[test]
fn line_directives_move_messages() {
    let error = &errors("a.frag", "#version 450\n#line 40 \"made.glsl\"\n\nvoid main() { x; }")[0];
    assert_eq!((&*error.file, error.line), ("made.glsl", 41));
}

#[test]
fn a_warning_stops_nothing_unless_it_is_denied() {
    let source = "#version 450\n#extension GL_FOO_bar : enable\nvoid main() {}";
    let warnings = compiler().compile("a.vert", source).unwrap().warnings;
    assert_eq!(
        warnings.iter().map(|it| (it.severity, it.line)).collect::<Vec<_>>(),
        [(Severity::Warning, 2)]
    );
    assert!(compiler().deny_warnings(true).compile("a.vert", source).is_err());
}

#[test]
fn a_missing_version_stage_or_target_says_what_to_add() {
    let subgroups = "#version 450\n#extension GL_KHR_shader_subgroup_basic : require\nvoid main() { subgroupElect(); }";
    for (name, source, advice) in [
        ("a.frag", "void main() {}", "#version 450"),
        ("a.frag", "", "#version 450"),
        ("a.glsl", "#version 450\nvoid main() {}", "shader.frag"),
        ("a.geom", "#version 450\nvoid main() {}", "layout(triangles) in;"),
        ("a.comp", subgroups, "vulkan1.1"),
        ("a.frag", "#version 310 es\nfloat x;", "precision mediump float;"),
        ("a.frag", "\u{FFFD}\u{FFFD}#\0v\0e\0r\0", "UTF-8"),
    ] {
        let error = Compiler::new().compile(name, source).unwrap_err().to_string();
        assert!(error.contains(advice), "{error}");
    }
}
