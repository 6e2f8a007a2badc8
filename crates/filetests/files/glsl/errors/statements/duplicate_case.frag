// test error
// Two cases of a switch cannot have one value.
#version 450
void main() {
    switch (1) {
        case 1: break;
        case 1: break;
        ^ error: has this case
    }
}
