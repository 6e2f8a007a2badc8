// test pass localize-globals --unchanged
// run: 4 -> 4 5
// A private global that two functions name stays.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
int count;
void bump() { count++; }
void main() {
    count = x;
    bump();
    y = count;
}
