// test write spirv -O vulkan=1.1
// check: CompositeExtract %gl_WorkGroupSize 0
// check: OpStore ... %gl_WorkGroupSize$
// A specialized workgroup size is read through its built-in, as glslang does it. spirv-cross
// follows no other form.
#version 460
layout(local_size_x_id = 0) in;
layout(binding = 0) buffer B { uvec3 all; uint x; };
void main() {
    uvec3 size = gl_WorkGroupSize;
    all = size;
    x = gl_WorkGroupSize.x;
}
