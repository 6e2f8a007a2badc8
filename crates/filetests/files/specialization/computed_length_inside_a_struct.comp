// test write glsl
// check: int items[4];
// check: = N * 2;
// run: 0 0 0 7 0 0 0 0 0 5 -> 0 0 0 7 12 0 0 0 4 5
// A member of a struct can have no offset in GLSL. So the array before it gets its default length as
// a number, and every compiler lays it out alike.
#version 450
layout(constant_id = 0) const int N = 2;
struct List { int items[N * 2]; int sum; };
layout(binding = 0) buffer Data { List lists[2]; };
void main() {
    lists[0].sum = lists[0].items[3] + lists[1].sum;
    lists[1].items[3] = lists[1].items.length();
}
