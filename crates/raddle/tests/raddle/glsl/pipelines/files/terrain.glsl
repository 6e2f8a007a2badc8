// Five stages, with patch variables, blocks, arrays, matrices, structs and doubles.
import common;

const int layers = 3;
uniform sampler2D heights;
struct Basis { vec3 axes[2]; mat2 turn; };

#pragma MSP stage(vertex)
in vec3 position;
in dvec3 origin;
in uint material;
in mat3 frame_of;
in vec2 ignored;
out Corner { vec2 uv; float weights[2]; } corner;

void main() {
    corner.uv = coverage(position.xz);
    corner.weights = float[](0.25, 0.75);
    out Basis basis = Basis(vec3[](frame_of[0], frame_of[1]), mat2(frame.time));
    out float mixes[layers * 2 - 1];
    for (int i = 0; i < mixes.length(); i++) mixes[i] = float(i);
    gl_Position = vec4(position, 1.0);
    passthrough;
}

#pragma MSP stage(tess_control)
layout(vertices = 3) out;
out Corner { vec2 uv; } spread[];
out float span[];
out vec3 never_read[];
patch out Patch { vec4 bounds; int level; };

void main() {
    passthrough[gl_InvocationID];
    spread[gl_InvocationID].uv = corner[gl_InvocationID].uv * corner[0].weights[1];
    span[gl_InvocationID] = distance(position[gl_InvocationID], frame.eye);
    never_read[gl_InvocationID] = to_sun;
    barrier();
    patch out float detail = span[0] + span[1] + span[2];
    bounds = vec4(0.0, 0.0, 1.0, 1.0);
    level = 2;
    gl_TessLevelInner[0] = gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = gl_TessLevelOuter[2] = 4.0;
}

#pragma MSP stage(tess_eval)
layout(triangles) in;

void main() {
    vec3 w = gl_TessCoord;
    out vec2 uv = spread[0].uv * w.x + spread[1].uv * w.y + spread[2].uv * w.z + bounds.xy;
    vec3 point = position[0] * w.x + position[1] * w.y + position[2] * w.z;
    point.y += textureLod(heights, uv, float(level)).r;
    gl_Position = frame.clip_from_world * vec4(point, 1.0);
    passthrough[0];
}

#pragma MSP stage(geometry)
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;

void main() {
    for (uint i = 0; i < 3; i++) {
        passthrough[i];
        noperspective out vec3 edges = vec3(i == 0, i == 1, i == 2);
        out vec2 uv = uv[i] * 2.0;
        EmitVertex();
    }
}

#pragma MSP stage(fragment)
void main() {
    Basis own = basis;
    float wire = coverage(min(edges.x, edges.y));
    clip(wire);
    out vec4 pixel = vec4(own.turn * uv, detail + mixes[layers], float(origin.x)) + subpassLoad(behind);
    out uint id = material;
}
