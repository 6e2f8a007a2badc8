// test error
// A misspelled layout qualifier gets a suggestion.
#version 450
layout(bindng = 0) uniform sampler2D s;
       ^ error: did you mean `binding`
void main() {}
