// test target hlsl hlsl50 wgsl msl
// check: rounds_low
// run: 1 -> 4
// test target glsl430
// not: rounds_low
// A round that skips the step would repeat for ever. DXC rejects the loop if it can prove that one does.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int v[]; };
void main() {
    int i = v[0];
    while (i < 4) {
        if (i == 0) continue;
        i++;
    }
    v[0] = i;
}
