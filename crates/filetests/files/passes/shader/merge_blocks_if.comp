// test pass build-ssa merge-blocks --unchanged
// The arms of an if stay blocks of their own.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() {
    if (x > 0) y = 1; else x = 2;
}
