// test translate
// test translate --glslc
// check: OpExecutionModeId ... OpacityMicromapIdKHR
// check: SpecId 4
// The host decides whether ray queries heed micromaps.
#version 460
#extension GL_EXT_ray_query : require
#extension GL_EXT_opacity_micromap_ray_query_mode : require
layout(constant_id = 4) gl_EnableOpacityMicromapEXT;
layout(binding = 0) uniform accelerationStructureEXT scene;
void main() {
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, 0, 255, vec3(0), 0.01, vec3(1), 100.0);
    rayQueryProceedEXT(query);
}
