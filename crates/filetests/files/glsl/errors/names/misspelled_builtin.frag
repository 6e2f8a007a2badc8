// test error
// A misspelled built-in function gets a suggestion.
#version 450
void main() {
    float a = normalise(1.0);
              ^ error: did you mean `normalize`
}
