#version 450
// A 3x3 convolution layer with bias and leaky ReLU, on channels packed by four. Each invocation keeps
// a tile of 2x2 pixels and four output channels in registers.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 8, local_size_y = 4, local_size_z = 2) in;
layout(constant_id = 0) const int IN_PACKS = 1;
layout(constant_id = 1) const int OUT_PACKS = 1;
layout(binding = 0) readonly buffer Input { vec4 features[]; };
layout(binding = 1) readonly buffer Weights { mat4 weights[]; };
layout(binding = 2) readonly buffer Biases { vec4 biases[]; };
layout(binding = 3) writeonly buffer Output { vec4 results[]; };
layout(push_constant) uniform Shape { int width, height; };

vec4 fetch(int pack, int x, int y) {
    if (x < 0 || y < 0 || x >= width || y >= height) return vec4(0.0);
    return features[(pack * height + y) * width + x];
}

void main() {
    int x = int(gl_GlobalInvocationID.x) * 2, y = int(gl_GlobalInvocationID.y) * 2;
    int z = int(gl_GlobalInvocationID.z);
    if (x >= width || y >= height || z >= OUT_PACKS) return;

    vec4 sums[2][2];
    [[unroll]] for (int i = 0; i < 4; i++) sums[i / 2][i % 2] = biases[z];

    for (int pack = 0; pack < IN_PACKS; pack++) {
        vec4 window[4][4];
        [[unroll]] for (int j = 0; j < 4; j++) {
            [[unroll]] for (int i = 0; i < 4; i++) window[j][i] = fetch(pack, x + i - 1, y + j - 1);
        }
        int first = (z * IN_PACKS + pack) * 9;
        [[unroll]] for (int ky = 0; ky < 3; ky++) {
            [[unroll]] for (int kx = 0; kx < 3; kx++) {
                mat4 w = weights[first + ky * 3 + kx];
                sums[0][0] += w * window[ky][kx];
                sums[0][1] += w * window[ky][kx + 1];
                sums[1][0] += w * window[ky + 1][kx];
                sums[1][1] += w * window[ky + 1][kx + 1];
            }
        }
    }

    [[unroll]] for (int j = 0; j < 2; j++) {
        [[unroll]] for (int i = 0; i < 2; i++) {
            if (x + i < width && y + j < height) {
                results[(z * height + y + j) * width + x + i] = max(sums[j][i], 0.1 * sums[j][i]);
            }
        }
    }
}
