// test target hlsl50 --packed --unjudged
// check: register(u1)
// check: register(t0)
// check: register(t3)
// test target msl --packed
// check: [[buffer(0)]]
// check: [[texture(3)]]
// An array takes a slot for each element, and in shader model 5.0 the u registers follow the render targets.
#version 450
layout(set = 2, binding = 7) uniform sampler2D layers[3];
layout(set = 3, binding = 0) uniform sampler2D mask;
layout(set = 5, binding = 40) buffer Hits { uint hits; };
layout(location = 0) out vec4 color;
void main() {
    atomicAdd(hits, 1u);
    color = texture(layers[2], vec2(0.5)) * texture(mask, vec2(0.5));
}
