// test run --join
// test translate --join
// run: 3 0 0 -> 3 57 2
// Globals, structs, blocks and layouts that are declared alike are one.
#version 450
layout(local_size_x = 1) in;
struct Pair { int a, b; } pair;
const int two = 2;
layout(constant_id = 4) const int step = 10;
layout(binding = 0) buffer Data { int x, y, z; };
shared int tile;
int count = 1, other;
void bump(Pair by);
void main() { tile = 40; bump(Pair(x, two)); y = count + tile + pair.a; z = pair.b; }
// ==== file b.comp
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int x; int y; int z; };
struct Pair { int a; int b; };
Pair pair;
const int two = 1 + 1;
layout(constant_id = 4) const int step = 10;
shared int tile;
int own, count = 1;
void bump(Pair by) { pair = by; count += x; tile += step; }
