// test target
// run: 6 0 -> 309 3
// A continue leaves two switches, and one in a do-while loop still reaches the test.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int v[]; };
void main() {
    int sum = 0, trips = 0;
    for (int i = 0; i < v[0]; i++) {
        switch (i & 1) {
        case 0:
            switch (i) {
            case 2: continue;
            default: sum += 50;
            }
            break;
        default: sum += i; continue;
        }
        sum += 100;
    }
    do {
        if (++trips < 5) continue;
        sum = 0;
    } while (trips < 3);
    v[0] = sum;
    v[1] = trips;
}
