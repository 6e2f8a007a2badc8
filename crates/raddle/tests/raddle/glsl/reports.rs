//! What users of other GLSL compilers have reported, each with the result that they wanted.

use raddle::glsl::Included;
use raddle::ir::spirv::{Decoration, Op};

use super::{build, compiler, errors, find};

const COMBINED_SAMPLER: &str = "#version 450
layout(binding = 0) uniform sampler2D photo;
layout(location = 0) out vec4 pixel;
void main() { pixel = texture(photo, gl_FragCoord.xy / 64.0); }";

#[test]
fn a_combined_sampler_can_be_declared() {
    let words = build(&compiler(), "a.frag", COMBINED_SAMPLER);
    assert_eq!(find(&words, Op::ImageSampleImplicitLod).len(), 1);
}

#[test]
fn atomics_exist() {
    let source = "#version 450
        layout(local_size_x = 32) in;
        layout(binding = 0) buffer Tally { uint bins[4]; };
        void main() { atomicMax(bins[gl_LocalInvocationIndex & 3u], gl_LocalInvocationIndex); }";
    let words = build(&compiler(), "a.comp", source);
    assert_eq!(find(&words, Op::AtomicUMax).len(), 1);
    #[cfg(feature = "vulkan")]
    assert!(super::run(&words, &[0; 4]).is_none_or(|bins| bins == [28, 29, 30, 31]));
}

#[test]
fn subgroup_operations_exist_and_a_missing_extension_fails_at_its_line() {
    let source = "#version 450
        #extension GL_KHR_shader_subgroup_arithmetic : require
        layout(local_size_x = 32) in;
        layout(binding = 0) buffer Sums { float sums[]; };
        void main() { sums[gl_LocalInvocationIndex] = subgroupInclusiveAdd(1.0); }";
    assert_eq!(find(&build(&compiler(), "a.comp", source), Op::GroupNonUniformFAdd).len(), 1);
    let error = &errors(
        "a.comp",
        &source.replace("KHR_shader_subgroup_arithmetic", "NV_cooperative_matrix2"),
    )[0];
    assert_eq!(
        (error.line, &*error.text),
        (2, "extension not supported: GL_NV_cooperative_matrix2")
    );
}

#[cfg(feature = "vulkan")]
#[test]
fn logical_operators_skip_their_second_operand() {
    let source = "#version 450
        layout(local_size_x = 1) in;
        layout(binding = 0) buffer State { uint gate; uint calls; uint result; };
        bool bump() { calls += 1u; return true; }
        void main() { result = uint(gate != 0u && bump()); }";
    for optimizes in [false, true] {
        let words = build(&compiler().optimize(optimizes), "a.comp", source);
        assert!(super::run(&words, &[0, 5, 9]).is_none_or(|state| state == [0, 5, 0]));
        assert!(super::run(&words, &[1, 5, 9]).is_none_or(|state| state == [1, 6, 1]));
    }
}

#[test]
fn es_is_taken_with_its_precision() {
    let source = "#version 310 es
        layout(location = 0) out mediump vec4 pixel;
        void main() { pixel = vec4(0.25); }";
    let words = build(&compiler(), "a.frag", source);
    assert!(
        find(&words, Op::Decorate).iter().any(|it| it[1] == Decoration::RelaxedPrecision as u32)
    );
}

#[test]
fn a_case_in_braces_does_not_fall_through() {
    let source = "#version 450
        layout(local_size_x = 1) in;
        layout(binding = 0) buffer State { int mode; int result; };
        void main() {
            switch (mode) {
            case 1: { int t = 7; result = t; break; }
            default: { int t = 9; result = t; break; }
            }
        }";
    let module = compiler().lower("a.comp", source).unwrap().output;
    let written = raddle::translate::Shader::new(module).unwrap().glsl(0).unwrap();
    for text in [source, &written] {
        let words = build(&compiler(), "a.comp", text);
        assert_eq!(find(&words, Op::Switch).len(), 1);
        #[cfg(feature = "vulkan")]
        assert!(super::run(&words, &[1, 0]).is_none_or(|state| state == [1, 7]));
    }
}

