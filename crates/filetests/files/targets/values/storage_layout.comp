// test target
// run: 0 0 1 2 3 0 4 5 6 0 7 8 9 0 -> 3 0 1 2 3 0 4 5 6 0 1 2 3 0
// A struct is padded at its end, is copied whole, and gives a runtime array its length.
#version 450
layout(local_size_x = 1) in;
struct Item { ivec2 at; int weight; };
layout(binding = 0) buffer Data { int count; Item items[]; };
void main() {
    count = items.length();
    items[count - 1] = items[0];
}
