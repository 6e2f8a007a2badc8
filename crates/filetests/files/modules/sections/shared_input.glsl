// test error
// check: cannot declare an input or output
// The shared section declares no input.
in vec2 uv;

#pragma MSP stage(fragment)
void main() { out vec4 pixel = vec4(1); }
// ==== test error
test.glsl:1:4: error: the shared section cannot declare an input or output
    1 | in vec2 uv;
      |    ^^^^
      = start a stage first, as with `#pragma MSP stage(fragment)`
