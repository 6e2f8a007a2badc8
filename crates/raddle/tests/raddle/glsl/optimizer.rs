//! What `-O` must leave alone.

use raddle::ir::spirv::Op;
use raddle::translate::Shader;
use raddle_testkit::{assemble, validate};

use super::{build, compiler, find};

/// The compute shader with this header and body, after each way to optimize it.
fn optimized(header: &str, body: &str) -> Vec<Vec<u32>> {
    let text = format!(
        "OpCapability Shader
        OpCapability Float16
        OpCapability StorageBuffer16BitAccess
        OpCapability RoundingModeRTZ
        OpCapability DenormFlushToZero
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" %data
        OpExecutionMode %main LocalSize 1 1 1
        {header}
        OpDecorate %Data Block
        OpMemberDecorate %Data 0 Offset 0
        OpMemberDecorate %Data 1 Offset 4
        OpMemberDecorate %Data 2 Offset 8
        OpDecorate %data DescriptorSet 0
        OpDecorate %data Binding 0
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %int = OpTypeInt 32 1
        %float = OpTypeFloat 32
        %half = OpTypeFloat 16
        %Data = OpTypeStruct %float %int %half
        %to_data = OpTypePointer StorageBuffer %Data
        %to_float = OpTypePointer StorageBuffer %float
        %to_int = OpTypePointer StorageBuffer %int
        %to_half = OpTypePointer StorageBuffer %half
        %data = OpVariable %to_data StorageBuffer
        %i0 = OpConstant %int 0
        %i1 = OpConstant %int 1
        %i2 = OpConstant %int 2
        %one = OpConstant %float 1
        %odd = OpConstant %float 2051.5
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %f = OpAccessChain %to_float %data %i0
        %i = OpAccessChain %to_int %data %i1
        %h = OpAccessChain %to_half %data %i2
        %x = OpLoad %float %f
        %n = OpLoad %int %i
        {}
        OpReturn
        OpFunctionEnd",
        body.replace(';', "\n")
    );
    let Some(words) = assemble(&text, "vulkan1.2") else { return Vec::new() };
    let optimize = |pass: fn(&mut Shader)| {
        let mut shader = Shader::from_words(&words).unwrap();
        pass(&mut shader);
        let output = shader.spirv().unwrap();
        validate(&output, "vulkan1.2");
        output
    };
    vec![optimize(Shader::optimize), optimize(Shader::simplify)]
}

#[test]
fn modes_and_decorations_keep_their_instructions() {
    const QUOTIENT: &str = "%a = OpFDiv %float %one %odd; OpStore %f %a";
    const TIMES_ONE: &str = "%a = OpFMul %float %x %one; OpStore %f %a";
    const NARROWED: &str = "%s = OpFConvert %half %x; %t = OpFAdd %half %s %s; OpStore %h %t
        %a = OpFConvert %half %odd; OpStore %h %a; %b = OpFConvert %half %x; OpStore %h %b";
    const TWO_SUMS: &str =
        "%a = OpIAdd %int %n %n; OpStore %i %a; %b = OpIAdd %int %n %n; OpStore %i %b";
    const FENCED: &str = "%p = OpFMul %float %x %x; %a = OpFMul %float %p %one; %b = OpFAdd %float %a %x; OpStore %f %b";
    // How many of the instruction are left without the header, and how many with it.
    for (header, body, op, counts) in [
        ("OpExecutionMode %main RoundingModeRTZ 32", QUOTIENT, Op::FDiv, [0, 1]),
        ("OpExecutionMode %main DenormFlushToZero 32", TIMES_ONE, Op::FMul, [0, 1]),
        ("OpDecorate %a FPRoundingMode RTZ", NARROWED, Op::FConvert, [1, 2]),
        ("OpDecorate %b FPRoundingMode RTZ", NARROWED, Op::FConvert, [1, 2]),
        ("OpDecorate %a NoSignedWrap", TWO_SUMS, Op::IAdd, [1, 2]),
        ("OpDecorate %a NoContraction", FENCED, Op::FMul, [1, 2]),
    ] {
        for (given, count) in ["", header].into_iter().zip(counts) {
            for words in optimized(given, body) {
                assert_eq!(find(&words, op).len(), count, "`{given}` of `{header}`");
            }
        }
    }
}

#[test]
fn a_volatile_load_stays_without_a_use() {
    for words in optimized("", "%a = OpLoad %int %i Volatile") {
        assert_eq!(find(&words, Op::Load).len(), 1);
    }
}

#[test]
fn a_loop_may_wait_on_an_image() {
    let source = "#version 450
        layout(binding = 0, r32i) volatile uniform iimage1D flag;
        void main() { while (imageLoad(flag, 0).x == 0) {} }";
    let linked = compiler().link([("a.comp", source)]).unwrap().freeze().compile().unwrap().output;
    for words in
        [&build(&compiler().optimize(true), "a.comp", source), linked.iter().next().unwrap().1]
    {
        assert_eq!([Op::LoopMerge, Op::ImageRead].map(|op| find(words, op).len()), [1, 1]);
    }
}

#[test]
fn inlining_keeps_a_module_near_its_size() {
    for (steps, calls, levels) in [(12, 20, 2), (3, 4, 6), (40, 60, 1), (1, 2, 14)] {
        let step = "p = sin(p * 1.5 + p.yzx) + cos(p.zxy - 0.5);".repeat(steps);
        let mut source = format!(
            "#version 450\nlayout(location = 0) out vec3 pixel;\nvec3 f0(vec3 p) {{ {step} return p; }}\n"
        );
        for level in 0..levels {
            let calls = format!("p = f{level}(p);").repeat(calls);
            source += &format!("vec3 f{}(vec3 p) {{ {calls} return p; }}\n", level + 1);
        }
        source += &format!("void main() {{ pixel = f{levels}(gl_FragCoord.xyz); }}");
        let [plain, optimized] =
            [false, true].map(|it| build(&compiler().optimize(it), "a.frag", &source).len());
        assert!(optimized <= 3 * plain, "{plain} words become {optimized}\n{source}");
    }
}

#[test]
fn a_sampled_image_stays_with_its_use_when_a_call_between_them_is_inlined() {
    let source = "#version 450
        layout(binding = 0) uniform texture2D map;
        layout(binding = 1) uniform sampler nearest;
        layout(location = 0) out vec4 pixel;
        vec2 halved(vec2 at) { while (at.x > 1.0) at /= 2.0; return at; }
        void main() { pixel = texture(sampler2D(map, nearest), halved(gl_FragCoord.xy)); }";
    let Some(words) = raddle_testkit::glslc(source, "frag", "vulkan1.1") else { return };
    let mut shader = Shader::from_words(&words).unwrap();
    shader.optimize();
    let words = shader.spirv().unwrap();
    validate(&words, "vulkan1.1");
    assert_eq!([Op::FunctionCall, Op::SampledImage].map(|op| find(&words, op).len()), [0, 1]);
}
