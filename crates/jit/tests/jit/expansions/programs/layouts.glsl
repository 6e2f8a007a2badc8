// Structs are copied between layouts, and matrices of either order are indexed at run time.
layout(local_size_x = 20) in;
struct Inner { u8vec3 bytes; int64_t wide; i16vec2 shorts[2]; };
struct Outer { bool truth; mat2x3 matrix; Inner inner[2]; uvec3 words; };
layout(binding = 0, std140, row_major) readonly buffer Source { uvec4 picks[40]; Outer source[]; };
layout(binding = 1, scalar) buffer Target { vec4 parts[40]; Outer target[]; };

void main() {
    uint id = gl_GlobalInvocationID.x;
    uvec4 pick = picks[id] % uvec4(2, 3, 50, 2);
    target[id] = source[pick.z];
    target[id].matrix[pick.x][pick.y] = 1.5;
    target[id].inner[pick.w].bytes[pick.y] += uint8_t(source.length());
    parts[id] = vec4(source[id].matrix[pick.x], source[id].matrix[pick.w][pick.y]);
    target[id + 0x40000000].words = uvec3(7);
    target[id].words.y = source[int(id) - 3].words.x + source[uint64_t(id & 1) << 32].words.z;
}
