// test run vulkan=1.0
// test run vulkan=1.1
// run: 1*3 -> 1 220 220
// A labelled `break` or `continue` leaves several constructs at once.
#version 450
#extension GL_RADDLE_control_flow : require
layout(binding = 0) buffer Data { int one; int out_[]; };
void main() {
    int sum = 0;
    rows: for (int i = 0; i < 9; i++) {
        for (int j = 0; j < 9; j++) switch (i * one) {
            case 1: continue rows;
            case 3: if (j == 2) break rows;
            default: sum++;
        }
        sum += 100;
    }
    out_[0] = sum;
    found: {
        if (one == 1) break found;
        sum = 0;
    }
    out_[1] = sum;
}
