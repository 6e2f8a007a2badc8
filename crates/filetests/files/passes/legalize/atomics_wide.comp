// test pass legalize
// check: imul ..., 8
// A 64-bit atomic operation is a loop, and keeps the two words of a shared element together.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
layout(local_size_x = 4) in;
shared uint64_t bits[4];
void main() { atomicOr(bits[gl_LocalInvocationIndex], 1ul << 40); }
// ==== test pass legalize
function f0 -> void {
b0:
    %0: i32 = column
    jump b1
b1:
    %1: i32 = umin %0, 3
    %2: i32 = imul %1, 8
    jump b2
b2:
    %3: i32 = load.shared.4 true, %2
    %4: i32 = iadd %2, 4
    %5: i32 = load.shared.4 true, %4
    %6: i32 = bitor %5, 256
    %7: bool = compare_exchange_wide.shared true, %2, %3, %5, %3, %6
    %8: bool = not %7
    branch %8, b2, b3
b3:
    jump b4
b4:
    return
}
; shared bytes: 32
