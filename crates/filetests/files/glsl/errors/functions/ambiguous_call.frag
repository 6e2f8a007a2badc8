// test error
// A call that fits two overloads equally is refused.
#version 450
void f(uint x) {}
void f(float x) {}
void main() {
    f(1);
    ^ error: ambiguous
}
