// test error
// An integer literal must fit 32 bits.
#version 450
void main() {
    int a = 4294967296;
            ^ error: too large
}
