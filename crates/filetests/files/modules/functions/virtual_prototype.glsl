// test error
// check: no module gives it a body
// then: declared here
// test link specialize=calls=false
// output: vert: >a 0
// A virtual prototype needs a body only if a call to it is reached.
layout(constant_id = 0) const bool calls = true;
virtual float f();

#pragma MSP stage(vertex)
void main() { if (calls) out float a = f(); }
// ==== test error
test.glsl:5:40: error: `f` is `virtual`, and no module gives it a body
    5 | void main() { if (calls) out float a = f(); }
      |                                        ^
test.glsl:2:15: note: it was declared here
    2 | virtual float f();
      |               ^
