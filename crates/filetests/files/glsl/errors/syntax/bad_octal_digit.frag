// test error
// A leading zero makes a number octal.
#version 450
void main() {
    int a = 09;
            ^ error: octal
}
