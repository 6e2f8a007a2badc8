// test link
// output: frag: >a 0, >b 1, >c 2, second 0.1, third 0.2, fourth 0.3
// Imports come first, depth first, and each once.
import left;
import right;
import left;
uniform sampler2D fourth;

#pragma MSP stage(fragment)
void main() {
    out vec4 c = texture(fourth, vec2(f())) + texture(third, a.xy) + texture(second, b.xy);
}
// ==== file common.glsl
uniform sampler2D first;
float f() { return 1.0; }
// ==== file left.glsl
import common;
uniform sampler2D second;

#pragma MSP stage(fragment)
out vec4 a;
// ==== file right.glsl
import common;
uniform sampler2D third;

#pragma MSP stage(fragment)
out vec4 b;
