// test target
// run: 3.0 0.0 -> 40.0 60.0
// push: 10.0 20.0 30.0 40.0 50.0 60.0
// Push constants are std430, so their arrays fit no uniform block.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { float v[]; };
layout(push_constant) uniform Push { float steps[5]; float after; };
void main() {
    v[0] = steps[int(v[0])];
    v[1] = after;
}
