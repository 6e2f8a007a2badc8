#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x = 32) in;
layout(constant_id = 0) const uint TILE = 16;
layout(binding = 0) readonly buffer Inputs { f16vec4 inputs[]; };
layout(binding = 1) buffer Outputs { float16_t outputs[]; };
shared f16vec2 staged[TILE * TILE / 2];
#define Sum coopmat<float, gl_ScopeSubgroup, TILE, TILE, gl_MatrixUseAccumulator>

void main() {
    coopmat<float16_t, gl_ScopeSubgroup, TILE, TILE, gl_MatrixUseA> a;
    coopmat<float16_t, gl_ScopeSubgroup, TILE, TILE, gl_MatrixUseB> b;
    Sum sums[2];
    for (uint i = 0; i < 2; i++) {
        sums[i] = Sum(0.0);
        coopMatLoad(a, inputs, i * TILE, TILE / 4, gl_CooperativeMatrixLayoutRowMajor);
        coopMatLoad(b, staged, 0, TILE / 2, gl_CooperativeMatrixLayoutColumnMajor);
        sums[i] = coopMatMulAdd(a, b, sums[i]);
    }
    Sum total = -sums[0] * 2.0 + sums[1] / Sum(float(TILE));
    for (int i = 0; i < total.length(); i++) total[i] = max(total[i], 0.0);
    coopMatStore(coopmat<float16_t, gl_ScopeSubgroup, TILE, TILE, gl_MatrixUseAccumulator>(total), outputs, 0, TILE, 0);
}
