// test pass legalize -g
// refused: line 7: a cooperative matrix
// A refusal names the type, and the line that first uses it.
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(binding = 0) buffer Data { float x; };
void main() {
    x = 1.0;
    x = coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(x)[0];
}
