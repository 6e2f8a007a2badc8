//! The GLSL writer.

use raddle::ir::text::parse;
use raddle::translate::{Error, Shader};
use raddle_testkit::glslc;

use super::{TARGET, assert_computes, run, without_merges};

#[test]
fn a_shader_comes_back_as_it_was_written() {
    let source = include_str!("readable.comp").replace("\r\n", "\n");
    let Some(words) = glslc(&source, "comp", "vulkan1.2") else { return };
    for words in [without_merges(&words), words] {
        let written = Shader::from_words(&words).unwrap().glsl(0).unwrap();
        assert!(written == source, "{written}");
    }
}

/// A compute shader over a buffer `g0` of `u32`.
fn shader(body: &str) -> Shader {
    let text = format!(
        "struct s0 [Block] {{ array<u32, _, 4> [Offset 0] }}
        const c0: void = #1
        global g0: ptr<StorageBuffer, s0> [DescriptorSet 0, Binding 0]
        entry GLCompute f0 \"main\" [LocalSize c0 c0 c0] ()
        function f0 -> void {{\n{body}\nreturn\n}}"
    );
    let module = parse(&text).unwrap_or_else(|error| panic!("{}", error.render("", &text)));
    Shader::new(module).unwrap()
}

fn item(index: usize) -> String {
    format!("%p{index}: ptr<StorageBuffer, u32> = access g0, 0, {index}\n")
}

#[test]
fn literals_read_back_as_the_same_bits() {
    let mut rng = fastrand::Rng::with_seed(1);
    // The second is the one float whose shortest digits round to another by way of a double.
    let special = [0x8000_0000, 0x15AE_43FD, 1, 0x7F80_0000, 0xFF80_0000, 0x7FC0_0000, 0x7F7F_FFFF];
    let floats = (0..200).map(|_| rng.u32(..)).filter(|&it| !f32::from_bits(it).is_nan());
    let bits: Vec<u32> = special.into_iter().chain(floats).collect();
    for ty in ["f32", "i32"] {
        let stores = bits.iter().enumerate().map(|(index, bits)| {
            let value = format!("%v{index}: u32 = bitcast {bits:#x}:{ty}");
            format!("{}{value}\nstore %p{index}, %v{index}\n", item(index))
        });
        let body = format!("start:\n{}", stores.collect::<String>());
        assert_computes(shader(&body), &vec![0; bits.len()], &bits);
    }
}

#[test]
fn nothing_moves_past_a_change_to_what_it_reads() {
    let source = "#version 460
        layout(binding = 0) buffer Data { uint items[]; };
        uint counter = 1;
        uint next() { return ++counter; }
        uint bump(inout uint x) { x *= 3; return x + next(); }
        void main() {
            uint a = items[0], b = items[1];
            items[2] = counter + next() * 10 + counter * 100;
            items[3] = a + bump(a) * 100 + a * 10000;
            items[items[1]++] = items[1] + atomicAdd(items[1], 2) * 100;
            items[5] = b++ + b * 10;
            items[6] = a > 100 && next() > 0 ? next() : counter;
            uvec2 v = uvec2(a, b);
            v.yx = v;
            items[7] = v.x * 100 + v.y + counter * 10000;
        }";
    let (Some(words), buffer) = (glslc(source, "comp", TARGET), [2, 4, 0, 0, 0, 0, 0, 0]) else {
        return;
    };
    let Some(expected) = run(&words, &buffer) else { return };
    let mut shader = Shader::from_words(&words).unwrap();
    assert_computes(shader.clone(), &buffer, &expected);
    shader.simplify();
    assert_computes(shader, &buffer, &expected);
}

#[test]
fn an_entry_point_that_does_not_exist_is_an_error() {
    assert_eq!(shader("start:").glsl(1), Err(Error::NoEntryPoint(1)));
}
