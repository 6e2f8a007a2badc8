// test run
// run: ->
// finds: 10: race on shared memory: invocation (15, 0, 0) of workgroup (0, 0, 0) writes `flag`, and invocation (0, 0, 0) reads it with no barrier between (17 times)
// One invocation overwrites what all may still be reading. The two lines are one finding, whichever comes first.
#version 450
layout(local_size_x = 32) in;
shared uint flag;
uint seen;
void main() {
    uint me = gl_LocalInvocationIndex;
    if (me == 0) flag = 1;
    barrier();
    seen = flag;
    if (me == 15) flag = 2;
}
