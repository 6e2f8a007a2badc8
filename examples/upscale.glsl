// Doubles luma with a sharp cubic filter, and keeps each new sample near the four old ones around it,
// so that edges do not ring.
//
//     raddle run examples/upscale.glsl in.y4m -o out.y4m --size 3840x2160 --param strength=0.8

//!PARAM strength
//!DESC How much sharper than a linear filter it is
//!TYPE float
//!MINIMUM 0.0
//!MAXIMUM 2.0
1.0

//!HOOK LUMA
//!HOOK RGB
//!BIND HOOKED
//!WIDTH HOOKED.w 2 *
//!HEIGHT HOOKED.h 2 *
//!WHEN OUTPUT.w HOOKED.w > OUTPUT.h HOOKED.h > *
//!DESC Double the size
float weight(float distance) {
    float d = abs(distance), linear = max(1.0 - d, 0.0);
    float cubic = d < 1.0 ? (d - 2.0) * d * d + 1.0 : -(d - 1.0) * (d - 2.0) * (d - 2.0);
    return mix(linear, cubic, strength);
}

vec4 hook() {
    vec2 at = HOOKED_pos * HOOKED_size - 0.5, corner = floor(at);
    vec4 sum = vec4(0.0), least = vec4(1e9), most = vec4(-1e9);
    for (int y = -1; y <= 2; y++) {
        for (int x = -1; x <= 2; x++) {
            vec2 texel = corner + vec2(x, y);
            vec4 value = HOOKED_tex((texel + 0.5) * HOOKED_pt);
            sum += weight(texel.x - at.x) * weight(texel.y - at.y) * value;
            if (x >= 0 && x <= 1 && y >= 0 && y <= 1) {
                least = min(least, value);
                most = max(most, value);
            }
        }
    }
    return clamp(sum, least, most);
}
