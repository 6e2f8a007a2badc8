// test link
// check: vert:
// The importer's extension holds for what it imports.
#extension GL_ARB_gpu_shader_int64 : require
import base;
// ==== file base.glsl
#pragma MSP stage(vertex)
void main() { int64_t x = 1l; }
