// test target
// run: 0.0*5 -> 2.0 6.0 8.0 9.0 10.0
// buffer 1: 1.0 0.0*3 2.0 0.0*3 3.0 4.0 0.0*2 5.0 6.0 0.0*2 7.0 8.0 0.0*2 9.0 0.0*3 10.0 0.0*3
// In std140, scalars, pairs and the columns of a mat2 lie 16 bytes apart, and nothing fills the last gap.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { float v[]; };
layout(binding = 1, std140) uniform Table { float weights[2]; vec2 corners[1]; mat2 turn; float tail[1]; float last; };
void main() {
    int one = int(v[0]) + 1;
    v[0] = weights[one];
    v[1] = turn[0].y + corners[0].x - 3.0;
    v[2] = turn[one].y;
    v[3] = tail[0];
    v[4] = last;
}
