//! `GL_EXT_spirv_intrinsics` with numbers that no table has, which spirv-val cannot judge.

use raddle::ir::spirv::Op;

use super::{build, compiler, errors, find};

const HEAD: &str = "#version 460\n#extension GL_EXT_spirv_intrinsics : require\n";

const FUTURE: &str = r#"
    spirv_execution_mode(capabilities = [60001], 60002, 7, "abcd");
    spirv_decorate(11, 60003) in uint future;
    spirv_storage_class(60004) spirv_decorate(60005, 1, 2) spirv_decorate_string(60006, "ab") uint cell;
    layout(binding = 0) buffer Data { spirv_decorate(60007) uint result; };
    spirv_instruction(id = 60008) uint core(uint value);
    spirv_instruction(set = "GLSL.std.450", id = 60009) uint extended(uint value);
    void main() { cell = future; result = extended(core(cell)); }"#;

#[test]
fn unknown_numbers_are_written_as_given() {
    let tails: [(Op, &[u32]); 9] = [
        (Op::Capability, &[60001]),
        (Op::ExecutionMode, &[60002, 7, u32::from_le_bytes(*b"abcd"), 0]),
        (Op::Decorate, &[11, 60003]),
        (Op::Variable, &[60004]),
        (Op::TypePointer, &[60004]),
        (Op::Decorate, &[60005, 1, 2]),
        (Op::DecorateString, &[60006, u32::from_le_bytes(*b"ab\0\0")]),
        (Op::MemberDecorate, &[0, 60007]),
        (Op::ExtInst, &[60009]),
    ];
    for optimizes in [false, true] {
        let compiled = compiler().optimize(optimizes).compile("a.comp", &format!("{HEAD}{FUTURE}"));
        let words = compiled.unwrap().output;
        assert!(words.contains(&(4 << 16 | 60008)));
        for (op, tail) in tails {
            let has_tail = |operands: &&[u32]| operands.windows(tail.len()).any(|it| it == tail);
            assert!(find(&words, op).iter().any(has_tail), "{op:?} {tail:?}");
        }
    }
}

#[test]
fn a_decoration_makes_a_built_in_variable_in_any_stage() {
    for (name, declaration) in [
        ("a.comp", "spirv_decorate(11, 29) in uint it;"),
        ("a.comp", "spirv_storage_class(1) spirv_decorate(11, 29) uint it;"),
        ("a.rchit", "spirv_decorate(11, 5351) in uint it;"),
        ("a.frag", "spirv_decorate(11, 17) in bool it;"),
        ("a.frag", "spirv_decorate(capabilities = [35], 11, 18) in int it;"),
        ("a.tesc", "layout(vertices = 3) out; spirv_decorate(11, 7) in int it;"),
    ] {
        let source = format!("{HEAD}{declaration} void main() {{ uint copy = uint(it); }}");
        build(&compiler(), name, &source);
    }
}

#[test]
fn a_type_takes_a_constant_by_its_id() {
    let source = "spirv_type(id = 28, int, spirv_id 5) five; layout(binding = 0) uniform spirv_type(id = 26) unit;
        void main() { five = five; }";
    let words = build(&compiler(), "a.comp", &format!("{HEAD}{source}"));
    assert_eq!(find(&words, Op::TypeArray).len(), 1);
}

#[test]
fn the_operands_of_known_numbers_are_checked() {
    for (declaration, message) in [
        ("layout(location = 0) spirv_decorate(31, 1.5) out float x;", "32-bit integer"),
        ("layout(location = 0) spirv_decorate_string(31, \"a\") out float x;", "32-bit integer"),
        ("layout(location = 0) spirv_decorate(5635, 1) out float x;", "a string"),
        ("layout(location = 0) spirv_decorate(30, 1) out float x;", "another `Location`"),
        ("layout(location = 0) spirv_decorate_string(60000, 1) out float x;", "a string"),
        ("spirv_execution_mode(4459, 32.0);", "32-bit integer"),
        ("spirv_execution_mode(60000, vec2(1.0));", "scalars that are known"),
    ] {
        let found = errors("a.vert", &format!("{HEAD}{declaration} void main() {{}}"));
        assert!(found[0].to_string().contains(message), "{declaration}: {}", found[0]);
    }
}
