// test error
// An invisible character is named by its code point.
#version 450
void main() {
    int a = 1  ;
              ^ error: U+00A0
}
