// Seeds for the check `dispatch`, one to a paragraph. This one has divergent loops and exits.
void invoke(uint id, inout uvec4 whole, inout vec4 real) {
    for (uint i = 0; i < (whole.x & 7); i++) {
        if (words[i + id] == 3) continue;
        whole.y += words[i * 2 + 1] << i;
        if (whole.y % 5 == 0) break;
        do { whole.z >>= 3; real.x += 0.25; } while (whole.z > id);
    }
    if (id > 20) return;
    whole.w = whole.y / whole.z + uint(int(whole.x) % -7);
}

// Reads of each shape.
void invoke(uint id, inout uvec4 whole, inout vec4 real) {
    uvec3 at = gl_GlobalInvocationID, own = gl_LocalInvocationID;
    whole.x = words[at.x * 3 + 2] ^ words[at.y * 8 + at.x] ^ words[99 - id];
    whole.y = words[min(id + 2, 50)] + words[max(int(own.x) - 1, 0)] + words[id / 2];
    whole.zw = vectors[words[id] & 31].yw + vectors[id].xz * words.length();
    real.x = floats[id & ~3u] - floats[id ^ 1] * floats[gl_WorkGroupID.x];
}

// Shared memory and barriers.
shared uint tile[64];
shared vec2 pairs[8][8];
void invoke(uint id, inout uvec4 whole, inout vec4 real) {
    uint me = gl_LocalInvocationIndex, all = WIDTH * HEIGHT;
    tile[me] = whole.x;
    pairs[me / 8][me % 8] = real.xy;
    for (uint reach = 1; reach < 8; reach *= 2) {
        barrier();
        uint other = me >= reach ? tile[me - reach] : 0;
        barrier();
        tile[me] += other;
    }
    barrier();
    whole.y = tile[(me + 3) % all];
    real.zw = pairs[0][me % 5];
}

// Subgroups, in branches and loops.
void invoke(uint id, inout uvec4 whole, inout vec4 real) {
    if ((whole.x & 1) == 0) whole.y = subgroupInclusiveAdd(whole.z); else whole.y = subgroupMax(id);
    while (true) {
        if (subgroupBroadcastFirst(whole.x & 3) == (whole.x & 3)) {
            whole.z = subgroupBallot(id > 2).x + subgroupExclusiveXor(id);
            break;
        }
    }
    whole.w = subgroupAny(real.x < 0.0) && !subgroupElect() ? gl_SubgroupInvocationID : gl_SubgroupID;
}

// Arrays, structs and calls.
struct Item { ivec2 key; bool is_set; float weight[2]; };
const int TABLE[5] = int[](3, -1, 4, -1, 5);
int counts[4];
int step_to(inout Item item, int by) {
    if (item.is_set) return item.key.x;
    item.key[by & 1] -= by;
    return ++counts[by & 3];
}
void invoke(uint id, inout uvec4 whole, inout vec4 real) {
    Item items[3];
    for (int i = 0; i < 3; i++) items[i] = Item(ivec2(id, i), words[id + i] > 20, float[](real.x, i));
    whole.x = step_to(items[id % 3], TABLE[whole.z]) + step_to(items[1], int(id));
    whole[id & 3] += items[whole.z].key.y + counts[id];
    real.y = items[0] == items[2] ? 1.0 : items[id & 1].weight[whole.x & 1];
}

// Switches and jumps.
void invoke(uint id, inout uvec4 whole, inout vec4 real) {
    for (int turn = 0; turn < 4; turn++) {
        switch (words[id + turn] % 6) {
        case 0: whole.x++;
        case 1: whole.y ^= whole.x; break;
        case 4: continue;
        case 5: if (id < 9) return;
        default: whole.z = whole.z * 3 + turn;
        }
        whole.w += findMSB(whole.y) + bitCount(whole.z);
    }
}

// Numbers of each width.
void invoke(uint id, inout uvec4 whole, inout vec4 real) {
    uint64_t wide = uint64_t(whole.x) * whole.z + (uint64_t(id) << 33);
    int16_t narrow = int16_t(whole.x) / int16_t(id - 4) >> 2;
    uint8_t tiny = uint8_t(whole.z) * uint8_t(37) + uint8_t(narrow);
    whole.xy = uvec2(wide / (id + 3), int64_t(wide) >> (id & 63));
    umulExtended(whole.x, 0x9e3779b9u, whole.z, whole.w);
    whole.w += abs(narrow) + min(tiny, uint8_t(100));
    real.x = float(double(real.x) / 3.0lf + double(int(whole.y)));
}

// Floats, and conversions.
void invoke(uint id, inout uvec4 whole, inout vec4 real) {
    real.y = real.x / 3.0 + floor(real.z * 0.5) - sqrt(abs(real.y));
    real.w = real.x > real.z ? -real.x : trunc(real.y) * 255.0 + 0.0;
    whole.x = uint(real.y) + int(roundEven(real.w));
    whole.y = uint(float(whole.z & 255) / 255.0 * 100.0 + 0.5);
    real.z = isinf(1.0 / real.x) ? float(int(whole.z)) : ceil(real.z);
}
