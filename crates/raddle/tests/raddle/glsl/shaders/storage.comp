#version 450
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x_id = 0, local_size_y = 2) in;
struct Packed { float16_t scale; int8_t values[6]; };
layout(binding = 0) readonly buffer Source { Packed blocks[]; };
layout(binding = 1) writeonly buffer Target { float16_t first; uint16_t count; f16vec4 halves[]; };
shared float sums[gl_WorkGroupSize.x * 2];

void main() {
    uint at = gl_GlobalInvocationID.x;
    vec4 total = vec4(0);
    [[unroll]] for (int i = 0; i < 4; i++) total[i] = float(blocks[at].scale) * int(blocks[at].values[i]);
    sums[gl_LocalInvocationIndex] = total.x;
    memoryBarrierShared();
    barrier();
    halves[at] = f16vec4(vec4(total.wzy, sums[0]));
    first = float16_t(0);
    count = uint16_t(uint(blocks.length()));
}
