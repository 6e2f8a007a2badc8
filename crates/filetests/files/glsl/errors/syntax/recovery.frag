// test error
// The parser goes on after a syntax error.
#version 450
void main() {
    int a = ;
            ^ error: expected
    for (;;a b) {}
             ^ error: expected
    if (true) { 1 + }
                    ^ error: expected
}
int = 3;
    ^ error: expected
