// test write glsl stage=vert
// check: flat centroid out float a
// check: location = 4) out float b
// check: a = 2.0
// not: mediump
// test write glsl stage=frag
// check: + 1.0
// A redeclaration in a section holds for that stage alone, and unites the qualifiers.
const float k = 1.0;

#pragma MSP stage(vertex)
const float k = 2.0;
noperspective centroid lowp out float a;
flat highp out float a;
void main() {
    a = k;
    out float b = k;
}
layout(location = 4) out float b;

#pragma MSP stage(fragment)
void main() { out float c = a + b + k; }
