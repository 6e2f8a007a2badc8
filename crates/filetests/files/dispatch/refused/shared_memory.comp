// test run
// run: ->
// fails: more than 1048576 bytes
// Shared memory has a limit.
#version 460
shared vec4 tile[65537];
void main() { tile[gl_LocalInvocationIndex] = vec4(1); }
