// test error
// A misspelled variable gets a suggestion.
#version 450
void main() {
    float speed;
    float b = sped;
              ^ error: did you mean `speed`
}
