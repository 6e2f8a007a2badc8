// Shared blocks overlap by their offsets, and clamp their indices.
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer Source { uvec4 source[]; };
layout(binding = 1) writeonly buffer Target { uvec4 target[]; };
shared Words { uvec4 words[16]; };
shared Pieces { uint8_t bytes[64]; u16vec2 shorts[16]; uint64_t wide[20]; };

void main() {
    uint id = gl_GlobalInvocationID.x, me = gl_LocalInvocationIndex;
    words[me] = source[id];
    barrier();
    uvec4 pick = source[id + 32] % 70;
    target[id] = uvec4(bytes[pick.x], shorts[pick.y % 18][pick.z % 3], wide[pick.w % 22] >> 16, 0);
    barrier();
    bytes[3 * me] = uint8_t(id);
    atomicAdd(wide[me % 3], uint64_t(source[id].x) << 9);
    barrier();
    target[id + 32] = words[15 - me];
}
