#version 450
layout(quads, fractional_odd_spacing, cw) in;
layout(binding = 0) uniform sampler2D heights;
layout(location = 0) in vec2 uv[];
layout(location = 1) patch in float detail;

void main() {
    precise vec2 at = mix(mix(uv[0], uv[1], gl_TessCoord.x), mix(uv[3], uv[2], gl_TessCoord.x), gl_TessCoord.y);
    gl_Position = gl_in[0].gl_Position;
    gl_Position.yw += texture(heights, at).rg * detail * gl_TessLevelInner[0];
}
