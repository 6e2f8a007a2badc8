//! Constants with an id, and the branches that they decide.

use raddle::glsl::Stage::{Fragment, GLCompute};
use raddle::glsl::Value;
use raddle::ir::spirv::Op;

use super::super::{build, compiler, find};
use super::{assert_fails, assert_has, fails, interfaces, module};

const SCALARS: &str = "layout(constant_id = auto) const bool b = false; layout(constant_id = auto) const int i = -1, j = 5;
    layout(constant_id = 7) const uint u = 2u; layout(constant_id = 8) const float f = 0.5; layout(constant_id = 9) const double d = 0.25;
    @fragment void main() { out vec3 x = vec3(b, i, j); out vec3 y = vec3(u, f, d); }";

#[test]
fn without_a_table_constants_stay_specializable() {
    assert_has(
        &module(SCALARS),
        Fragment,
        &["constant_id = 7) const uint u = 2u", "constant_id = 1728851429) const bool b"],
    );
}

#[test]
fn auto_is_a_hash_of_the_name_in_plain_glsl_too() {
    let source =
        "#version 450\nlayout(constant_id = auto) const bool use_fog = false; void main() {}";
    assert!(
        find(&build(&compiler(), "a.comp", source), Op::Decorate)
            .iter()
            .any(|it| it[2] == 1540661035)
    );
    let named = module(
        "const int auto = 3; layout(constant_id = auto) const int x = 0; @vertex void main() {}",
    );
    assert_eq!(named.constants()[0].id, 3);
    fails(
        "@vertex layout(constant_id = auto) const int costarring = 0; void main() {}
         @fragment layout(constant_id = auto) const int liquid = 0; void main() {}",
        &["is taken", "this has it"],
    );
}

#[test]
fn a_table_makes_every_constant_ordinary() {
    let module = module(SCALARS);
    assert_has(
        &module.freeze(),
        Fragment,
        &["!constant_id", "vec3(0.0, -1.0, 5.0)", "vec3(2.0, 0.5, 0.25)"],
    );
    let set = module
        .specialize("b", 2)
        .specialize("i", 9)
        .specialize("i", true)
        .specialize("u", 3.0)
        .specialize("d", 4);
    assert_has(&set, Fragment, &["!constant_id", "vec3(1.0, 1.0, 5.0)", "vec3(3.0, 0.5, 4.0)"]);
    assert_fails(Ok(module.specialize("bb", 1)), &["no constant `bb`", "did you mean `b`"]);
    for (name, value) in [
        ("u", Value::Int(-1)),
        ("i", Value::Float(0.5)),
        ("i", Value::Int(1 << 31)),
        ("f", Value::Float(1e60)),
    ] {
        assert_fails(
            Ok(module.specialize(name, value)),
            &[&format!("`{name}` has the type"), "cannot be"],
        );
    }
}

#[test]
fn values_are_read_as_glsl_writes_them() {
    let values = ["true", "-3", "0x1F", "7u", "1.5f", "-2e3", "inf"]
        .map(|it| it.parse::<Value>().unwrap().to_string());
    assert_eq!(values, ["true", "-3", "31", "7", "1.5", "-2000.0", "inf"]);
    assert!(["", "yes", "1,5", "--1"].iter().all(|it| it.parse::<Value>().is_err()));
}

