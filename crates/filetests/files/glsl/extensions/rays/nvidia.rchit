// test translate
// test translate --glslc
// check: OpCapability RayTracingNV
// not: OpCapability RayTracingKHR
// check: OpTraceNV ... %int_2$
// check: OpExecuteCallableNV ... %int_6$
// check: Location 2$
// check: Location 6$
// The older instructions name a payload by its location, so that stays even if no code uses the variable.
#version 460
#extension GL_NV_ray_tracing : require
layout(binding = 0) uniform accelerationStructureNV scene;
layout(location = 0) rayPayloadInNV vec4 colour;
layout(location = 2) rayPayloadNV float unread;
layout(location = 6) callableDataNV vec4 shaded;
hitAttributeNV vec2 barycentrics;
layout(shaderRecordNV) buffer Record { uint material; };
void main() {
    traceNV(scene, gl_RayFlagsOpaqueNV, 255, 0, 1, 0, gl_WorldRayOriginNV, 0.01, gl_ObjectToWorldNV[0], gl_HitTNV, 2);
    executeCallableNV(material, 6);
    colour = shaded * barycentrics.x;
}
