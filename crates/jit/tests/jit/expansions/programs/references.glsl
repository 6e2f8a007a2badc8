// References are made from addresses, moved, chosen between, kept in arrays and stored.
layout(local_size_x = 24) in;
layout(buffer_reference, buffer_reference_align = 8) buffer Node { uint64_t wide; uvec2 pair; };
layout(buffer_reference) buffer List { uint count; Node links[2]; uint16_t shorts[]; };
layout(binding = 0) readonly buffer Source { uvec4 picks[]; };
layout(binding = 1) buffer Target { uint words[]; };

void main() {
    uint id = gl_GlobalInvocationID.x;
    uvec4 pick = picks[id] % 4;
    Node own = Node(2ul << 32 | 1024) + id, others[3];
    for (uint i = 0; i < 3; i++) others[i] = Node(uint64_t(pick[i] & 5) << 32 | 16 * id * i);
    Node node = id % 2 == 0 ? others[pick.w] : Node(1ul << 32) + id;
    for (uint i = 0; i < pick.x; i++) node += 2;
    own.wide = node.wide + uint64_t(node);
    atomicAdd(own.pair[pick.y & 1], node.pair.y);

    List list = List(2ul << 32 | 4096 + 64 * id);
    list.links[pick.z & 1] = own;
    list.shorts[pick.w] = uint16_t(list.links[pick.z & 1].pair.x + list.shorts[-1 - int(id)]);
    words[id] = words[256 + 4 * id] + uint(own - Node(2ul << 32));
}
