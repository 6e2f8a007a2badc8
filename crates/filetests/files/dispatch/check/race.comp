// test run
// run: ->
// groups: 2
// finds: 8: race on shared memory: invocation (0, 0, 0) of workgroup (0, 0, 0) reads `tile[1]`, and invocation (1, 0, 0) writes it with no barrier between (64 times)
// A barrier is missing between a write and a neighbour's read.
#version 450
layout(local_size_x = 32) in;
shared uint tile[32];
uint seen;
void main() {
    uint me = gl_LocalInvocationIndex;
    tile[me] = me;
    seen = tile[me ^ 1];
}
