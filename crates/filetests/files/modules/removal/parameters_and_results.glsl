// test write glsl stage=vert
// check: void record(float kept) {
// check: record(position.x);
// not: sin(
// not: cos(
// A call that has an effect stays, but loses the argument and the result that feed only an unread output.
buffer Log { float last; };

#pragma MSP stage(vertex)
in vec4 position;
float record(float kept, float dropped) {
    last = kept;
    return sin(dropped);
}
void main() {
    out float unread = record(position.x, cos(position.y));
    gl_Position = position;
}

#pragma MSP stage(fragment)
void main() { out vec4 color = vec4(1.0); }
