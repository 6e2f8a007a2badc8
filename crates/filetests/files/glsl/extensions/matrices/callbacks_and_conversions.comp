// test translate
// test translate --glslc
// check: OpCooperativeMatrixReduce... Row %
// check: OpCooperativeMatrixPerElementOp
// check: OpCooperativeMatrixTranspose
// check: OpCooperativeMatrixConvert
// check: OpFConvert
// check: FMax
// An accumulator is reduced, mapped and turned into the factors of a product.
#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float gain; float values[]; };
#define MATRIX(T, USE) coopmat<T, gl_ScopeWorkgroup, 32, 32, gl_MatrixUse##USE>
float larger(const in float a, const in float b) { return max(a, b); }
float shifted(const in uint row, const in uint column, const in float x, const in float most, const in float factor) {
    return row < column ? 0.0 : (x - most) * factor;
}
void main() {
    MATRIX(float, Accumulator) m, most;
    coopMatLoad(m, values, 0, 32, gl_CooperativeMatrixLayoutRowMajor);
    coopMatReduceNV(most, m, gl_CooperativeMatrixReduceRowNV, larger);
    coopMatPerElementNV(m, m, shifted, most, gain);
    MATRIX(float16_t, Accumulator) narrow = MATRIX(float16_t, Accumulator)(m);
    MATRIX(float16_t, B) b;
    coopMatTransposeNV(b, narrow);
    m = coopMatMulAdd(MATRIX(float16_t, A)(narrow), b, m);
    m = coopMatMulAdd(MATRIX(float16_t, A)(most), b, m);
    coopMatStore(m, values, 0, 32, gl_CooperativeMatrixLayoutRowMajor);
}
