// test error
// A swizzle names only components that the vector has.
#version 450
void main() {
    vec2 a;
    a.z = 1.0;
      ^ error: no component `z`
}
