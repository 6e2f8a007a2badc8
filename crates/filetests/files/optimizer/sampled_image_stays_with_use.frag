// test write spirv --glslc -O vulkan=1.1
// not: OpFunctionCall
// count 1: OpSampledImage
// A sampled image stays in the block of its use when a call between the two is inlined.
#version 450
layout(binding = 0) uniform texture2D map;
layout(binding = 1) uniform sampler nearest;
layout(location = 0) out vec4 pixel;
vec2 halved(vec2 at) {
    while (at.x > 1.0) at /= 2.0;
    return at;
}
void main() { pixel = texture(sampler2D(map, nearest), halved(gl_FragCoord.xy)); }
