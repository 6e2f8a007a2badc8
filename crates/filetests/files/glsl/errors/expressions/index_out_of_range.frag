// test error
// A constant index must lie inside its array.
#version 450
void main() {
    float a[2];
    a[2] = 1.0;
      ^ error: out of range
}
