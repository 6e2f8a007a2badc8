// test write spirv vulkan=1.0
// check: BufferBlock
// test write spirv vulkan=1.2
// check: StorageBuffer
// not: BufferBlock
// check: OpEntryPoint GLCompute %main "main" %
// Old SPIR-V marks a storage buffer by a decoration. New SPIR-V has a storage class, and lists the
// buffer in the interface.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() { y = x; }
