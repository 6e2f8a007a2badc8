// test error
// check: test.glsl:6:27
// then: needs `#extension
// An extension in a section holds for that stage alone.
#pragma MSP stage(vertex)
#extension GL_ARB_gpu_shader_int64 : require
void main() { int64_t x = 1l; }

#pragma MSP stage(fragment)
void main() { int64_t x = 1l; }
// ==== test error
test.glsl:6:27: error: `1l` needs `#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require`
    6 | void main() { int64_t x = 1l; }
      |                           ^^
