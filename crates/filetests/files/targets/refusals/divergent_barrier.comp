// test target wgsl
// refused: barrier
// WGSL takes no barrier that cannot be shown to be uniform.
#version 450
layout(local_size_x = 2) in;
layout(binding = 0) buffer Data { int v[]; };
void main() {
    if (v[gl_LocalInvocationIndex] > 0) barrier();
}
