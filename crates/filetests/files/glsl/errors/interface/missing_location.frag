// test error
// An input needs a location, and the message shows how to give one.
#version 450
in vec2 uv;
        ^ error: layout(location
void main() {}
