// test run
// run: -> 39 38 37
// undefined: a barrier after a return
// An invocation that has returned counts as being at every barrier, and a checked run does not miss it.
#version 450
layout(local_size_x = 40) in;
layout(binding = 0) buffer Out { uint seen[]; };
shared uint tile[40];
void main() {
    uint me = gl_LocalInvocationIndex;
    tile[me] = me;
    if (me >= 3) return;
    barrier();
    seen[me] = tile[39 - me];
}
