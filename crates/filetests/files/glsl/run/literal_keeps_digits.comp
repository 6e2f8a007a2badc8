// test run vulkan=1.0
// test run vulkan=1.1
// run: 1*3 -> 1 1 0
// A literal keeps all its digits when it becomes a double, but a computed float does not.
#version 450
layout(binding = 0) buffer Data { int one; int out_[]; };
const double TENTH = -0.1;
void main() {
    out_[0] = int(TENTH == -0.1lf);
    out_[1] = int(float(one) * 0.1 == 0.1lf);
}
