#version 450
// The scatter of one pass of a stable radix sort of keys and values. Each workgroup knows from an
// earlier pass where its keys of each digit go, and ranks them with ballots.
#extension GL_KHR_shader_subgroup_ballot : require
#define BITS 6
#define BINS (1 << BITS)
#define THREADS 256
#define ROUNDS 4
#define MOST_SUBGROUPS (THREADS / 4)
layout(local_size_x = THREADS) in;
layout(binding = 0) readonly buffer Keys { uint keys[]; };
layout(binding = 1) readonly buffer Starts { uint starts[]; };
layout(binding = 2) writeonly buffer SortedKeys { uint sortedKeys[]; };
layout(binding = 3) writeonly buffer SortedValues { uint sortedValues[]; };
layout(push_constant) uniform Pass { uint count; uint shift; };

shared uint next[BINS];
shared uint offsets[MOST_SUBGROUPS * BINS];

void main() {
    uint me = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
    if (me < BINS) next[me] = starts[me * gl_NumWorkGroups.x + gl_WorkGroupID.x];

    for (uint round = 0; round < ROUNDS; round++) {
        for (uint i = me; i < gl_NumSubgroups * BINS; i += THREADS) offsets[i] = 0;
        barrier();

        uint index = (gl_WorkGroupID.x * ROUNDS + round) * THREADS + me;
        bool valid = index < count;
        uint key = valid ? keys[index] : 0;
        uint digit = (key >> shift) & (BINS - 1);

        // Find the invocations of this subgroup that have the same digit.
        uvec4 peers = subgroupBallot(valid);
        for (uint bit = 0; bit < BITS; bit++) {
            bool isSet = (digit >> bit & 1) != 0;
            uvec4 vote = subgroupBallot(isSet);
            peers &= isSet ? vote : ~vote;
        }
        uint rank = subgroupBallotExclusiveBitCount(peers);
        if (valid && rank == 0) offsets[gl_SubgroupID * BINS + digit] = subgroupBallotBitCount(peers);
        barrier();

        if (me < BINS) {
            uint sum = next[me];
            for (uint subgroup = 0; subgroup < gl_NumSubgroups; subgroup++) {
                uint members = offsets[subgroup * BINS + me];
                offsets[subgroup * BINS + me] = sum;
                sum += members;
            }
            next[me] = sum;
        }
        barrier();

        if (valid) {
            uint place = offsets[gl_SubgroupID * BINS + digit] + rank;
            sortedKeys[place] = key;
            sortedValues[place] = index;
        }
        barrier();
    }
}
