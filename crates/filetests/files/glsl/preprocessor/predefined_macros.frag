// test preprocess
// output: #version 450
// output: 2 450 100 1 GL_NV_gpu_shader5 GL_ES 9 3
// The predefined macros have their values, and only supported extensions have a macro.
#version 450
__LINE__ __VERSION__ VULKAN GL_EXT_ray_query GL_NV_gpu_shader5 GL_ES
#line 9 3
__LINE__ __FILE__
