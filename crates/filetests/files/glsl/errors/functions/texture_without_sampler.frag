// test error
// Sampling a bare texture shows how to combine it with a sampler.
#version 450
layout(binding = 0) uniform texture2D t;
void main() {
    texture(t, vec2(0.0));
            ^ error: sampler2D(texture, sampler)
}
