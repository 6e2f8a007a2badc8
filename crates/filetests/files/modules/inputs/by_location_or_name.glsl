// test link
// output: vert: >c 0, >b 3
// output: frag: <c 0, <a 3, >x 0
// A declared input links by its location if both ends have one, and else by its name.
#pragma MSP stage(vertex)
layout(location = 2) out float a;
layout(location = 3) out float b;
out vec2 c;
void main() {}

#pragma MSP stage(fragment)
layout(location = 3) in float a;
in vec2 c;
in float unused;
void main() { out float x = a + c.x; }
