// test error
// `continue` needs a loop.
#version 450
void main() {
    continue;
    ^ error: only to a loop
}
