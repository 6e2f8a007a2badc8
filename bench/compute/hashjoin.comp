#version 450
// The probe side of a database's hash join: 64-bit keys are hashed, looked up in a table with linear
// probing, and the amounts of the matches are summed by group.
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 256) in;

struct Entry { uint64_t key; uint row; uint group; };

layout(binding = 0) readonly buffer Table { Entry table[]; };
layout(binding = 1) readonly buffer Keys { uint64_t keys[]; };
layout(binding = 2) readonly buffer Amounts { uint amounts[]; };
layout(binding = 3) writeonly buffer Matches { uint matches[]; };
layout(binding = 4) buffer Totals { uint totals[]; };

const uint64_t EMPTY = 0ul;
const uint NO_MATCH = 0xFFFFFFFFu;

uint64_t mix64(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ul;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBul;
    return x ^ (x >> 31);
}

bool find(uint64_t key, out Entry entry) {
    uint mask = uint(table.length()) - 1;
    for (uint slot = uint(mix64(key) >> 32) & mask;; slot = (slot + 1) & mask) {
        entry = table[slot];
        if (entry.key == key) return true;
        if (entry.key == EMPTY) return false;
    }
}

void main() {
    uint stride = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
    for (uint i = gl_GlobalInvocationID.x; i < keys.length(); i += stride) {
        Entry entry;
        if (find(keys[i], entry)) {
            matches[i] = entry.row;
            atomicAdd(totals[entry.group], amounts[i]);
        } else {
            matches[i] = NO_MATCH;
        }
    }
}
