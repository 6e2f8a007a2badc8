#version 450
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_ARB_sparse_texture2 : require
layout(early_fragment_tests) in;
layout(binding = 0) uniform texture2D maps[];
layout(binding = 1) uniform sampler linear;
layout(binding = 2) uniform sampler2DArrayShadow cascades;
layout(binding = 3) uniform samplerCube sky;
layout(binding = 4) uniform usampler2DMS ids;
layout(binding = 5, input_attachment_index = 0) uniform subpassInput previous;
layout(binding = 6, r32ui) uniform coherent uimage2D heads;
layout(binding = 7) uniform sampler2DShadow spot;
layout(binding = 8) uniform samplerBuffer palette;
layout(location = 0) centroid in vec3 uv;
layout(location = 1) flat in uint slot;
layout(location = 0, index = 0) out vec4 color;
layout(location = 0, index = 1) out vec4 blend;
const ivec2 TAPS[] = { ivec2(-1, 0), ivec2(1, 0), ivec2(0, -1), ivec2(0, 1) };

float shadow(sampler2DArrayShadow map, float layer) {
    if (layer < 0.0) return 1.0;
    vec4 taps = textureGatherOffsets(map, vec3(uv.xy, layer), uv.z, TAPS);
    return dot(taps, vec4(0.25)) + textureGrad(map, vec4(uv.xy, layer, uv.z), dFdx(uv.xy), dFdyFine(uv.xy));
}

void main() {
    color = texture(sampler2D(maps[nonuniformEXT(slot)], linear), uv.xy * shadow(cascades, uv.z), 0.5);
    if (color.a < 0.1 || !gl_FrontFacing) discard;
    vec4 texel;
    if (sparseTexelsResidentARB(sparseTextureLodARB(sky, uv, textureQueryLod(sky, uv).x, texel))) color += texel;
    color.rgb *= textureProjOffset(spot, vec4(uv, 2.0), TAPS[1]) + interpolateAtSample(uv.zyx, gl_SampleID);
    uint id = texelFetch(ids, textureSize(maps[0], 0) / 2 + TAPS[slot], 1).r;
    blend = subpassLoad(previous) * texelFetch(palette, int(imageAtomicExchange(heads, ivec2(gl_FragCoord.xy), id)));
}
