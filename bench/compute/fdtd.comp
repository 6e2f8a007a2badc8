#version 450
// Half a time step of Maxwell's equations on a periodic Yee grid: the electric field from the curl of
// the magnetic one, in cells of several materials.
layout(local_size_x = 8, local_size_y = 8, local_size_z = 4) in;

struct Material { float decay, gain; };

layout(binding = 0) buffer Electric { vec4 e[]; };
layout(binding = 1) readonly buffer Magnetic { vec4 h[]; };
layout(binding = 2) readonly buffer Cells { uint packedMaterials[]; };
layout(binding = 3) uniform Scene {
    ivec3 size;
    float pulse;
    ivec3 antenna;
    Material materials[8];
} scene;

int cell(ivec3 p) {
    p = (p + scene.size) % scene.size;
    return (p.z * scene.size.y + p.y) * scene.size.x + p.x;
}

void main() {
    ivec3 p = ivec3(gl_GlobalInvocationID);
    if (any(greaterThanEqual(p, scene.size))) return;

    int i = cell(p);
    vec3 here = h[i].xyz;
    vec3 dx = here - h[cell(p - ivec3(1, 0, 0))].xyz;
    vec3 dy = here - h[cell(p - ivec3(0, 1, 0))].xyz;
    vec3 dz = here - h[cell(p - ivec3(0, 0, 1))].xyz;
    vec3 curl = vec3(dy.z - dz.y, dz.x - dx.z, dx.y - dy.x);

    Material m = scene.materials[bitfieldExtract(packedMaterials[i >> 2], (i & 3) * 8, 8)];
    vec3 field = m.decay * e[i].xyz + m.gain * curl;
    if (p == scene.antenna) field.z += scene.pulse;
    e[i].xyz = field;
}
