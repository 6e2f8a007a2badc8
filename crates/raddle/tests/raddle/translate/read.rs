//! The SPIR-V reader.

use raddle::ir::spirv::Op;
use raddle::translate::{Error, Shader};
use raddle_testkit::{disassemble, glslc, instructions, to_bytes, validate};

use super::{TARGET, without_merges};

const FRAGMENT: &str = "#version 460
    #extension GL_EXT_buffer_reference : require
    #extension GL_EXT_nonuniform_qualifier : require
    #extension GL_EXT_control_flow_attributes : require
    #extension GL_KHR_shader_subgroup_ballot : require
    layout(constant_id = 7) const int TAPS = 3;
    layout(buffer_reference) buffer Node;
    layout(buffer_reference) buffer Node { Node next; vec4 tint; };
    layout(push_constant) uniform Push { Node first; mat2 turn; };
    layout(binding = 1) uniform sampler2DShadow maps[];
    layout(binding = 2, r32ui) uniform uimage2D counts;
    layout(location = 0) flat in int which;
    layout(location = 1) centroid in vec3 place;
    layout(location = 0) out mediump vec4 color;
    void main() {
        float weights[TAPS + 1];
        [[unroll]] for (int i = 0; i <= TAPS; i++) weights[i] = modf(place.x, color.y);
        precise float depth = place.z * weights[which] + 1.0;
        color = first.next.tint * texture(maps[nonuniformEXT(which)], vec3(turn * place.xy, depth));
        if (imageAtomicAdd(counts, ivec2(gl_FragCoord.xy), subgroupBallot(true).x) > 9) discard;
    }";

fn samples() -> Option<[Vec<u32>; 2]> {
    Some([glslc(FRAGMENT, "frag", TARGET)?, glslc(include_str!("readable.comp"), "comp", TARGET)?])
}

#[test]
fn names_decorations_and_specializations_are_kept() {
    // Each line of assembly, with numbered ids made alike.
    let lines = |words: &[u32]| {
        let text =
            disassemble(words).unwrap_or_default().replace(|it: char| it.is_ascii_digit(), "");
        let wanted = ["Name", "Decorate", "SpecConstant", "Unroll"];
        let kept = text.lines().filter(|line| wanted.iter().any(|word| line.contains(word)));
        let shortened =
            kept.map(|line| line.split_whitespace().filter(|it| !it.starts_with('%')).collect());
        std::collections::BTreeSet::<String>::from_iter(shortened)
    };
    for words in samples().into_iter().flatten() {
        let output = Shader::from_words(&words).unwrap().spirv().unwrap();
        validate(&output, TARGET);
        assert_eq!(lines(&output), lines(&words));
        validate(&Shader::from_words(&without_merges(&words)).unwrap().spirv().unwrap(), TARGET);
    }
}

#[test]
fn resources_survive_the_way_through_glsl() {
    let Some([words, _]) = samples() else { return };
    let source = Shader::from_words(&words).unwrap().glsl(0).unwrap();
    for text in ["sampler2DShadow maps[];", "[nonuniformEXT(which)]", "precise float", "[[unroll]]"]
    {
        assert!(source.contains(text), "{text} is missing from\n{source}");
    }
    validate(&glslc(&source, "frag", TARGET).unwrap(), TARGET);
}

#[test]
fn both_byte_orders_are_read() {
    let Some([words, _]) = samples() else { return };
    let swapped: Vec<_> = words.iter().map(|word| word.swap_bytes()).collect();
    let [a, b] = [words, swapped].map(|it| Shader::from_bytes(&to_bytes(&it)).unwrap().spirv());
    assert_eq!(a, b);
}

#[test]
fn an_error_names_the_instruction_and_its_offset() {
    let Some([_, words]) = samples() else { return };
    let before = instructions(&words).take_while(|inst| inst[0] as u16 != Op::IMul as u16);
    let at = 5 + before.map(<[u32]>::len).sum::<usize>();
    let message = |position: usize, word: u32| {
        let mut damaged = words.clone();
        damaged[position] = word;
        Shader::from_words(&damaged).unwrap_err().to_string()
    };
    let place = format!("at offset {:#x}: ", 4 * at);
    assert_eq!(message(at + 1, 0), format!("OpIMul {place}%0 is not a type"));
    assert!(
        message(at + 3, u32::MAX).starts_with(&format!("OpIMul {place}%4294967295 is outside"))
    );
    assert!(
        message(at, 5 << 16 | Op::FMul as u32)
            .starts_with(&format!("OpFMul {place}fmul does not take"))
    );
    assert!(
        message(at, 5 << 16 | 0xFFF0)
            .starts_with(&format!("instruction with opcode 65520 {place}"))
    );
    let extension = [2 << 16 | Op::Extension as u32, u32::from_le_bytes(*b"SPV\0")];
    let newer = [&words[..5], &extension, &[1 << 16 | 0xFFF0]].concat();
    assert!(Shader::from_words(&newer).unwrap_err().to_string().ends_with("may belong to SPV"));
    let cut = Shader::from_words(&words[..at + 2]).unwrap_err().to_string();
    assert_eq!(cut, format!("OpIMul {place}the module ends inside it"));
    assert!(matches!(Shader::from_bytes(b"#version 460"), Err(Error::Read(_))));
}
