// test error
// check: test.glsl:1:19
// then: not a stage
// then: `fragment`
// A misspelled stage gets a suggestion.
#pragma MSP stage(fragmnet)
void main() {}
// ==== test error
test.glsl:1:19: error: `fragmnet` is not a stage of a module
    1 | #pragma MSP stage(fragmnet)
      |                   ^^^^^^^^
      = did you mean `fragment`?
