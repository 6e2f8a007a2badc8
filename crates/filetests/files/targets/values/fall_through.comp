// test target
// run: 0 1 2 3 4 -> 111 110 100 1100 7
// Cases fall into each other and into a default in the middle.
#version 450
layout(local_size_x = 5) in;
layout(binding = 0) buffer Data { int v[]; };
void main() {
    uint id = gl_LocalInvocationIndex;
    int sum = 0;
    switch (v[id]) {
    case 0: sum += 1;
    case 1: sum += 10; if (sum > 50) break;
    case 2: sum += 100; break;
    default: sum += 1000;
    case 9: sum += 100; break;
    case 4: sum = 7;
    }
    v[id] = sum;
}
