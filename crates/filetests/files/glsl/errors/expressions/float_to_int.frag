// test error
// A float does not become an integer by itself, and the message says what to write.
#version 450
void main() {
    int a = 1.0;
            ^ error: write `int(...)`
}
