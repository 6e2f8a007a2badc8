#version 450
#extension GL_EXT_spirv_intrinsics : require
#extension GL_EXT_shader_16bit_storage : require
spirv_execution_mode(capabilities = [4467], 4462, 16);
spirv_instruction(id = 116) float quantize(float x);
spirv_instruction(set = "GLSL.std.450", id = 79) float nan_min(float a, float b);
spirv_instruction(id = 62) void put(spirv_by_reference float to, float value, spirv_literal int access);
layout(binding = 0) buffer Data { float x; float16_t h; };

void main() {
    float y;
    put(y, nan_min(quantize(x), 1.0), 1);
    h = float16_t(y);
}
