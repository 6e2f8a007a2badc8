// test target
// run: 2.5 -> 9.0
// Names that are keywords, types or called functions elsewhere get out of the way.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer device { float self; };
struct float3 { float target, line; };
float frac(float lerp) { return fract(lerp) + mix(lerp, 0.5, 1.0); }
void main() {
    float3 ref = float3(self, frac(self));
    float select = ref.line > 0.0 ? ref.target : 0.0, vec = 1.0, _ = 2.0, kernel = 0.5, let = 3.0;
    self = select + vec + _ + kernel + let;
}
