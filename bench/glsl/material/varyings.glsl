layout(location = 0) SIDE vec3 point;
layout(location = 1) SIDE vec3 facing;
layout(location = 2) SIDE vec2 coordinates;
#if NORMAL_MAP || PARALLAX
layout(location = 3) SIDE vec4 along;
#endif
#if VERTEX_COLORS
layout(location = 4) SIDE vec4 tint;
#endif
