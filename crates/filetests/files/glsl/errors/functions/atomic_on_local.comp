// test error
// An atomic operation needs memory that is shared.
#version 450
void main() {
    uint n;
    atomicAdd(n, 1u);
              ^ error: buffer or a shared
}
