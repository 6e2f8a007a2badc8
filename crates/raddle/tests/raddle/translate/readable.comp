#version 460

layout(local_size_x = 1) in;

layout(constant_id = 3) const int LIMIT = 8;

struct Ray {
    vec3 origin;
    float reach;
};

layout(set = 0, binding = 0, std430) buffer Data {
    int count;
    layout(offset = 32, row_major) mat2x3 basis;
    Ray rays[];
};

bool advance(inout Ray ray, float by) {
    ray.origin.xz += by;
    return ray.reach > by && ray.origin.y < 0.1;
}

void main() {
    int total = 0;
    for (int i = 0; i < LIMIT; i++) {
        Ray ray = rays[i];
        if (ray.reach < 0.0) break;
        while (advance(ray, 0.5) || total < i) {
            total += 2;
        }
        rays[i].origin = clamp(ray.origin, 0.0, 1.0);
    }
    switch (count) {
        case 0:
        case 1:
            total++;
        case 2:
            total *= 3;
            break;
        default:
            total = -total;
            break;
    }
    do {
        total >>= 1;
    } while (total > 100);
    if (total == 1) {
        count = 5;
    } else if (total == 2) {
        count = 6;
    } else {
        count = total > 9 ? min(total, count) : 1;
    }
}
