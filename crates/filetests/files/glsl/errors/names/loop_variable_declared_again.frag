// test error
// A loop's variable and its body share one scope.
#version 450
void main() {
    for (int i = 0; i < 2; i++) {
        int i;
            ^ error: already declared
    }
}
