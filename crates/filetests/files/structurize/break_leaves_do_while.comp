// test translate --glslc vulkan=1.1
// run: -> 7*64
// A `break` leaves a do-while loop before its condition (Slang's issue 7047).
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint items[]; };
void main() {
    uint lane = gl_LocalInvocationIndex;
    do {
        items[lane] = 7;
        break;
    } while (lane > 3);
}