#[test]
fn decided_branches_disappear_with_the_inputs_that_they_read() {
    for body in [
        "if (on) x = a;",
        "if (!on) x = 1.0; else if (x > 0.0) x = a;",
        "x = on ? sin(a) : 1;",
        "if (on && sin(a) > 0.0) x = 1.0;",
        "if (x > 0.0 && on) x = a;",
        "if (!on || sin(a) > 0.0) x = 1.0; else x = a;",
        "if (!on) return; if (a > 0.0) x = 1.0;",
        "switch (int(on)) { case 0: x = 1.0; break; default: x = a; }",
        "while (on) x += a;",
        "for (int i = 0; on && i < 2; i++) x += a;",
        "if (!on) goto end; x = a; end:",
    ] {
        let module = module(&format!(
            "#extension GL_RADDLE_control_flow : require\nlayout(constant_id = 0) const bool on = true;
            @vertex in float a; void main() {{ passthrough; }} @fragment void main() {{ out float x = 0.0; {body} }}"
        ));
        assert_eq!(interfaces(&module.freeze())[1], "frag: <_vs_out_a 0, >x 0", "{body}");
        let off = module.specialize("on", false);
        assert_eq!(interfaces(&off), ["vert:", "frag: >x 0"], "{body}");
        let words = &off.compile().unwrap().output[Fragment];
        for op in [Op::BranchConditional, Op::Switch, Op::Select, Op::LoopMerge] {
            assert!(find(words, op).is_empty(), "{op:?} in {body}");
        }
    }
}

#[test]
fn a_specialized_constant_goes_wherever_a_constant_can() {
    let module = module(
        "layout(constant_id = 0) const int n = 1; @fragment layout(location = n) out float x;
        void main() { switch (int(x)) { case n: x = float[n](2.0)[0]; } }",
    );
    assert_eq!(interfaces(&module.freeze()), ["frag: >x 1"]);
    assert_fails(Ok(module.specialize("n", 0)), &["size cannot be 0"]);
    assert_fails(Ok(module), &["cannot depend on a specialization constant"]);
}

#[test]
fn a_workgroup_size_follows_the_constant_with_its_id() {
    let source = "#version 450\nlayout(local_size_x_id = 3) in; layout(constant_id = 3) const uint width = 8u; void main() {}";
    let plain = compiler().module("a.comp", source).unwrap();
    assert_eq!(plain.compile().unwrap().output[GLCompute], build(&compiler(), "a.comp", source));
    assert_has(&plain.specialize("width", 64), GLCompute, &["local_size_x = 64"]);
    assert_fails(Ok(plain.specialize("width", 0)), &["from 1 to"]);
}

/// Each kind of thing that a constant can change. `ID` stands for a `constant_id`.
const CHANGEABLE: [&str; 8] = [
    "ID const int n = N; const int twice = n * 2, other = 3; const bool big = twice > other;
     float f() { return big ? twice : other; } @vertex in float a, b; void main() { gl_PointSize = n; passthrough; }
     @fragment void main() { out float x = big ? a + f() : b; }",
    "ID const int n = N; const int k = 1; uniform U { vec4 u[k]; }; const int k = n + 1; @vertex void main() { gl_Position = u[n]; }",
    "ID const int n = N; const float k = 1.0; @vertex void main() { gl_PointSize = k; } const float k = n;",
    "ID const int n = N; @vertex void main() { layout(location = n) out float b[n + 1]; }",
    "ID const int n = N; @vertex void main() { gl_ClipDistance[n] = 1.0; }",
    "ID const int n = N; uniform U { float u; }; float scaled = u * n; @vertex void main() { gl_PointSize = scaled; }",
    "ID const int n = N; float f(float a[1]) { return 1.0; } float f(float a[2]) { return 2.0; } float f(float a[3]) { return 3.0; }
     @vertex void main() { float a[n + 1]; gl_PointSize = f(a); }",
    "ID const int n = N; @tess_control layout(vertices = 1) out; out float a[], b[]; void main() { if (n == 1) gl_TessLevelInner[0] = a[0]; }
     @tess_eval layout(quads) in; void main() { gl_PointSize = b[0]; }",
];

#[test]
fn a_variant_is_what_its_values_would_give_in_the_source() {
    for source in CHANGEABLE {
        let shared = module(&source.replace("ID", "layout(constant_id = 0)").replace('N', "0"));
        for value in [2, 0, 1, 2] {
            let (variant, written) = (
                shared.specialize("n", value),
                module(&source.replace("ID", "").replace('N', &value.to_string())),
            );
            assert_eq!(
                variant.compile().unwrap().output,
                written.compile().unwrap().output,
                "{value} in {source}"
            );
        }
    }
}
