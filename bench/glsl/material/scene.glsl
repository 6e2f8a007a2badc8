// What every variant needs: the camera, the material's factors, and direct light.
const float PI = 3.14159265;

struct Light {
    vec4 position; // A direction if w is 0.
    vec3 color;
    float range;
};

layout(set = 0, binding = 0) uniform Scene {
    mat4 clip_from_world;
    vec3 eye;
    float exposure;
    vec3 fog_color;
    float fog_density;
    vec3 ambient;
    uint light_count;
    Light lights[8];
} scene;

layout(push_constant) uniform Object {
    mat4 world_from_model;
    vec4 base_color;
    vec3 emission;
    float alpha_cutoff;
    float metalness;
    float roughness;
    float height_scale;
    uint first_joint;
} object;
