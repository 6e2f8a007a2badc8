// Subgroup operations show which invocations run together around breaks, continues, returns and calls.
layout(local_size_x = 40) in;
layout(binding = 0) readonly buffer Source { uvec4 picks[]; };
layout(binding = 1) writeonly buffer Target { uint digests[]; };
layout(constant_id = 0) const bool NEVER = false;
uint digest;

void note() { digest = digest * 31 + subgroupBallot(true).x; }

uint search(uint goal) {
    for (uint i = 0;; i++) {
        for (uint j = 0; j < 2; j++) {
            if (2 * i + j != goal) continue;
            note();
            return i;
        }
        note();
    }
}

void main() {
    uint id = gl_GlobalInvocationID.x;
    uvec4 pick = picks[id] % 6;
    for (uint i = 0; i < 5; i++, note()) {
        if (i == pick.x) { note(); break; }
        if (i == pick.y) { note(); continue; }
        switch (pick.z + i) {
        case 2: note(); break;
        case 4: note(); continue;
        }
        note();
    }
    note();
    do {
        if (pick.w < 2) { note(); break; }
        note();
    } while (NEVER);
    for (uint i = 0;; i++) if (i == pick.y) { note(); break; }
    note();
    uint found = search(pick.z);
    note();
    for (uint i = 0;; i++) {
        if (i < found + pick.w) continue;
        note();
        digests[id] = digest + uint(subgroupInclusiveMax(int64_t(pick.x) - 3));
        return;
    }
}
