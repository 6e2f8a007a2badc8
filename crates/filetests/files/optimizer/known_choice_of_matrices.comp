// test run --glslc vulkan=1.2
// run: -> 5 1 6 2
// A known choice between matrices keeps every column. From SPIR-V 1.4 on, glslc makes these
// choices with `OpSelect`.
#version 450
layout(binding = 0) buffer Data { int out_[4]; };
mat2 turn(bool is_turned) { return is_turned ? mat2(0, 1, 1, 0) : mat2(1); }
dmat3x2 wide(bool is_first) {
    return is_first ? dmat3x2(2) : dmat3x2(1, 2, 3, 4, 5, 6);
}
void main() {
    out_ = int[](int((turn(true) * vec2(3, 5)).x), int(turn(false)[1].y), int(wide(false)[2].y), int(wide(true)[1].y));
}
