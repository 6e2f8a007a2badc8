// Private, local and shared variables of every type start as 0, and clamp their indices.
layout(local_size_x = 7, local_size_y = 3) in;
layout(binding = 0) readonly buffer Source { uvec4 picks[]; };
layout(binding = 1) writeonly buffer Target { uint digests[]; };
struct Mixed { bvec2 truths; i8vec3 bytes[3]; f16vec2 halves; u64vec2 wide[2]; mat3x2 matrix; double real; };
Mixed kept[3];
shared Mixed tile[21][2];
uint digest = 1;

void add(uint word) { digest = digest * 31 + word; }

#define CHANGE(it, pick) \
    it.truths[pick.x] = true; it.bytes[pick.y][pick.z] = int8_t(-pick.w); it.halves[pick.w] = float16_t(pick.x); \
    it.wide[pick.z][pick.x] = -uint64_t(pick.y); it.matrix[pick.y][pick.w] = 3; it.matrix[pick.z] += vec2(1, 2); it.real += pick.w;

void add(Mixed it, uvec4 pick) {
    add(uint(it.truths.x) + 2 * uint(it.truths[pick.y]));
    add(uint(it.bytes[pick.x][pick.w]) + uint(it.bytes[1].z));
    add(uint(it.halves[pick.z]) + uint(it.real));
    add(uint(it.wide[pick.w][pick.y] >> 20));
    add(uint(it.matrix[pick.x][pick.z] + 8 * it.matrix[pick.w].y + 64 * it.matrix[2][pick.y]));
}

void fresh(uvec4 pick) {
    Mixed local[2];
    CHANGE(local[pick.w], pick)
    add(local[pick.x], pick.yzwx);
}

void main() {
    uint me = gl_LocalInvocationIndex, id = gl_WorkGroupID.x * 21 + me;
    for (uint round = 0; round < 4; round++) {
        uvec4 pick = picks[4 * id + round] % 5 - 1;
        fresh(pick);
        CHANGE(kept[pick.x], pick.wzyx)
        add(kept[pick.y], pick);
        CHANGE(tile[me][pick.z], pick)
        barrier();
        add(tile[me + pick.x][pick.w], pick.zwxy);
        barrier();
    }
    digests[id] = digest;
}
