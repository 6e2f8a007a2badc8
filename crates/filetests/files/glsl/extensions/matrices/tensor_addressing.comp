// test translate
// test translate --glslc
// check: OpTypeTensorLayoutNV %uint_2 ...$
// check: OpTensorLayoutSetDimensionNV
// check: OpTensorLayoutSetStrideNV
// check: OpTensorLayoutSetClampValueNV
// check: OpTensorLayoutSliceNV
// check: OpTensorViewSetClipNV
// check: OpCooperativeMatrixLoadTensorNV ... None TensorView
// check: OpCooperativeMatrixStoreTensorNV ... None None$
// A matrix is loaded through a layout and a view that transposes it. Its type comes after the size of its workgroup.
#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x_id = 0) in;
layout(binding = 0) buffer Data { uint rows; uint columns; float16_t values[]; };
tensorLayoutNV<2, gl_CooperativeMatrixClampModeConstantNV> whole() {
    tensorLayoutNV<2, gl_CooperativeMatrixClampModeConstantNV> t = createTensorLayoutNV(2, gl_CooperativeMatrixClampModeConstantNV);
    t = setTensorLayoutDimensionNV(t, rows, columns);
    return setTensorLayoutClampValueNV(setTensorLayoutStrideNV(t, columns, 1), 7);
}
void main() {
    tensorViewNV<2, false, 1, 0> turned = setTensorViewClipNV(createTensorViewNV(2, false, 1, 0), 0, 8, 0, 8);
    coopmat<float16_t, gl_ScopeWorkgroup, 32, 32, gl_MatrixUseAccumulator> m = coopmat<float16_t, gl_ScopeWorkgroup, 32, 32, gl_MatrixUseAccumulator>(1.0);
    coopMatLoadTensorNV(m, values, 0, sliceTensorLayoutNV(whole(), 32, 32, 0, 32), turned);
    coopMatStoreTensorNV(m, values, 4096, whole());
}
