// test error --join
// check: element 5 is used
// The size from one file must cover the indices of another.
#version 450
int list[];
void main() { list[5] = 1; }
// ==== file b.comp
#version 450
int list[4];
// ==== test error --join
b.comp:2:5: error: the array has 4 elements, but element 5 is used
    2 | int list[4];
      |     ^^^^
test.comp:2:5: note: it was declared here
    2 | int list[];
      |     ^^^^
