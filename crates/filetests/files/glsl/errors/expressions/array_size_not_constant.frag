// test error
// An array's size is a constant.
#version 450
void main() {
    int n = 2;
    float a[n];
            ^ error: constant integer
}
