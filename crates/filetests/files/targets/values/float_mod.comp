// test target
// run: -5.5 2.0 2.5 0.0 -> 0.5 -0.5 2.0 -1.0
// mod takes the sign of its divisor, roundEven rounds ties to even, and sign gives a float.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { float v[]; };
void main() {
    float x = v[0], y = v[1];
    v[0] = mod(x, y);
    v[1] = mod(-x, -y);
    v[2] = roundEven(v[2]);
    v[3] = sign(x) / 2.0 * 2.0;
}
