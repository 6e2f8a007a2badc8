// test write spirv -O -gV vulkan=1.0
// check: OpExtension "SPV_KHR_non_semantic_info"
// check: DebugDeclare
// not: #version
// `-O` would leave no variable to show. The text is written only with `-g`.
#version 450
layout(binding = 0) buffer Data { int x; };
void main() { int twice = 2 * x; x = twice; }
