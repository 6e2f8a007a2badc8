// test write spirv -O
// count 1: OpLoopMerge
// count 1: Binding
// check: Binding 0
// test write spirv -O --preserve-bindings
// count 1: OpLoopMerge
// count 2: Binding
// check: Binding 0
// check: Binding 1
// A loop that waits stays. An unused resource stays only on request.
#version 450
layout(binding = 0) coherent buffer B { int flag; };
layout(binding = 1) uniform sampler2D spare;
void main() { while (flag == 0) {} }
