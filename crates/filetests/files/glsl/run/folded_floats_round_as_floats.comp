// test run vulkan=1.0
// test run vulkan=1.1
// run: 1*3 -> 1 57 0
// A folded float operation rounds as a float before it becomes a double.
#version 450
layout(binding = 0) buffer Data { int one; int out_[]; };
void main() {
    out_[0] = int(double(floor(0.57 * 100.0)));
    out_[1] = int(float(0.1lf) == 0.1lf);
}
