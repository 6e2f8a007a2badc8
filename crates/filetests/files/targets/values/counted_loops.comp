// test target
// not: rounds_low
// run: 3 0 -> 3 7
// A loop gets no counter if each of its rounds changes something that it reads.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int v[]; };
void main() {
    int i = 0;
    for (int j = 0; j < v[0]; j++) {
        if (j == 1) continue;
        i += 2;
    }
    while (i < 7) {
        switch (i) {
        case 4: i += 2; break;
        default: i++;
        }
    }
    v[1] = i;
}
