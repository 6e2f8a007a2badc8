// test link
// output: vert: <tint 0, >uv 0, >_vs_out_tint 1, >fog 2
// output: frag: <uv 0, <_vs_out_tint 1, <fog 2, >pixel 0
// test translate
// A replaced `main` keeps its outputs and its `passthrough`, and the override can assign them again.
#pragma MSP stage(vertex)
in vec4 tint;
virtual void main() { out vec2 uv = vec2(0.5); passthrough; }
override void main() { super.main(); out float fog = uv.x; out vec2 uv = uv * 2.0; }

#pragma MSP stage(fragment)
void main() { out vec4 pixel = tint * fog + uv.xyxy; }
