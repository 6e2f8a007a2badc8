// test error
// `%` on floats points to `mod`.
#version 450
void main() {
    float a = 1.0 % 2.0;
                  ^ error: `mod`
}
