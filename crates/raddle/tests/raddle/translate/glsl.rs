//! The GLSL writer.

use raddle::ir::spirv::{Decoration, Op};
use raddle::ir::text::parse;
use raddle::translate::{Error, Shader};
use raddle_testkit::glslc;

use super::{TARGET, assert_computes, instructions, run, without_merges};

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
fn shader(declarations: &str, body: &str) -> Shader {
    let text = format!(
        "struct s0 [Block] {{ array<u32, _, 4> [Offset 0] }}
        const c0: void = #1
        global g0: ptr<StorageBuffer, s0> [DescriptorSet 0, Binding 0]
        {declarations}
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
fn a_read_does_not_move_behind_a_call_that_changes_it() {
    let source = "#version 450
        layout(binding = 0) buffer Data { uint items[]; };
        uint level = 1;
        uint raise() { level += 6; return 2; }
        uint bump(inout uint x) { return x++; }
        uint join(uint tens, uint ones) { return 10 * tens + ones; }
        void main() { uint x = items[0]; items[0] = join(level, raise()); items[1] = join(x, bump(x)); }";
    let words = raddle::glsl::Compiler::new().vulkan(1).compile("a.comp", source).unwrap().output;
    assert_computes(Shader::from_words(&words).unwrap(), &[3, 0], &[12, 33]);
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
        assert_computes(shader("", &body), &vec![0; bits.len()], &bits);
    }
}

#[test]
fn the_operation_decides_the_sign_whatever_the_operands_are() {
    let mut body = format!("start:\n{}{}", item(0), item(1));
    body += "%a: u32 = load %p0\n%b: u32 = load %p1\n%c: i32 = bitcast %a\n%d: i32 = bitcast %b\n";
    let operations = "sdiv udiv umod sshr ushr smin umax slt ult sge stof utof".split(' ');
    let cases = operations.flat_map(|op| [(op, "%a", "%d", "u32"), (op, "%c", "%b", "i32")]);
    for (index, (op, left, right, ty)) in (2..).zip(cases) {
        body += &item(index);
        body += &match op {
            "slt" | "ult" | "sge" => format!(
                "%t{index}: bool = {op} {left}, {right}\n%v{index}: u32 = select %t{index}, 7:u32, 9:u32"
            ),
            "stof" | "utof" => {
                format!("%t{index}: f32 = {op} {left}\n%v{index}: u32 = bitcast %t{index}")
            }
            _ => format!(
                "%t{index}: {ty} = {op} {left}, {right}\n%v{index}: u32 = iadd %t{index}, 1"
            ),
        };
        body += &format!("\nstore %p{index}, %v{index}\n");
    }
    let buffer = [[-100i32 as u32, 3].as_slice(), &[0; 24]].concat();
    let Some(expected) = run(&shader("", &body).spirv().unwrap(), &buffer) else { return };
    assert_eq!(expected[2..6], [-32i32 as u32, -32i32 as u32, 0x5555_5535, 0x5555_5535]);
    assert_computes(shader("", &body), &buffer, &expected);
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
fn precision_qualifiers_are_kept_and_do_not_spread() {
    let source = "#version 450
        struct Light { mediump vec3 color; float range; };
        layout(binding = 0) uniform mediump sampler2D photo;
        layout(binding = 1) uniform Scene { Light light; mediump float gain; };
        layout(location = 0) in mediump vec4 tint;
        layout(location = 0) out mediump vec4 pixel;
        mediump float twice(mediump float x) { return x + x; }
        void main() {
            mediump float dim = twice(gain);
            float wide = tint.x;
            pixel = texture(photo, tint.xy) * dim + light.color.x + wide * wide;
        }";
    let Some(words) = glslc(source, "frag", TARGET) else { return };
    let mut shader = Shader::from_words(&words).unwrap();
    let written = shader.glsl(0).unwrap();
    assert_eq!(written.matches("mediump").count(), source.matches("mediump").count(), "{written}");
    shader.optimize();
    // The only `OpFMul` is `wide * wide`, whose variable is now gone.
    let again = glslc(&shader.glsl(0).unwrap(), "frag", TARGET).unwrap();
    let product = instructions(&again).find(|it| it[0] as u16 == Op::FMul as u16).unwrap()[2];
    let relaxed = [3 << 16 | Op::Decorate as u32, product, Decoration::RelaxedPrecision as u32];
    assert!(instructions(&again).all(|it| it != relaxed), "{}", shader.glsl(0).unwrap());
}

#[test]
fn names_are_made_safe() {
    let names =
        ["main", "float", "gl_Position", "a__b", "é */ x", "2", "sin", "vec3", "x", "x", "t1"];
    let locals =
        names.iter().enumerate().map(|(at, name)| format!("%l{at} = local u32 \"{name}\"\n"));
    let stores = (0..names.len()).map(|at| format!("store %l{at}, {at}:u32\n"));
    let loads = (0..names.len())
        .map(|at| format!("{}%v{at}: u32 = load %l{at}\nstore %p{at}, %v{at}\n", item(at)));
    let body: String = locals.chain(["start:\n".into()]).chain(stores).chain(loads).collect();
    assert_computes(shader("", &body), &[99; 11], &Vec::from_iter(0..11));
}

#[test]
fn short_circuits_of_branches_become_operators() {
    let body = format!(
        "start:\n{}%x: u32 = load %p0 \"x\"\n%a: bool = ugt %x, 2:u32\nbranch %a, second, third
        second:\n%b: bool = ult %x, 9:u32\nbranch %b, yes, third
        third:\n%c: bool = ieq %x, 20:u32\nbranch %c, yes, no
        yes:\nstore %p0, 5:u32\njump end\nno:\nstore %p0, 6:u32\njump end\nend:",
        item(0)
    );
    let source = shader("", &body).glsl(0).unwrap();
    assert!(source.contains("&&") && source.contains("||") && !source.contains("bool"), "{source}");
    assert_eq!(source.matches("if (").count(), 1, "{source}");
    for (x, expected) in [(1, 6), (3, 5), (9, 6), (20, 5)] {
        assert_computes(shader("", &body), &[x], &[expected]);
    }
}

#[test]
fn what_glsl_cannot_say_is_an_error() {
    let odd = "struct s1 \"Odd\" [Block] { array<u32x4, _, 8> [Offset 0] }
        global g1: ptr<StorageBuffer, s1> [DescriptorSet 0, Binding 1]";
    let shader =
        shader(odd, "start:\n%p: ptr<StorageBuffer, u32> = access g1, 0, 0, 0\nstore %p, 1:u32");
    assert!(shader.glsl(0).unwrap_err().to_string().contains("strides of `buffer Odd`"));
    assert_eq!(shader.glsl(1), Err(Error::NoEntryPoint(1)));
}
