// test error vulkan=1.0
// check: shader.frag
// A shader whose name gives no stage is told how to name it.
#version 450
void main() {}
// ==== test error vulkan=1.0
test.glsl:2:1: error: the stage is unknown; name the file after it, as in `shader.frag`, or give it
    2 | void main() {}
      | ^^^^
