// test error
// An extension for storage does not allow arithmetic.
#version 450
#extension GL_EXT_shader_16bit_storage : require
layout(binding = 0) buffer B { float16_t h; };
void main() {
    h * h;
      ^ error: computing with
}
