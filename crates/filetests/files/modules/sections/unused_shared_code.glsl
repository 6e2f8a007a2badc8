// test link
// output: vert: >normal 0
// output: frag: <normal 0, >pixel 0, Fog 0.0
// test write glsl stage=vert
// not: thickness
// not: here
// not: tile
// not: lit
// A stage drops what it does not use of the shared section.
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
void main() { out vec3 normal = edge(vec2(1.0)).xxx; }

#pragma MSP stage(fragment)
void main() { out vec4 pixel = vec4(here, edge(thickness), lit()); }
