// A material. Without stripes, its texture goes.
import surface;

layout(constant_id = auto) const int stripes = 2;
const float fog_density = 0.0625;
uniform sampler2D paint;

#pragma MSP stage(fragment)
override vec3 albedo() {
    if (stripes > 0)
        return texture(paint, vec2(surface.point.x * 0.03125 * float(stripes), 0.0625)).rgb;
    return vec3(0.875, 0.5, 0.25);
}
