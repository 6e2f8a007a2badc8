// test error
// Two uniform blocks cannot have one name.
#version 450
layout(binding = 0) uniform U { int a; };
layout(binding = 1) uniform U { int b; };
                            ^ error: already declared
void main() {}
