// test error
// check: `discard` is not available in vertex
// Shared code is checked for each stage that reaches it.
uniform Fog { float density; };
float thickness = density * 2.0;
vec2 here = gl_FragCoord.xy;
float edge(float x) {
    if (x < 0.0) discard;
    return fwidth(x);
}
vec2 edge(vec2 x) { return x; }
float lit() { return normal.y; }
shared int tile[4];
void sync() { barrier(); }

#pragma MSP stage(vertex)
void main() { edge(1.0); }
// ==== test error
test.glsl:5:18: error: `discard` is not available in vertex shaders
    5 |     if (x < 0.0) discard;
      |                  ^^^^^^^
test.glsl:6:12: error: `fwidth` is not available in vertex shaders
    6 |     return fwidth(x);
      |            ^^^^^^
test.glsl:9:22: error: unknown variable `normal`
    9 | float lit() { return normal.y; }
      |                      ^^^^^^
