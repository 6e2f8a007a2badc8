// What several modules share. Some of it exists in only some stages.
struct Light { vec3 direction; vec3 color; };

uniform Frame { mat4 clip_from_world; vec3 eye; float time; Light sun; } frame;
layout(input_attachment_index = 0) uniform subpassInput behind;
shared float partial[64];

vec3 to_sun = normalize(-frame.sun.direction);

float coverage(float distance) { return clamp(distance / fwidth(distance), 0.0, 1.0); }
vec2 coverage(vec2 distance) { return clamp(distance, 0.0, 1.0); }
void clip(float alpha) { if (alpha < 0.5) discard; }
