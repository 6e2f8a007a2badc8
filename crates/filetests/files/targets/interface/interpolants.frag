// test target msl
// check: interpolant<float4, interpolation::perspective> tint [[user(locn0)]]
// check: input.tint.interpolate_at_center()
// check: input.tint.interpolate_at_sample(
// check: .interpolate_at_offset(
// check: get_sample_position(gl_SampleID)
// An input that is interpolated anew has only methods in Metal, and a flat one stays as it is.
#version 450
layout(location = 0) in vec4 tint;
layout(location = 1) flat in vec4 plain;
layout(location = 0) out vec4 color;
void main() {
    color = tint + interpolateAtCentroid(plain);
    color.x += interpolateAtSample(tint.y, 1);
    color += interpolateAtOffset(tint, vec2(0.25));
    color.xy += gl_SamplePosition;
}
