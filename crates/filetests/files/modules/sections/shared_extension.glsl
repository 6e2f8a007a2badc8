// test link
// check: vert:
// An extension in the shared section holds for all stages.
#extension GL_ARB_gpu_shader_int64 : require

#pragma MSP stage(vertex)
void main() { int64_t x = 1l; }

#pragma MSP stage(fragment)
void main() { int64_t x = 1l; }
