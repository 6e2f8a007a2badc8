// test link
// output: vert: >small 0, >given 1, >m 2, >d 4, >theirs 6, >w 7, >B 20
// output: frag: <small 0, <given 1, <m 2, <d 4, <theirs 6, <w 7, <B 20, >o 0
// Each varying takes the lowest run of locations that is free after removal.
#pragma MSP stage(vertex)
out mat2 m;
out float gone;
layout(location = 1, component = 3) out float given;
out dvec4 d;
out float small, theirs;
layout(location = 7) out float freed;
out vec2 w[2];
out B { float x, y; };
void main() {}

#pragma MSP stage(fragment)
layout(location = 6) in float theirs;
in B { layout(location = 21) float y; layout(location = 20) float x; };
void main() {
    out float o = m[0].x + given + float(d.x) + small + theirs + w[0].x + x;
}
