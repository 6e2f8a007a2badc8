// test target hlsl50
// refused: hlsl would do
// FXC takes no barrier that only some invocations may reach.
#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint v[]; };
shared uint mirror[8];
uint lane;
void main() {
    lane = gl_LocalInvocationIndex;
    mirror[lane] = v[lane];
    if (lane >= mirror[lane]) return;
    barrier();
    v[lane] = mirror[7u - lane];
}
