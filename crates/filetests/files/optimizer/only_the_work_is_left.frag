// test write spirv -O
// count 1: = OpFunction %
// count 1: OpLabel
// count 2: OpVariable
// count 1: OpLoad
// count 1: OpVectorTimesScalar
// count 1: OpFAdd
// not: OpName
// Calls, structs, globals, a loop without effect and names all go.
#version 450
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 unused;
layout(location = 0) out vec4 color;
struct Light { vec3 color; float power[2]; };
float gain = 2.0;
float pick(Light light, bool second) {
    if (second) return light.power[1];
    return light.power[0];
}
void main() {
    Light light = Light(a.rgb, float[](a.x, gain * 1.5));
    float wasted = 0.0;
    for (int i = 0; i < 8; i++) wasted += sin(a.x);
    color = a * pick(light, true) + a * 3.0;
}
// ==== test write spirv -O
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %1 "main" %9 %14
OpExecutionMode %1 OriginUpperLeft
OpSource GLSL 450
OpDecorate %9 Location 0
OpDecorate %14 Location 0
%void = OpTypeVoid
%3 = OpTypeFunction %void
%float = OpTypeFloat 32
%v4float = OpTypeVector %float 4
%_ptr_Input_v4float = OpTypePointer Input %v4float
%9 = OpVariable %_ptr_Input_v4float Input
%float_3 = OpConstant %float 3
%_ptr_Output_v4float = OpTypePointer Output %v4float
%14 = OpVariable %_ptr_Output_v4float Output
%1 = OpFunction %void None %3
%4 = OpLabel
%5 = OpLoad %v4float %9
%10 = OpVectorTimesScalar %v4float %5 %float_3
%12 = OpFAdd %v4float %10 %10
OpStore %14 %12
OpReturn
OpFunctionEnd
