// test run
// run: ->
// fails: cooperative matrix
// A cooperative matrix is refused.
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 32) in;
shared float data[256];
void main() {
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum;
    coopMatLoad(sum, data, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
    coopMatStore(sum + sum, data, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
}
