// test link
// check: vert:
// An imported extension holds for the importer.
import wide;
int64_t y;

#pragma MSP stage(vertex)
void main() { int64_t x = 1l; }
// ==== file wide.glsl
#extension GL_ARB_gpu_shader_int64 : require
