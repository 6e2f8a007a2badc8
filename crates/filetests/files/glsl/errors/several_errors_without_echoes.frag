// test error
// One run finds several errors, and none that only follows from another.
#version 450
void main() {
    quat q;
    ^ error: unknown type
    q.x = 1.0;
    if (1) {
        ^ error: `bool`
        b = 2;
        ^ error: unknown variable
    }
}
int f() { return; }
          ^ error: `int`
