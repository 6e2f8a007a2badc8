// test error
// A swizzle that is assigned to names each component once.
#version 450
void main() {
    vec2 a;
    a.xx = a;
         ^ error: repeat
}
