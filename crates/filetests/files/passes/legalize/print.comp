// test pass legalize
// check: messages: ["%v2f %lu"]
// Each word of each argument is an operand.
#version 450
#extension GL_EXT_debug_printf : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
void main() { debugPrintfEXT("%v2f %lu", vec2(1, 2), 3ul << 32); }
// ==== test pass legalize
function f0 -> void {
b0:
    jump b1
b1:
    print.0 true, 1065353216, 1073741824, 0, 3
    jump b2
b2:
    return
}
; messages: ["%v2f %lu"]
