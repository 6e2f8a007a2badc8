// test error
// A built-in function from an extension names that extension.
#version 450
void main() {
    subgroupAdd(1);
    ^ error: GL_KHR_shader_subgroup_arithmetic
}
