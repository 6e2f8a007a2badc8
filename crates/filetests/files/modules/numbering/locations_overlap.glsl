// test error
// check: overlaps
// Given locations cannot overlap, even if nothing reads them.
#pragma MSP stage(vertex)
layout(location = 0) out mat2 a;
layout(location = 1) out float b;
void main() {}

#pragma MSP stage(fragment)
void main() {}
// ==== test error
test.glsl:3:32: error: this overlaps the location of another input or output
    3 | layout(location = 1) out float b;
      |                                ^
