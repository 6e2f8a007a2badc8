// test error
// An `out` argument must be assignable.
#version 450
void f(out int x) {}
void main() {
    f(1);
      ^ error: constant cannot be changed
}
