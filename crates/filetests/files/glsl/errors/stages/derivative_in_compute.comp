// test error
// A derivative in a compute shader names the layout that allows it.
#version 450
void main() {
    dFdx(1.0);
    ^ error: derivative_group
}
