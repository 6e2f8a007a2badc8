// test error
// Naming a function as a callback counts as a call.
#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_KHR_memory_scope_semantics : require
float sum(const in float a, const in float b) {
    coopmat<float, gl_ScopeWorkgroup, 32, 32, gl_MatrixUseAccumulator> m;
    coopMatReduceNV(m, m, gl_CooperativeMatrixReduceRowNV, sum);
    return m[0];
}
void main() { sum(1.0, 2.0); }
// ==== test error
test.comp:7:60: error: this call makes `sum` recursive, which GLSL forbids
    7 |     coopMatReduceNV(m, m, gl_CooperativeMatrixReduceRowNV, sum);
      |                                                            ^^^
