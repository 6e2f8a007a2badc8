// test error
// A missing semicolon is reported at the token that stands in its place.
#version 450
void main() {
    float a = 1.0 float b;
                  ^ error: expected `;`
}
