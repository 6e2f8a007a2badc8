// test error
// The parameters of layouts and views are checked, and so is their agreement.
#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_KHR_memory_scope_semantics : require
layout(binding = 0) buffer Data { float values[]; };
void main() {
    tensorLayoutNV<6> deep;
    tensorViewNV<2, false, 1, 1> repeated;
    tensorLayoutNV<2> flat2 = setTensorLayoutDimensionNV(createTensorLayoutNV(2), 8);
    coopmat<float, gl_ScopeWorkgroup, 32, 32, gl_MatrixUseA> m;
    coopMatLoadTensorNV(m, values, 0, createTensorLayoutNV(2), createTensorViewNV(3));
}
// ==== test error
test.comp:7:5: error: a `tensorLayoutNV` needs a plain constant from 1 to 5 for its dimensions
    7 |     tensorLayoutNV<6> deep;
      |     ^^^^^^^^^^^^^^
test.comp:8:5: error: the permutation of a view must name each dimension once
    8 |     tensorViewNV<2, false, 1, 1> repeated;
      |     ^^^^^^^^^^^^
test.comp:9:31: error: `setTensorLayoutDimensionNV` needs more arguments
    9 |     tensorLayoutNV<2> flat2 = setTensorLayoutDimensionNV(createTensorLayoutNV(2), 8);
      |                               ^^^^^^^^^^^^^^^^^^^^^^^^^^
test.comp:11:5: error: the view has 3 dimensions, but the layout has 2
   11 |     coopMatLoadTensorNV(m, values, 0, createTensorLayoutNV(2), createTensorViewNV(3));
      |     ^^^^^^^^^^^^^^^^^^^
