//! Shaders of every stage, and what their modules must and must not hold.

use raddle::glsl::Compiler;
use raddle::ir::spirv::{Capability, Decoration, Op};

use super::{build, compiler, find};

macro_rules! shaders {
    ($($name:literal $vulkan:literal)*) => { &[$(($name, include_str!(concat!("shaders/", $name)), $vulkan)),*] };
}

/// Each shader's name and text, and the first minor version of Vulkan that has all that it uses.
pub(super) const SHADERS: &[(&str, &str, u8)] = shaders! {
    "skin.vert" 0 "terrain.tesc" 0 "terrain.tese" 0 "layers.geom" 0 "material.frag" 0 "mobile.frag" 0
    "storage.comp" 0 "reduce.comp" 1 "list.comp" 1 "gemm.comp" 1 "raw.comp" 2 "cull.task" 2
    "meshlet.mesh" 2 "camera.rgen" 2 "surface.rchit" 2
};

#[test]
fn every_stage_is_valid_for_every_target() {
    for &(name, source, first) in SHADERS {
        for minor in first..=3 {
            for optimizes in [false, true] {
                build(
                    &Compiler::new().vulkan(minor).optimize(optimizes).debug(minor == 2),
                    name,
                    source,
                );
            }
        }
    }
}

fn source(name: &str) -> &'static str {
    SHADERS.iter().find(|shader| shader.0 == name).unwrap().1
}

/// The values of a decoration with an operand, on variables or on members, sorted.
fn values(words: &[u32], kind: Decoration) -> Vec<u32> {
    let members = find(words, Op::MemberDecorate).into_iter().map(|it| &it[1..]);
    let all = find(words, Op::Decorate).into_iter().chain(members);
    let mut values: Vec<_> = all.filter(|it| it[1] == kind as u32).map(|it| it[2]).collect();
    values.sort_unstable();
    values.dedup();
    values
}

#[test]
fn layouts_and_numbers_are_glslcs() {
    use Decoration::*;
    for &(name, source, _) in SHADERS {
        let Some(theirs) =
            raddle_testkit::glslc(source, &name[name.find('.').unwrap() + 1..], "vulkan1.3")
        else {
            return;
        };
        let ours = build(&compiler(), name, source);
        for kind in [Offset, ArrayStride, MatrixStride, Location, Binding, SpecId, BuiltIn] {
            // glslc leaves out the locations of ray payloads, which no driver reads.
            if kind != Location || !name.contains(".r") {
                assert_eq!(values(&ours, kind), values(&theirs, kind), "{kind:?} in {name}");
            }
        }
    }
}

#[test]
fn storing_narrow_types_asks_for_no_arithmetic_on_them() {
    for optimizes in [false, true] {
        let words = build(&compiler().optimize(optimizes), "storage.comp", source("storage.comp"));
        let has = |capability| find(&words, Op::Capability).contains(&&[capability as u32][..]);
        assert!(
            has(Capability::StorageBuffer16BitAccess) && has(Capability::StorageBuffer8BitAccess)
        );
        assert!(![Capability::Float16, Capability::Int16, Capability::Int8].into_iter().any(has));
    }
}

#[test]
fn precise_reaches_back_through_variables_and_calls() {
    let source = "#version 450
        layout(location = 0) in vec4 a; layout(location = 0) out float loose;
        precise gl_Position;
        vec4 square(vec4 x) { return x * x; }
        void main() { vec4 sum = square(a) + a; loose = a.x * a.y - a.z; gl_Position = sum; }";
    for optimizes in [false, true] {
        let words = build(&compiler().optimize(optimizes), "a.vert", source);
        let is_exact = |it: &&[u32]| {
            find(&words, Op::Decorate).contains(&&[it[1], Decoration::NoContraction as u32][..])
        };
        let exact = [Op::FMul, Op::FAdd, Op::FSub]
            .map(|op| find(&words, op).into_iter().filter(is_exact).count());
        assert_eq!(exact, [1, 1, 0]);
    }
}

