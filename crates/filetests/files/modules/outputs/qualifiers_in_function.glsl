// test write glsl stage=vert
// check: location = 5, component = 1) invariant out float a
// An output in a function keeps its qualifiers.
#pragma MSP stage(vertex)
void main() { layout(location = 5, component = 1) invariant out float a = 1.0; }
