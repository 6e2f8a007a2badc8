// test run vulkan=1.0
// test run vulkan=1.1
// run: 1*6 -> 1 12 11 32 3 2
// An argument is read at its turn, whatever other overloads would do with it.
#version 450
layout(binding = 0) buffer Data { int one; int out_[]; };
int level = 1, levels[70];
int raise() {
    level = levels[69] = 7;
    return 2;
}
int join(int tens, int ones) { return 10 * tens + ones; }
void join(out vec2 pair, int x) {}
int last(int all[70], int ones) { return 10 * all[69] + ones; }
void last(out int a, int b) {}
void add(inout int sum, int more) { sum += more; }
void main() {
    out_[0] = join(level, raise());
    level = 1;
    out_[1] = join(level, one > 0 ? level++ : 0);
    levels[69] = 3;
    out_[2] = last(levels, raise());
    level = 1;
    add(level, raise());
    out_[3] = level;
    for (level = 1; join(level, raise()) == 12; level = 2) out_[4] += 1;
}
