// test write spirv -g -gV
// check: OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
// not: OpLine
// count 2: DebugFunctionDefinition
// count 1: DebugLexicalBlock
// count 6: DebugDeclare
// count 4: DebugGlobalVariable
// count 1: DebugEntryPoint
// Each variable is declared in its scope, each block has a scope, and only scopes with variables are written.
#version 450
struct Light { vec3 colour; mat2 turn; };
layout(binding = 0) uniform Lights { Light lights[2]; };
layout(binding = 1) uniform sampler2D image;
layout(location = 0) out vec4 colour;
void add(inout vec3 sum, int index) {
    sum += lights[index].colour;
}
void main() {
    vec3 sum;
    if (gl_FragCoord.x > 1.0) {
        sum = vec3(0);
    }
    for (int i = 0; i < 2; i++) {
        bool isLast = i == 1;
        if (!isLast) add(sum, i);
    }
    float alpha = texture(image, sum.xy).a;
    colour = vec4(sum, alpha);
}
// ==== test write spirv -g -gV
OpCapability Shader
%5 = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %_ %image %colour %gl_FragCoord
OpExecutionMode %main OriginUpperLeft
%1 = OpString "test.frag"
%2 = OpString "#version 450
struct Light { vec3 colour; mat2 turn; };
layout(binding = 0) uniform Lights { Light lights[2]; };
layout(binding = 1) uniform sampler2D image;
layout(location = 0) out vec4 colour;
void add(inout vec3 sum, int index) {
    sum += lights[index].colour;
}
void main() {
    vec3 sum;
    if (gl_FragCoord.x > 1.0) {
        sum = vec3(0);
    }
    for (int i = 0; i < 2; i++) {
        bool isLast = i == 1;
        if (!isLast) add(sum, i);
    }
    float alpha = texture(image, sum.xy).a;
    colour = vec4(sum, alpha);
}
"
OpSource GLSL 450
%26 = OpString "main"
%32 = OpString "sum"
%33 = OpString "float"
%39 = OpString "i"
%40 = OpString "int"
%43 = OpString "isLast"
%44 = OpString "bool"
%48 = OpString "alpha"
%138 = OpString "add"
%143 = OpString "index"
%167 = OpString ""
%168 = OpString "lights"
%169 = OpString "colour"
%171 = OpString "turn"
%177 = OpString "Light"
%181 = OpString "Lights"
%185 = OpString "image"
%187 = OpString "@sampled<image<f32 Dim2D Unknown 0>>"
%193 = OpString "gl_FragCoord"
%195 = OpString "raddle"
OpName %main "main"
OpName %gl_FragCoord "gl_FragCoord"
OpName %image "image"
OpName %colour "colour"
OpName %sum "sum"
OpName %i "i"
OpName %isLast "isLast"
OpName %alpha "alpha"
OpName %add "add"
OpName %Light "Light"
OpMemberName %Light 0 "colour"
OpMemberName %Light 1 "turn"
OpName %Lights "Lights"
OpMemberName %Lights 0 "lights"
OpName %_ ""
OpName %sum_0 "sum"
OpName %index "index"
OpDecorate %gl_FragCoord BuiltIn FragCoord
OpDecorate %image DescriptorSet 0
OpDecorate %image Binding 1
OpDecorate %colour Location 0
OpMemberDecorate %Light 0 Offset 0
OpMemberDecorate %Light 1 Offset 16
OpMemberDecorate %Light 1 ColMajor
OpMemberDecorate %Light 1 MatrixStride 16
OpDecorate %_arr_Light_uint_2 ArrayStride 48
OpDecorate %Lights Block
OpMemberDecorate %Lights 0 Offset 0
OpDecorate %_ DescriptorSet 0
OpDecorate %_ Binding 0
%void = OpTypeVoid
%4 = OpExtInst %void %5 DebugSource %1 %2
%uint = OpTypeInt 32 0
%uint_100 = OpConstant %uint 100
%uint_4 = OpConstant %uint 4
%uint_2 = OpConstant %uint 2
%10 = OpExtInst %void %5 DebugCompilationUnit %uint_100 %uint_4 %4 %uint_2
%11 = OpExtInst %void %5 DebugExpression
%13 = OpTypeFunction %void
%uint_3 = OpConstant %uint 3
%25 = OpExtInst %void %5 DebugTypeFunction %uint_3 %void
%uint_9 = OpConstant %uint 9
%uint_0 = OpConstant %uint 0
%29 = OpExtInst %void %5 DebugFunction %26 %25 %4 %uint_9 %uint_0 %10 %26 %uint_3 %uint_9
%uint_14 = OpConstant %uint 14
%31 = OpExtInst %void %5 DebugLexicalBlock %4 %uint_14 %uint_0 %29
%uint_32 = OpConstant %uint 32
%35 = OpExtInst %void %5 DebugTypeBasic %33 %uint_32 %uint_3 %uint_0
%36 = OpExtInst %void %5 DebugTypeVector %35 %uint_3
%uint_10 = OpConstant %uint 10
%38 = OpExtInst %void %5 DebugLocalVariable %32 %36 %4 %uint_10 %uint_0 %29 %uint_4
%41 = OpExtInst %void %5 DebugTypeBasic %40 %uint_32 %uint_4 %uint_0
%42 = OpExtInst %void %5 DebugLocalVariable %39 %41 %4 %uint_14 %uint_0 %31 %uint_4
%45 = OpExtInst %void %5 DebugTypeBasic %44 %uint_32 %uint_2 %uint_0
%uint_15 = OpConstant %uint 15
%47 = OpExtInst %void %5 DebugLocalVariable %43 %45 %4 %uint_15 %uint_0 %31 %uint_4
%uint_18 = OpConstant %uint 18
%50 = OpExtInst %void %5 DebugLocalVariable %48 %35 %4 %uint_18 %uint_0 %29 %uint_4
%float = OpTypeFloat 32
%v3float = OpTypeVector %float 3
%_ptr_Function_v3float = OpTypePointer Function %v3float
%uint_11 = OpConstant %uint 11
%_ptr_Input_float = OpTypePointer Input %float
%v4float = OpTypeVector %float 4
%_ptr_Input_v4float = OpTypePointer Input %v4float
%gl_FragCoord = OpVariable %_ptr_Input_v4float Input
%bool = OpTypeBool
%float_1 = OpConstant %float 1
%uint_12 = OpConstant %uint 12
%float_0 = OpConstant %float 0
%74 = OpConstantComposite %v3float %float_0 %float_0 %float_0
%int = OpTypeInt 32 1
%_ptr_Function_int = OpTypePointer Function %int
%int_0 = OpConstant %int 0
%int_2 = OpConstant %int 2
%int_1 = OpConstant %int 1
%_ptr_Function_bool = OpTypePointer Function %bool
%uint_16 = OpConstant %uint 16
%v2float = OpTypeVector %float 2
%119 = OpTypeImage %float 2D 0 0 0 1 Unknown
%120 = OpTypeSampledImage %119
%_ptr_UniformConstant_120 = OpTypePointer UniformConstant %120
%image = OpVariable %_ptr_UniformConstant_120 UniformConstant
%_ptr_Function_float = OpTypePointer Function %float
%uint_19 = OpConstant %uint 19
%_ptr_Output_v4float = OpTypePointer Output %v4float
%colour = OpVariable %_ptr_Output_v4float Output
%135 = OpTypeFunction %void %_ptr_Function_v3float %int
%137 = OpExtInst %void %5 DebugTypeFunction %uint_3 %void %36 %41
%uint_6 = OpConstant %uint 6
%140 = OpExtInst %void %5 DebugFunction %138 %137 %4 %uint_6 %uint_0 %10 %138 %uint_3 %uint_6
%uint_1 = OpConstant %uint 1
%142 = OpExtInst %void %5 DebugLocalVariable %32 %36 %4 %uint_6 %uint_0 %140 %uint_4 %uint_1
%144 = OpExtInst %void %5 DebugLocalVariable %143 %41 %4 %uint_6 %uint_0 %140 %uint_4 %uint_2
%uint_7 = OpConstant %uint 7
%_ptr_Uniform_v3float = OpTypePointer Uniform %v3float
%mat2v2float = OpTypeMatrix %v2float 2
%Light = OpTypeStruct %v3float %mat2v2float
%_arr_Light_uint_2 = OpTypeArray %Light %uint_2
%Lights = OpTypeStruct %_arr_Light_uint_2
%_ptr_Uniform_Lights = OpTypePointer Uniform %Lights
%_ = OpVariable %_ptr_Uniform_Lights Uniform
%170 = OpExtInst %void %5 DebugTypeMember %169 %36 %4 %uint_0 %uint_0 %uint_0 %uint_0 %uint_3
%172 = OpExtInst %void %5 DebugTypeVector %35 %uint_2
%true = OpConstantTrue %bool
%174 = OpExtInst %void %5 DebugTypeMatrix %172 %uint_2 %true
%uint_128 = OpConstant %uint 128
%176 = OpExtInst %void %5 DebugTypeMember %171 %174 %4 %uint_0 %uint_0 %uint_128 %uint_0 %uint_3
%178 = OpExtInst %void %5 DebugTypeComposite %177 %uint_1 %4 %uint_0 %uint_0 %10 %177 %uint_0 %uint_3 %170 %176
%179 = OpExtInst %void %5 DebugTypeArray %178 %uint_2
%180 = OpExtInst %void %5 DebugTypeMember %168 %179 %4 %uint_3 %uint_0 %uint_0 %uint_0 %uint_3
%182 = OpExtInst %void %5 DebugTypeComposite %181 %uint_1 %4 %uint_3 %uint_0 %10 %181 %uint_0 %uint_3 %180
%uint_8 = OpConstant %uint 8
%184 = OpExtInst %void %5 DebugGlobalVariable %167 %182 %4 %uint_3 %uint_0 %10 %167 %_ %uint_8
%186 = OpExtInst %void %5 DebugInfoNone
%188 = OpExtInst %void %5 DebugTypeComposite %187 %uint_0 %4 %uint_0 %uint_0 %10 %187 %186 %uint_3
%189 = OpExtInst %void %5 DebugGlobalVariable %185 %188 %4 %uint_4 %uint_0 %10 %185 %image %uint_8
%190 = OpExtInst %void %5 DebugTypeVector %35 %uint_4
%uint_5 = OpConstant %uint 5
%192 = OpExtInst %void %5 DebugGlobalVariable %169 %190 %4 %uint_5 %uint_0 %10 %169 %colour %uint_8
%194 = OpExtInst %void %5 DebugGlobalVariable %193 %190 %4 %uint_11 %uint_0 %10 %193 %gl_FragCoord %uint_8
%196 = OpExtInst %void %5 DebugEntryPoint %29 %10 %195 %167
%main = OpFunction %void None %13
%14 = OpLabel
%sum = OpVariable %_ptr_Function_v3float Function
%i = OpVariable %_ptr_Function_int Function
%isLast = OpVariable %_ptr_Function_bool Function
%104 = OpVariable %_ptr_Function_v3float Function
%alpha = OpVariable %_ptr_Function_float Function
%51 = OpExtInst %void %5 DebugScope %29
%52 = OpExtInst %void %5 DebugFunctionDefinition %29 %main
%53 = OpExtInst %void %5 DebugLine %4 %uint_10 %uint_10 %uint_0 %uint_0
%58 = OpExtInst %void %5 DebugDeclare %38 %sum %11
%60 = OpExtInst %void %5 DebugLine %4 %uint_11 %uint_11 %uint_0 %uint_0
%61 = OpAccessChain %_ptr_Input_float %gl_FragCoord %uint_0
%66 = OpLoad %float %61
%67 = OpFOrdGreaterThan %bool %66 %float_1
OpSelectionMerge %15 None
OpBranchConditional %67 %16 %15
%16 = OpLabel
%70 = OpExtInst %void %5 DebugScope %29
%72 = OpExtInst %void %5 DebugLine %4 %uint_12 %uint_12 %uint_0 %uint_0
OpStore %sum %74
OpBranch %15
%15 = OpLabel
%75 = OpExtInst %void %5 DebugScope %31
%76 = OpExtInst %void %5 DebugLine %4 %uint_14 %uint_14 %uint_0 %uint_0
%80 = OpExtInst %void %5 DebugDeclare %42 %i %11
OpStore %i %int_0
OpBranch %17
%17 = OpLabel
%82 = OpExtInst %void %5 DebugScope %31
OpLoopMerge %18 %19 None
OpBranch %20
%20 = OpLabel
%83 = OpExtInst %void %5 DebugScope %31
%84 = OpExtInst %void %5 DebugLine %4 %uint_14 %uint_14 %uint_0 %uint_0
%85 = OpLoad %int %i
%86 = OpSLessThan %bool %85 %int_2
OpBranchConditional %86 %21 %18
%21 = OpLabel
%88 = OpExtInst %void %5 DebugScope %31
%89 = OpExtInst %void %5 DebugLine %4 %uint_15 %uint_15 %uint_0 %uint_0
%90 = OpLoad %int %i
%91 = OpIEqual %bool %90 %int_1
%95 = OpExtInst %void %5 DebugDeclare %47 %isLast %11
OpStore %isLast %91
%97 = OpExtInst %void %5 DebugLine %4 %uint_16 %uint_16 %uint_0 %uint_0
%98 = OpLoad %bool %isLast
%99 = OpLogicalNot %bool %98
OpSelectionMerge %22 None
OpBranchConditional %99 %23 %22
%23 = OpLabel
%100 = OpExtInst %void %5 DebugScope %31
%101 = OpExtInst %void %5 DebugLine %4 %uint_16 %uint_16 %uint_0 %uint_0
%102 = OpLoad %int %i
%103 = OpLoad %v3float %sum
OpStore %104 %103
%106 = OpFunctionCall %void %add %104 %102
%107 = OpLoad %v3float %104
OpStore %sum %107
OpBranch %22
%22 = OpLabel
%108 = OpExtInst %void %5 DebugScope %31
OpBranch %19
%19 = OpLabel
%109 = OpExtInst %void %5 DebugScope %31
%110 = OpExtInst %void %5 DebugLine %4 %uint_14 %uint_14 %uint_0 %uint_0
%111 = OpLoad %int %i
%112 = OpIAdd %int %111 %int_1
OpStore %i %112
OpBranch %17
%18 = OpLabel
%113 = OpExtInst %void %5 DebugScope %29
%114 = OpExtInst %void %5 DebugLine %4 %uint_18 %uint_18 %uint_0 %uint_0
%115 = OpLoad %v3float %sum
%116 = OpVectorShuffle %v2float %115 %115 0 1
%118 = OpLoad %120 %image
%123 = OpImageSampleImplicitLod %v4float %118 %116
%124 = OpCompositeExtract %float %123 3
%127 = OpExtInst %void %5 DebugDeclare %50 %alpha %11
OpStore %alpha %124
%129 = OpExtInst %void %5 DebugLine %4 %uint_19 %uint_19 %uint_0 %uint_0
%130 = OpLoad %v3float %sum
%131 = OpLoad %float %alpha
%132 = OpCompositeConstruct %v4float %130 %131
OpStore %colour %132
OpReturn
OpFunctionEnd
%add = OpFunction %void None %135
%sum_0 = OpFunctionParameter %_ptr_Function_v3float
%146 = OpFunctionParameter %int
%136 = OpLabel
%index = OpVariable %_ptr_Function_int Function
%147 = OpExtInst %void %5 DebugScope %140
%148 = OpExtInst %void %5 DebugFunctionDefinition %140 %add
%149 = OpExtInst %void %5 DebugLine %4 %uint_6 %uint_6 %uint_0 %uint_0
%150 = OpExtInst %void %5 DebugDeclare %142 %sum_0 %11
%152 = OpExtInst %void %5 DebugDeclare %144 %index %11
OpStore %index %146
%154 = OpExtInst %void %5 DebugLine %4 %uint_7 %uint_7 %uint_0 %uint_0
%155 = OpLoad %int %index
%156 = OpAccessChain %_ptr_Uniform_v3float %_ %int_0 %155 %int_0
%164 = OpLoad %v3float %156
%165 = OpLoad %v3float %sum_0
%166 = OpFAdd %v3float %165 %164
OpStore %sum_0 %166
OpReturn
OpFunctionEnd
