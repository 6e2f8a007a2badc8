// test translate
// test translate --glslc
// check: OpCapability RayTracingMotionBlurNV
// check: BuiltIn CurrentRayTimeNV
// check: OpTraceRayMotionNV
// A second ray leaves at the first one's time.
#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_NV_ray_tracing_motion_blur : require
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(location = 1) rayPayloadInEXT vec4 payload;
void main() { traceRayMotionNV(scene, 0, 255, 0, 1, 0, gl_WorldRayOriginEXT, 0.01, vec3(1), 100.0, gl_CurrentRayTimeNV, 1); }
