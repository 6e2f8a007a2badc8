// test error
// An array without a size takes only constant indices.
#version 450
void main() {
    float a[];
    int i;
    a[i] = 1.0;
     ^ error: must have a size
}
