// test preprocess
// output: #version 450
// output: a
// A condition has C's operators and bases, and `||` skips its second operand.
#version 450
#if (1 << 4) - 0x10 + 010 % 3 == 2 || 1/0
a
#endif
