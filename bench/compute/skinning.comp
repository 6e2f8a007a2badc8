#version 450
// Morph targets and linear blend skinning of an interleaved vertex buffer, as a game engine does
// before it draws.
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 64) in;

struct Vertex { vec3 position; vec3 normal; uint tangent; uint uv; uint joints; uint weights; };
struct Attributes { uint normal; uint tangent; uint uv; };

layout(binding = 0, scalar) readonly buffer Vertices { Vertex vertices[]; };
layout(binding = 1) readonly buffer Palette { mat4 palette[]; };
layout(binding = 2, scalar) readonly buffer Morphs { vec3 deltas[]; };
layout(binding = 3, scalar) writeonly buffer Positions { vec3 positions[]; };
layout(binding = 4, scalar) writeonly buffer Output { Attributes attributes[]; };
layout(push_constant) uniform Mesh { uint vertexCount; uint morphCount; float morphWeights[4]; } mesh;

void main() {
    uint id = gl_GlobalInvocationID.x;
    if (id >= mesh.vertexCount) return;
    Vertex v = vertices[id];

    for (uint m = 0; m < mesh.morphCount; m++) {
        if (mesh.morphWeights[m] != 0.0) {
            v.position += mesh.morphWeights[m] * deltas[m * mesh.vertexCount + id];
        }
    }

    vec4 weights = unpackUnorm4x8(v.weights);
    weights /= dot(weights, vec4(1.0));
    mat4 skin = mat4(0.0);
    for (int i = 0; i < 4; i++) {
        if (weights[i] > 0.0) skin += weights[i] * palette[(v.joints >> (8 * i)) & 0xFF];
    }

    vec4 tangent = unpackSnorm4x8(v.tangent);
    vec3 normal = normalize(transpose(inverse(mat3(skin))) * v.normal);
    tangent.xyz = normalize(mat3(skin) * tangent.xyz);
    positions[id] = (skin * vec4(v.position, 1.0)).xyz;
    attributes[id] = Attributes(packSnorm4x8(vec4(normal, 0.0)), packSnorm4x8(tangent), v.uv);
}
