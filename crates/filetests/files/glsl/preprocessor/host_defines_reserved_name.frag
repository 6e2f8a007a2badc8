// test preprocess -DGL_HOST_FEATURE=7
// output: #version 450
// output: 7
// The host may define a name that starts with `GL_`, though the source may not.
#version 450
GL_HOST_FEATURE
