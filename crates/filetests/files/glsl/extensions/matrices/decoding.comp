// test translate
// check: OpCapability CooperativeMatrixBlockLoadsNV
// check: OpCapability CooperativeMatrixDecodeVectorNV
// check: OpTensorLayoutSetBlockSizeNV
// check: None DecodeFunc|DecodeVectorFunc
// Callbacks decode quantized blocks. They stay functions, and what only they use stays too.
#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_NV_cooperative_matrix_decode_vector : require
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 64) in;
struct Quantized { float16_t scale; int8_t steps[32]; };
layout(binding = 0) readonly buffer Weights { Quantized blocks[]; };
layout(binding = 1) writeonly buffer Results { float16_t results[]; };
layout(buffer_reference, buffer_reference_align = 2) buffer Block { Quantized block; };
shared float16_t bias;
float16_t one(const in Block at, const in uint outer[2], const in uint inner[2]) {
    return at.block.scale * float16_t(at.block.steps[inner[1]]) + bias;
}
f16vec2 two(const in Block at, const in uint outer[2], const in uint inner[2]) {
    return f16vec2(one(at, outer, inner), at.block.scale);
}
void main() {
    bias = 1.0hf;
    tensorLayoutNV<2> t = setTensorLayoutDimensionNV(setTensorLayoutBlockSizeNV(createTensorLayoutNV(2), 1, 32), 32, 32);
    coopmat<float16_t, gl_ScopeWorkgroup, 32, 32, gl_MatrixUseA> m;
    coopMatLoadTensorNV(m, blocks, 0, t, one, two);
    coopMatStore(m, results, 0, 32, gl_CooperativeMatrixLayoutRowMajor);
}
