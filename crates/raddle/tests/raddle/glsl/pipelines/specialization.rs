//! A variant equals what its values would give in the source.

use raddle::glsl::Stage::GLCompute;
use raddle::glsl::Value;

use super::super::{build, compiler};
use super::{assert_fails, assert_has, module};

#[test]
fn values_are_read_as_glsl_writes_them() {
    let values = ["true", "-3", "0x1F", "7u", "1.5f", "-2e3", "inf"]
        .map(|it| it.parse::<Value>().unwrap().to_string());
    assert_eq!(values, ["true", "-3", "31", "7", "1.5", "-2000.0", "inf"]);
    assert!(["", "yes", "1,5", "--1"].iter().all(|it| it.parse::<Value>().is_err()));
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
