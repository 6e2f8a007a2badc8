#version 460
#extension GL_EXT_multiview : require
layout(constant_id = 0) const int JOINTS = 16;
layout(constant_id = 1) const bool SKINNED = true;
const int PADDED = (JOINTS + 3) / 4 * 4;

struct Joint { mat4x3 pose; bool moves; float weights[2]; };
layout(set = 0, binding = 0, row_major) uniform Scene { mat4 view[2]; vec3 eye; float time; Joint joints[PADDED]; } scene;
layout(push_constant) uniform Draw { layout(offset = 16) mat3 normal_matrix; layout(align = 32) vec2 scale; };

layout(location = 0) in vec3 position;
layout(location = 0, component = 3) in float size;
layout(location = 1) in uvec4 indices;
layout(location = 2) in dvec4 origin;
layout(location = 0) out Surface { vec3 normal; flat int id; layout(location = 4) noperspective vec2 uv; } surface;
layout(location = 5, xfb_buffer = 1, xfb_offset = 4) out vec3 captured;
out gl_PerVertex { invariant vec4 gl_Position; float gl_ClipDistance[]; };

vec3 skin(const in Joint joint, vec3 point) {
    return joint.moves ? joint.pose * vec4(point, 1) * joint.weights[1] : point;
}

void main() {
    vec3 world = position + vec3(origin.xyz);
    for (uint i = 0; SKINNED && i < indices.length(); ++i) {
        world += skin(scene.joints[indices[i]], position);
    }
    surface.normal = normalize(normal_matrix * world);
    surface.id = gl_InstanceIndex + gl_BaseVertex + gl_DrawID;
    surface.uv = world.zx * scale * size;
    captured = world;
    gl_ClipDistance[1] = distance(world, scene.eye) - scene.time;
    gl_Position = scene.view[gl_ViewIndex] * vec4(world, 1.0);
}
