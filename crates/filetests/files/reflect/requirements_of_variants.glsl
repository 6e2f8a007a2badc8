// test reflect specialize=is_exact=true
// check: "capabilities": [ "Shader" ]
// then: "capabilities": [ "Float64", "Shader" ]
// test reflect specialize=is_exact=false
// not: Float64
// Each stage of a variant requires only what is left of its code.
layout(constant_id = 0) const bool is_exact = false;

#pragma MSP stage(vertex)
void main() { gl_Position = vec4(1.0); }

#pragma MSP stage(fragment)
void main() {
    out float pixel = 0.0;
    if (is_exact) pixel = float(sqrt(double(gl_FragCoord.x)));
}
