// test error
// Recursion through another function is found.
#version 450
void f();
void g() { f(); }
           ^ error: recursive
void f() { g(); }
void main() {
    f();
}
