// test target glsl300es glsl330 glsl310es glsl430 hlsl hlsl50 msl
// check: discard
// test target wgsl
// check: diagnostic(off, derivative_uniformity);
// A discard ends a loop and a function that has a result, and derivatives may follow it.
#version 450
layout(location = 0) in float depth;
layout(location = 0) out vec4 color;
float climb(float x) {
    for (;;) {
        if (x > 8.0) discard;
        if (fract(x) > 0.5) return x;
        x *= 1.5;
    }
}
void main() { color = vec4(depth > 0.0 ? dFdx(climb(depth)) : 0.0); }
