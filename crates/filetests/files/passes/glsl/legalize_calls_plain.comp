// test pass legalize-calls --unchanged
// A call with a value and a local stays a call.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void add(inout int sum, int more) { sum += more; }
void main() {
    int v = x;
    add(v, 2);
    y = v;
}
