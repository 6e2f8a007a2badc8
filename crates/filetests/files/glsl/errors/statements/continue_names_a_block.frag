// test error
// A labelled `continue` must name a loop.
#version 450
#extension GL_RADDLE_control_flow : require
void main() {
    a: { continue a; }
         ^ error: only to a loop
}
