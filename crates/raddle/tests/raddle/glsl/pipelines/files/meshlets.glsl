// Task, mesh and fragment stages, with a compute stage beside them.
#extension GL_EXT_mesh_shader : require
import common;

struct Payload { uint first; };
taskPayloadSharedEXT Payload payload;
layout(local_size_x = 32) in;
buffer Visible { uint count; uint meshlets[]; };
layout(push_constant) uniform Draw { uint base; } draw;
layout(push_constant) uniform Cull { vec4 planes[6]; } cull;

#pragma MSP stage(fragment)
void main() {
    out vec4 pixel = vec4(tint * dot(point.normal, to_sun), float(primitive));
}

#pragma MSP stage(mesh)
layout(triangles, max_vertices = 3, max_primitives = 1) out;
out Point { vec3 normal; } point[];
out vec2 unread[];
perprimitiveEXT out vec3 tint[];

void main() {
    SetMeshOutputsEXT(3, 1);
    for (uint i = 0; i < 3; i++) {
        gl_MeshVerticesEXT[i].gl_Position = frame.clip_from_world[i];
        point[i].normal = vec3(i);
        unread[i] = vec2(frame.time);
    }
    perprimitiveEXT out uint primitive[];
    primitive[0] = meshlets[payload.first];
    tint[0] = vec3(1.0);
    gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
}

#pragma MSP stage(task)
void main() {
    payload.first = draw.base + gl_WorkGroupID.x;
    EmitMeshTasksEXT(1, 1, 1);
}

#pragma MSP stage(compute)
void main() {
    partial[gl_LocalInvocationIndex] = dot(cull.planes[0].xyz, frame.eye);
    barrier();
    if (partial[0] > 0.0) meshlets[atomicAdd(count, 1)] = gl_GlobalInvocationID.x;
}
