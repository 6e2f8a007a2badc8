// test run
// run: -3 0.5 -> -3 0.5
// prints: 0: -3 0xfffffffd 0.50 (1, 2) 1099511627776 100%
// prints: 2: -3 0xfffffffd 1.50 (3, 4) 1099511627778 100%
// undefined: where a device prints
// Each invocation that comes to a `debugPrintfEXT` prints its own values.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_debug_printf : require
layout(local_size_x = 3) in;
layout(binding = 0) buffer Data { int n; float x; };
void main() {
    uint me = gl_LocalInvocationIndex;
    if (me != 1) debugPrintfEXT("%u: %d %#x %.2f (%v2u) %lu 100%%", me, n, n, x * (me + 1), uvec2(1, 2) + me, (1ul << 40) + me);
}
