// test link
// output: vert: >b 0
// The keywords of modules are names wherever something has that name.
struct virtual { int override; };
virtual import;
virtual make() { return import; }
struct override { int x; };
override[2] pair;

#pragma MSP stage(vertex)
in int a;
void main() {
    int passthrough[1];
    passthrough;
    passthrough[0];
    out int b = make().override;
}
