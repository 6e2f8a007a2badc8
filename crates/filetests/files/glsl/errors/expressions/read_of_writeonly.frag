// test error
// A `writeonly` buffer cannot be read.
#version 450
layout(binding = 0) writeonly buffer B { float a; };
void main() {
    float b = a;
              ^ error: writeonly
}
