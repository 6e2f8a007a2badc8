// test error
// check: unknown variable `fog`
// A ray stage pulls nothing from the stage before it.
#extension GL_EXT_ray_tracing : require
#pragma MSP stage(vertex)
void main() { out float fog = 1.0; }
#pragma MSP stage(miss)
rayPayloadInEXT float result;
void main() { result = fog; }
// ==== test error
test.glsl:6:24: error: unknown variable `fog`
    6 | void main() { result = fog; }
      |                        ^^^
