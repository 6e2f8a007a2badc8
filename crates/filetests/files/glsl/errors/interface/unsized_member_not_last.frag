// test error
// Only the last member of a buffer has its size at run time.
#version 450
layout(binding = 0) buffer B { float a[]; int b; };
void main() {
    a[b];
     ^ error: must have a size
}
