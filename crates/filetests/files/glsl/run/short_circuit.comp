// test run
// run: 0 5 9 -> 0 5 0
// run: 1 5 9 -> 1 6 1
// `&&` skips its second operand if the first is false.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer State { uint gate; uint calls; uint result; };
bool bump() {
    calls += 1u;
    return true;
}
void main() { result = uint(gate != 0u && bump()); }
