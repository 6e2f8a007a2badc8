// test write spirv
// count 1: = OpSpecConstant %
// count 1: OpFDiv
// run: -> 0.2
// Float arithmetic on a specialization constant is done when `main` starts.
#version 450
layout(constant_id = 3) const int taps = 5;
const float weight = 1.0 / float(taps);
layout(binding = 0) buffer Out { float result; };
void main() { result = weight; }
