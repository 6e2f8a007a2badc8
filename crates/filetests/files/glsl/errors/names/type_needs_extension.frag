// test error
// A type from an extension names that extension.
#version 450
void main() {
    float16_t h;
    ^ error: GL_EXT_shader_explicit_arithmetic_types_float16
}
