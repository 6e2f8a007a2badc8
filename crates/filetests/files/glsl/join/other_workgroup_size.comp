// test error --join
// check: set to 4 before
// Layouts must not contradict each other.
#version 450
layout(local_size_x = 4) in;
void main() {}
// ==== file b.comp
#version 450
layout(local_size_x = 8) in;
// ==== test error --join
b.comp:2:8: error: this was set to 4 before
    2 | layout(local_size_x = 8) in;
      |        ^^^^^^^^^^^^
