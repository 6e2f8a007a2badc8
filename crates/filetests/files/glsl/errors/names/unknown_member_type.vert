// test error
// An unknown type is named.
#version 450
struct Bone { quat spin; };
              ^ error: unknown type `quat`$
void main() {}
