// test run vulkan=1.0
// test run vulkan=1.1
// run: 1*10 -> 1 0 0 0 0 0 0 0 0 0
// Folded formulas round at each step. With more precision between the steps, no result would be 0.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Data { int one; int out_[]; };
void main() {
    float time = 1.0, period = 0.1;
    out_[0] = int(mod(1.0, 0.1) * 1000.0);
    out_[1] = int(mod(time, period) * 1000.0);
    out_[2] = int(mod(1.0hf, 0.2hf) * 1000.0hf);
    out_[3] = int(dot(vec2(4097.0, -1.0), vec2(4097.0, 16785408.0)));
    out_[4] = int(cross(vec3(4097.0, 4096.0, 0.0), vec3(4098.0, 4097.0, 0.0)).z);
    out_[5] = int(determinant(mat2(4097.0, 4096.0, 4098.0, 4097.0)));
    out_[6] = int((mat2(4097.0, 0.0, -1.0, 0.0) * vec2(4097.0, 16785408.0)).x);
    out_[7] = int(mix(16777216.0, 0.0, 1e-8) - 16777216.0);
    out_[8] = int(packUnorm4x8(vec4(0.5 / 255.0, 0.0, 0.0, 0.0)));
}
