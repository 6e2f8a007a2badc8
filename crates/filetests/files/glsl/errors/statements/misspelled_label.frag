// test error
// A misspelled label gets a suggestion.
#version 450
#extension GL_RADDLE_control_flow : require
void main() {
    again: goto agian;
                ^ error: did you mean `again`
}
