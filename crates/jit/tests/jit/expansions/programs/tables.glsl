// Constants of every type are indexed at run time.
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Source { uvec4 picks[]; };
layout(binding = 1) writeonly buffer Target { uvec4 results[]; };
layout(constant_id = 0) const int STEP = 3;
struct Row { bool truth; int8_t small; f16vec2 halves; int64_t wide[2]; };
const Row ROWS[3] = Row[](
    Row(true, int8_t(-3), f16vec2(1, 2), int64_t[](-5l, 7l << 40)),
    Row(false, int8_t(9), f16vec2(3, 4), int64_t[](6l << 33, 1l)),
    Row(true, int8_t(-128), f16vec2(5, 6), int64_t[](-1l << 35, 2l)));
const mat2 TURNS[2] = mat2[](mat2(1, 2, 3, 4), mat2(5, 6, 7, 8));
const int STEPS[3] = int[](STEP, 2 * STEP, 1);
uint grid[2][3] = uint[][](uint[](1, 2, 3), uint[](4, 5, 6));

void main() {
    uint id = gl_GlobalInvocationID.x;
    uvec4 pick = picks[id] % 5 - 1;
    uint changed[3] = uint[](7, 8, 9);
    if (id % 2 == 0) changed[pick.x] = 0;
    results[2 * id] = uvec4(ROWS[pick.x].truth, ROWS[pick.y].small, ROWS[pick.z].halves[pick.w], ROWS[pick.w].wide[pick.x] >> 30);
    results[2 * id + 1] = uvec4(TURNS[pick.x][pick.y][pick.z], STEPS[pick.w], grid[pick.y][pick.z], changed[pick.w]);
}
