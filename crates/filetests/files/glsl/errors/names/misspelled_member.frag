// test error
// A misspelled member gets a suggestion.
#version 450
struct S { int power; };
void main() {
    S s;
    s.powr = 1;
      ^ error: did you mean `power`
}
