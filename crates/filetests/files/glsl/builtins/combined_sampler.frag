// test write spirv
// count 1: OpImageSampleImplicitLod
// A combined sampler can be declared and sampled.
#version 450
layout(binding = 0) uniform sampler2D photo;
layout(location = 0) out vec4 pixel;
void main() { pixel = texture(photo, gl_FragCoord.xy / 64.0); }
// ==== test write spirv
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %photo %pixel %gl_FragCoord
OpExecutionMode %main OriginUpperLeft
OpSource GLSL 450
OpName %main "main"
OpName %gl_FragCoord "gl_FragCoord"
OpName %photo "photo"
OpName %pixel "pixel"
OpDecorate %gl_FragCoord BuiltIn FragCoord
OpDecorate %photo DescriptorSet 0
OpDecorate %photo Binding 0
OpDecorate %pixel Location 0
%void = OpTypeVoid
%3 = OpTypeFunction %void
%float = OpTypeFloat 32
%v4float = OpTypeVector %float 4
%_ptr_Input_v4float = OpTypePointer Input %v4float
%gl_FragCoord = OpVariable %_ptr_Input_v4float Input
%v2float = OpTypeVector %float 2
%float_64 = OpConstant %float 64
%14 = OpConstantComposite %v2float %float_64 %float_64
%16 = OpTypeImage %float 2D 0 0 0 1 Unknown
%17 = OpTypeSampledImage %16
%_ptr_UniformConstant_17 = OpTypePointer UniformConstant %17
%photo = OpVariable %_ptr_UniformConstant_17 UniformConstant
%_ptr_Output_v4float = OpTypePointer Output %v4float
%pixel = OpVariable %_ptr_Output_v4float Output
%main = OpFunction %void None %3
%4 = OpLabel
%5 = OpLoad %v4float %gl_FragCoord
%10 = OpVectorShuffle %v2float %5 %5 0 1
%12 = OpFDiv %v2float %10 %14
%15 = OpLoad %17 %photo
%20 = OpImageSampleImplicitLod %v4float %15 %12
OpStore %pixel %20
OpReturn
OpFunctionEnd
