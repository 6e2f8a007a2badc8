// test link --freeze
// output: vert: <a 0, >_vs_out_a 0
// output: frag: <_vs_out_a 0, >x 0
// test link specialize=on=false
// output: vert:
// output: frag: >x 0
// test write spirv stage=frag specialize=on=false
// not: OpBranchConditional
// not: OpSwitch
// not: OpSelect
// not: OpLoopMerge
// A constant that decides a while loop takes the branch away, and with it the input that only the
// branch reads.
layout(constant_id = 0) const bool on = true;

#pragma MSP stage(vertex)
in float a;
void main() { passthrough; }

#pragma MSP stage(fragment)
void main() {
    out float x = 0.0;
    while (on) x += a;
}
