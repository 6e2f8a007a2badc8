// test target
// run: 1 -> 2
// A loop without an exit is valid where no invocation enters it.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int v[]; };
void main() {
    if (v[0] == 0) {
        for (;;) {}
    }
    v[0]++;
}
