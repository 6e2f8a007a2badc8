// test error
// A callback must be one function that takes and returns what the instruction needs.
#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_KHR_memory_scope_semantics : require
float wide(const in float a, const in float b, const in float c) { return a; }
int whole(const in float a, const in float b) { return 0; }
float changing(inout float a, const in float b) { return a; }
float twice(const in float a, const in float b) { return a; }
float twice(const in int a, const in int b) { return 0.0; }
void main() {
    coopmat<float, gl_ScopeWorkgroup, 32, 32, gl_MatrixUseAccumulator> m;
    coopMatReduceNV(m, m, gl_CooperativeMatrixReduceRowNV, wide);
    coopMatReduceNV(m, m, gl_CooperativeMatrixReduceRowNV, whole);
    coopMatReduceNV(m, m, gl_CooperativeMatrixReduceRowNV, changing);
    coopMatReduceNV(m, m, gl_CooperativeMatrixReduceRowNV, twice);
    coopMatPerElementNV(m, m, 1.0);
}
// ==== test error
test.comp:12:5: error: the function that `coopMatReduceNV` calls takes 2 arguments
   12 |     coopMatReduceNV(m, m, gl_CooperativeMatrixReduceRowNV, wide);
      |     ^^^^^^^^^^^^^^^
test.comp:13:60: error: this function must return the component type of the matrix
   13 |     coopMatReduceNV(m, m, gl_CooperativeMatrixReduceRowNV, whole);
      |                                                            ^^^^^
test.comp:6:5: note: it was declared here
    6 | int whole(const in float a, const in float b) { return 0; }
      |     ^^^^^
test.comp:14:60: error: this function must be an ordinary function whose parameters are `const`
   14 |     coopMatReduceNV(m, m, gl_CooperativeMatrixReduceRowNV, changing);
      |                                                            ^^^^^^^^
test.comp:7:7: note: it was declared here
    7 | float changing(inout float a, const in float b) { return a; }
      |       ^^^^^^^^
test.comp:15:60: error: `twice` is overloaded, so it cannot be an argument
   15 |     coopMatReduceNV(m, m, gl_CooperativeMatrixReduceRowNV, twice);
      |                                                            ^^^^^
test.comp:8:7: note: there is this one
    8 | float twice(const in float a, const in float b) { return a; }
      |       ^^^^^
test.comp:9:7: note: there is this one
    9 | float twice(const in int a, const in int b) { return 0.0; }
      |       ^^^^^
test.comp:16:31: error: `coopMatPerElementNV` takes the name of a function here
   16 |     coopMatPerElementNV(m, m, 1.0);
      |                               ^^^
