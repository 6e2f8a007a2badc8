// test pass build-ssa dead-constructs --unchanged
// A read-only buffer that is coherent may be written through another binding.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
layout(binding = 1) readonly coherent buffer Flag { int ready; };
void main() {
    while (ready == 0) {}
    y = 5;
}
