// test error
// A reserved word cannot name a variable.
#version 450
void main() {
    float filter;
          ^ error: reserved word
}
