// test translate
// test translate --glslc
// check: OpTypeFloat 16 BFloat16KHR
// check: OpCapability BFloat16DotProductKHR
// check: OpCapability BFloat16CooperativeMatrixKHR
// check: 0x1.92p+1
// check: OpBitcast
// A `bfloat16_t` is stored, converted, and multiplied in vectors and matrices. Pi rounds to 3.140625.
#version 450
#extension GL_EXT_bfloat16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { bf16vec4 a; bf16vec4 b; float wide; int whole; uint16_t bits; bfloat16_t values[]; };
void main() {
    values[0] = bfloat16_t(3.14159);
    values[1] = bfloat16_t(whole);
    wide = dot(a, b);
    bits = bfloat16BitsToUintEXT(bfloat16_t(wide));
    coopmat<bfloat16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> m;
    coopMatLoad(m, values, 16, 16, gl_CooperativeMatrixLayoutRowMajor);
    coopMatStore(m, values, 512, 16, gl_CooperativeMatrixLayoutColumnMajor);
}
