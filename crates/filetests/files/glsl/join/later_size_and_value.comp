// test run --join
// test translate --join
// run: 3 0 -> 7 56
// A later file can give an array its size, and a global its initializer.
#version 450
layout(binding = 0) buffer Data { int x, y; };
int list[], pair[2], fixed_value, computed;
int size();
void main() { list[1] = fixed_value; y = list[1] + size(); x = computed; }
// ==== file b.comp
#version 450
layout(binding = 0) buffer Data { int x, y; };
int list[4], fixed_value = 50, computed = x + 4;
int pair[];
int pair[2];
int size() { return list.length() + pair.length(); }
