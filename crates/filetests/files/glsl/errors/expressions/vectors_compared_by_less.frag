// test error
// Ordering two vectors points to the built-in that does it.
#version 450
void main() {
    vec2 a;
    bool b = a < a;
               ^ error: lessThan
}