#[test]
fn optimizing_leaves_only_the_work() {
    let source = "#version 450
        layout(location = 0) in vec4 a; layout(location = 1) in vec4 unused; layout(location = 0) out vec4 color;
        struct Light { vec3 color; float power[2]; };
        float gain = 2.0;
        float pick(Light light, bool second) { if (second) return light.power[1]; return light.power[0]; }
        void main() {
            Light light = Light(a.rgb, float[](a.x, gain * 1.5));
            float wasted = 0.0;
            for (int i = 0; i < 8; i++) wasted += sin(a.x);
            color = a * pick(light, true) + a * 3.0;
        }";
    let words = build(&compiler().optimize(true), "a.frag", source);
    let counts = [
        Op::Function,
        Op::Label,
        Op::Variable,
        Op::Load,
        Op::VectorTimesScalar,
        Op::FAdd,
        Op::Name,
    ];
    assert_eq!(counts.map(|op| find(&words, op).len()), [1, 1, 2, 1, 1, 1, 0]);
}

#[test]
fn optimizing_keeps_a_loop_that_waits_and_resources_on_request() {
    let source = "#version 450
        layout(binding = 0) coherent buffer B { int flag; }; layout(binding = 1) uniform sampler2D spare;
        void main() { while (flag == 0) {} }";
    for (preserves, bindings) in [(false, &[0][..]), (true, &[0, 1])] {
        let words =
            build(&compiler().optimize(true).preserve_bindings(preserves), "a.comp", source);
        assert_eq!(
            (find(&words, Op::LoopMerge).len(), &values(&words, Decoration::Binding)[..]),
            (1, bindings)
        );
    }
}

#[test]
fn debugging_keeps_text_and_lines() {
    let source = "#version 450\nlayout(binding = 0) buffer B { int x; };\nvoid f() {\n  x *= 3;\n}\nvoid main() {\n  f();\n  x++;\n}";
    for optimizes in [false, true] {
        let words = build(&compiler().debug(true).optimize(optimizes), "a.comp", source);
        let text = raddle_testkit::to_bytes(&find(&words, Op::Source)[0][3..]);
        assert!(text.starts_with(source.as_bytes()));
        let lines: Vec<_> = find(&words, Op::Line).iter().map(|it| it[1]).collect();
        assert!(lines.contains(&4) && lines.contains(&8), "{lines:?}");
    }
}

#[test]
fn open_numbers_avoid_the_given_ones() {
    let source = "#version 450
        uniform sampler2D a; layout(binding = 0) uniform sampler2D b; uniform sampler2D c;
        in mat2 m; layout(location = 1) in vec2 given; in vec2 last; out vec4 color;
        void main() { color = texture(a, m[0]) + texture(b, given) + texture(c, last); }";
    let words = build(&compiler().auto_bind(true).auto_locate(true), "a.frag", source);
    assert_eq!(values(&words, Decoration::Binding), [0, 1, 2]);
    assert_eq!(values(&words, Decoration::Location), [0, 1, 2, 4]);
}

#[test]
fn an_open_array_before_other_members_is_sized_by_its_indices() {
    let source =
        "#version 450\nlayout(binding = 0) buffer B { float a[]; vec2 b[]; int c; int rest[]; };
        void main() { a[2] = b[0].x + rest[c]; }";
    assert_eq!(values(&build(&compiler(), "a.comp", source), Decoration::Offset), [0, 16, 24, 28]);
}

#[test]
fn overloads_may_differ_in_the_kind_of_a_sampler() {
    let source = "#version 450\nlayout(binding = 0) uniform sampler plain; layout(binding = 1) uniform samplerShadow shadows[2];
        int f(sampler s) { return 1; } int f(samplerShadow s) { return 20; } int g(samplerShadow s) { return 10 * f(s); }
        layout(location = 0) out int x; void main() { x = f(plain) + f(shadows[1]) + g(shadows[0]); }";
    let words = build(&compiler().optimize(true), "a.frag", source);
    assert!(find(&words, Op::Constant).iter().any(|it| it[2] == 221));
}

#[test]
fn a_counter_buffer_is_named_by_its_id() {
    let source = "#version 450\n#extension GL_EXT_spirv_intrinsics : require\nlayout(binding = 1) buffer Counter { uint n; } counter;
        layout(binding = 0) spirv_decorate_id(5634, counter) buffer Items { uint items[]; }; void main() {}";
    let words = build(&compiler(), "a.comp", source);
    assert!(
        find(&words, Op::Decorate)
            .contains(&&[find(&words, Op::DecorateId)[0][2], Decoration::Binding as u32, 1][..])
    );
}
