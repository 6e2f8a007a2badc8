// test error
// An HLSL type name gets GLSL's as a suggestion.
#version 450
void main() {
    float3 n;
    ^ error: `vec3`
}