#[test]
fn float_arithmetic_on_a_specialization_constant_is_done_when_main_starts() {
    let source = "#version 450
        layout(constant_id = 3) const int taps = 5;
        const float weight = 1.0 / float(taps);
        layout(binding = 0) buffer Out { float result; };
        void main() { result = weight; }";
    let words = build(&compiler(), "a.comp", source);
    assert_eq!((find(&words, Op::SpecConstant).len(), find(&words, Op::FDiv).len()), (1, 1));
    #[cfg(feature = "vulkan")]
    assert!(super::run(&words, &[0]).is_none_or(|result| result == [0.2f32.to_bits()]));
}

#[test]
fn a_constant_id_on_an_expression_is_an_error() {
    let source = "#version 450
        layout(constant_id = 4) const int width = 8;
        layout(constant_id = 5) const int area = width * width;
        void main() { gl_Position = vec4(area); }";
    assert_eq!(errors("a.vert", source).iter().map(|it| it.line).collect::<Vec<_>>(), [3]);
}

#[test]
fn a_sampler_constructor_keeps_non_uniform() {
    let source = "#version 450
        #extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) uniform texture2D maps[];
        layout(binding = 1) uniform sampler linear;
        layout(location = 0) flat in uint slot;
        layout(location = 0) out vec4 pixel;
        void main() { pixel = texture(sampler2D(maps[nonuniformEXT(slot)], linear), vec2(0.5)); }";
    for optimizes in [false, true] {
        let words = build(&compiler().optimize(optimizes), "a.frag", source);
        let sampled = find(&words, Op::SampledImage)[0][1];
        assert!(
            find(&words, Op::Decorate).contains(&&[sampled, Decoration::NonUniform as u32][..])
        );
    }
}

#[test]
fn an_unknown_type_is_named() {
    let error = &errors("a.vert", "#version 450\nstruct Bone { quat spin; };\nvoid main() {}")[0];
    assert_eq!((error.line, error.column, &*error.text), (2, 15, "unknown type `quat`"));
}

#[test]
fn pragma_once_works() {
    let source = "#version 450
        #extension GL_GOOGLE_include_directive : require
        #include \"once.glsl\"
        #include \"../shaders/once.glsl\"
        void main() { gl_Position = vec4(half_of(1.0)); }";
    let text = "#pragma once\nfloat half_of(float x) { return x * 0.5; }";
    let compiler =
        compiler().includer(move |it| Ok(Included { name: it.name.into(), text: text.into() }));
    assert_eq!(find(&build(&compiler, "a.vert", source), Op::Function).len(), 2);
}

/// There is no table to build, so a new thread with a small stack needs no set-up and no lock.
#[test]
fn the_first_compilation_is_like_any_other() {
    let compiler = compiler();
    let compile = || compiler.compile("a.frag", COMBINED_SAMPLER).unwrap().output;
    let results: Vec<_> = std::thread::scope(|scope| {
        let spawn = |_| {
            std::thread::Builder::new().stack_size(128 << 10).spawn_scoped(scope, compile).unwrap()
        };
        (0..8)
            .map(spawn)
            .collect::<Vec<_>>()
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    });
    assert!(results.iter().all(|words| *words == compile()));
}

#[test]
fn compiling_shaders_needs_no_native_code_and_no_other_back_end() {
    let arguments = [
        "tree",
        "--offline",
        "-p",
        "raddle",
        "--no-default-features",
        "-e",
        "normal,build",
        "--prefix",
        "none",
    ];
    let tree = std::process::Command::new(env!("CARGO")).args(arguments).output().unwrap();
    let tree = String::from_utf8(tree.stdout).unwrap();
    let packages: Vec<_> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(packages.contains(&"raddle-glsl"));
    for unwanted in ["cc", "cmake", "raddle-jit", "raddle-gpu", "ash", "png"] {
        assert!(!packages.contains(&unwanted), "{unwanted}");
    }
}

/// Full inlining would make 2^40 copies.
#[test]
fn optimizing_stays_in_proportion() {
    let mut source = String::from("#version 450\nlayout(binding = 0) buffer B { float x; };\n");
    source += "float f0(float a) { return sin(a); }\n";
    for level in 1..=40 {
        source +=
            &format!("float f{level}(float a) {{ return f{0}(a) + f{0}(a + 1.0); }}\n", level - 1);
    }
    let compiled =
        compiler().optimize(true).compile("a.comp", &(source + "void main() { x = f40(x); }"));
    assert!(compiled.unwrap().output.len() < 400_000);
}
