#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_integer_dot_product : require
#extension GL_EXT_debug_printf : require
layout(local_size_x = 64) in;
layout(binding = 0) devicecoherent buffer Totals { float sum; uint ready; int words[]; };
layout(binding = 1, rgba16f) uniform writeonly image2D picture;

void main() {
    int word = words[gl_SubgroupInvocationID];
    i8vec4 bytes = unpack8(word);
    float16_t part = float16_t(dotPacked4x8EXT(uint(word), word) + dotEXT(bytes, bytes)) * 0.5hf;
    float total = subgroupClusteredMax(subgroupAdd(float(part)), 4);
    if (subgroupElect()) {
        atomicAdd(sum, total);
        atomicStore(ready, subgroupBallotBitCount(subgroupBallot(word > 0)), gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
        debugPrintfEXT("total %f\n", total);
    }
    imageStore(picture, imageSize(picture) - 1, vec4(total, sum, modf(total, total), 1));
}
