// test error
// A misspelled directive gets a suggestion.
#version 450
#defin X
 ^ error: did you mean `#define`
void main() {}
