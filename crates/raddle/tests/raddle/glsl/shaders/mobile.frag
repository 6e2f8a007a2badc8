#version 310 es
precision mediump float;
struct Fog { lowp vec3 color; highp float density; };
layout(binding = 0) uniform Frame { Fog fog; int mode; };
layout(binding = 1) uniform sampler2D image;
layout(location = 0) in highp vec2 uv;
layout(location = 0) out vec4 color;

void split(vec4 value, out vec3 rgb, inout float alpha) {
    rgb = value.rgb;
    alpha *= value.a;
}

void main() {
    color = vec4(1.0);
    split(texture(image, uv), color.bgr, color.a);
    Fog local = fog;
    switch (mode) {
    case 0:
    case 1:
        color.rgb = mix(color.rgb, local.color, exp2(-local.density));
    default:
        gl_FragDepth = float(mode);
    }
}
