// test link --link stage=vert
// output: vert: <position 0, <normal 1, >facing 0, >uv 1, >depth 2, >Written 4
// test link --link --freeze
// output: vert: <position 0, >depth 0, >uv 1, >Written 4
// output: frag: <depth 0, <st 1, <Read 4, >color 0, map 0.0
// Linked files are trimmed and numbered together. Each keeps its own version, macros and constant
// ids.
#version 310 es
#ifdef ONLY_HERE
#error
#endif
precision highp float;
layout(constant_id = 0) const bool lit = false;
uniform sampler2D map;
layout(location = 0) in vec3 n;
layout(location = 1) in vec2 st;
in float depth;
layout(location = 4) in Read { vec2 b; };
out vec4 color;
void main() {
    color = texture(map, st + b) * depth;
    if (lit) color *= n.y;
}
// ==== file a.vert
#version 450
#define ONLY_HERE
layout(constant_id = 0) const float size = 1.0;
layout(location = 0) in vec4 position;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec3 facing;
layout(location = 1) out vec2 uv;
out float depth;
layout(location = 4) out Written { vec2 a; } written;
void main() {
    gl_Position = position * size;
    facing = normal;
    uv = position.xy;
    depth = position.z;
}
