#version 450
// Transposes a matrix through a padded tile, so that both the reads and the writes are coalesced.
#define TILE 32
#define ROWS 8
layout(local_size_x = TILE, local_size_y = ROWS) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) writeonly buffer Target { float target[]; };
layout(push_constant) uniform Size { uint width, height; };

shared float tile[TILE][TILE + 1];

void main() {
    uvec2 local = gl_LocalInvocationID.xy;
    uvec2 at = gl_WorkGroupID.xy * TILE + local;
    for (uint j = 0; j < TILE; j += ROWS) {
        if (at.x < width && at.y + j < height) {
            tile[local.y + j][local.x] = source[(at.y + j) * width + at.x];
        }
    }
    barrier();
    at = gl_WorkGroupID.yx * TILE + local;
    for (uint j = 0; j < TILE; j += ROWS) {
        if (at.x < height && at.y + j < width) {
            target[(at.y + j) * height + at.x] = tile[local.x][local.y + j];
        }
    }
}
