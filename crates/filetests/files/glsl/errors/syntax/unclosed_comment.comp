// test error
// A comment that never ends is reported where it starts.
#version 450
/* open
^ error: never ends
void main() {}
