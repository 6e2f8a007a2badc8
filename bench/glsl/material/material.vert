#define SIDE out
#include "scene.glsl"
#include "varyings.glsl"
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 3) in vec2 uv;
#if NORMAL_MAP || PARALLAX
layout(location = 2) in vec4 tangent;
#endif
#if VERTEX_COLORS
layout(location = 4) in vec4 color;
#endif
#if SKINNED
layout(location = 5) in uvec4 joints;
layout(location = 6) in vec4 weights;
#include "skinning.glsl"
#endif

void main() {
    mat4 model = object.world_from_model;
#if SKINNED
    model *= skin(joints, weights);
#endif
    point = (model * vec4(position, 1.0)).xyz;
    facing = mat3(model) * normal;
#if NORMAL_MAP || PARALLAX
    along = vec4(mat3(model) * tangent.xyz, tangent.w);
#endif
    gl_Position = scene.clip_from_world * vec4(point, 1.0);
    coordinates = uv;
#if VERTEX_COLORS
    tint = color;
#endif
}
