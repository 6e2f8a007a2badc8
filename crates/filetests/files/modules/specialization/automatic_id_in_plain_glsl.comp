// test write spirv
// check: SpecId 1540661035
// `constant_id = auto` is a hash of the name, in plain GLSL too.
#version 450
layout(constant_id = auto) const bool use_fog = false;
void main() {}
