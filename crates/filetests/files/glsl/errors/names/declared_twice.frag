// test error
// A name is declared once in a scope.
#version 450
void main() {
    float a;
    float a;
          ^ error: already declared
}
