// Varyings that nothing reads, fed by code that does other things too.
#extension GL_RADDLE_control_flow : require
layout(constant_id = 1) const int mode = 1;
layout(constant_id = 2) const bool logs = true;
buffer Log { uint calls; vec4 last; };
readonly buffer Bones { mat4 bones[]; };
uniform sampler2D noise;

#pragma MSP stage(vertex)
in vec4 position;
in vec3 normal;
in vec4 weights;
in vec2 uv;
out Extra { vec4 a; flat int b; } extra;

float counted(float x) { if (logs) atomicAdd(calls, 1); return x * 2.0; }
void split(vec4 from, vec3 other, out vec4 kept, inout vec3 dropped) { kept = from; dropped += other; }
vec3 skinned() {
    vec3 sum = vec3(0.0);
    for (int i = 0; i < 4; i++) {
        if (weights[i] == 0.0) continue;
        if (i > 2) return sum;
        sum += mat3(bones[i]) * normal * weights[i];
    }
    return sum;
}
float wander(float x) {
    if (mode == 3) goto done;
again:
    x *= 0.5;
    if (x > 1.0) goto again;
done:
    return x;
}

void main() {
    out vec3 facing = normal.x > 0.0 && normal.y > 0.0 ? normalize(skinned()) : vec3(sin(normal.z));
    out float doubled = counted(position.x);
    out vec4 echoed = position * 2.0;
    extra.a = echoed;
    extra.b = 1;
    vec4 kept;
    split(position, normal, kept, facing);
    switch (mode) {
        float scale;
    case 0: scale = 2.0; kept *= scale;
    case 1: kept += textureLod(noise, uv, 0.0); break;
    case 2: if (kept.w > 1.0) break; kept.x = wander(kept.y); break;
    default: return;
    }
    last = extra.a;
    gl_Position = kept + echoed;
    out vec2 shown = uv;
}

#pragma MSP stage(fragment)
void main() {
    out vec4 pixel = mode == 2 ? vec4(facing, doubled) : vec4(0.0);
    if (mode != 0 || !logs) return;
    out vec2 debug = shown;
}
