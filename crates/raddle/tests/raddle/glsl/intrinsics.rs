//! `GL_EXT_spirv_intrinsics` with numbers that no table has, which spirv-val cannot judge.

use raddle::ir::spirv::Op;

use super::{compiler, find};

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
