// test run
// run: ->
// fails: more than 262144 bytes
// The variables of an invocation have a limit.
#version 460
vec4 notes[16385];
shared vec4 seen;
void main() { notes[gl_WorkGroupID.x] = vec4(1); seen = notes[gl_WorkGroupID.y]; }
