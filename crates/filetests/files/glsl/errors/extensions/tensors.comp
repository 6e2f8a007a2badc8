// test error
// A tensor's rank, element type and qualifiers bind its functions.
#version 460
#extension GL_ARM_tensors : require
layout(binding = 0) readonly uniform tensorARM<int, 2> source;
void main() {
    float real;
    tensorSizeARM(source, 2);
    tensorReadARM(source, uint[](0, 0), real);
    tensorWriteARM(source, uint[](0, 0), 1);
}
// ==== test error
test.comp:6:5: error: this tensor has only 2 dimensions
    6 |     tensorSizeARM(source, 2);
      |     ^^^^^^^^^^^^^
test.comp:7:41: error: expected `int` or an array of that
    7 |     tensorReadARM(source, uint[](0, 0), real);
      |                                         ^^^^
test.comp:8:20: error: `tensorWriteARM` does not apply to a `readonly` tensor
    8 |     tensorWriteARM(source, uint[](0, 0), 1);
      |                    ^^^^^^
