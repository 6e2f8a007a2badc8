// test error
// The use of a cooperative matrix is one of three constants.
#version 450
#extension GL_KHR_cooperative_matrix : require
layout(constant_id = 0) const int USE = 16;
void main() {
    coopmat<float, gl_ScopeSubgroup, 16, 16, USE> m;
    ^ error: gl_MatrixUse
}
