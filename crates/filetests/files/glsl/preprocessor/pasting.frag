// test preprocess
// output: #version 450
// output: X2 1 << 1.0f
// `##` pastes its operands before they are expanded.
#version 450
#define cat(a, b) a##b
#define X 1
cat(X, 2) cat(,X) cat(<,<) cat(1.0, f)
