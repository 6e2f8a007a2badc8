// test write spirv --auto-locate
// check: OpEntryPoint
// An input after an array that the host may lengthen gets a warning.
#version 460
layout(constant_id = 0) const int n = 2;
in vec4 a[n], b;
              ^ warning: give it a location
void main() {}
