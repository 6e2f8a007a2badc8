// test translate
// test translate --glslc
// check: OpCooperativeMatrixMulAddKHR ... MatrixASignedComponentsKHR|SaturatingAccumulationKHR$
// The last argument of a product may call a factor signed, whatever its type says.
#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { uint values[]; };
#define MATRIX(USE) coopmat<uint, gl_ScopeSubgroup, 16, 16, gl_MatrixUse##USE>
void main() {
    MATRIX(Accumulator) sum = coopMatMulAdd(MATRIX(A)(values[0]), MATRIX(B)(values[1]), MATRIX(Accumulator)(0), gl_MatrixOperandsSaturatingAccumulation | 1);
    coopMatStore(sum, values, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
}
