// test translate
// count 1: OpSwitch
// run: 1 0 -> 1 7
// A case that breaks inside its braces does not fall through.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer State { int mode; int result; };
void main() {
    switch (mode) {
        case 1: {
            int t = 7;
            result = t;
            break;
        }
        default: {
            int t = 9;
            result = t;
            break;
        }
    }
}
