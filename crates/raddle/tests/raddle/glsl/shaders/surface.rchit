#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_ray_query : require
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(location = 0) rayPayloadInEXT vec4 radiance;
hitAttributeEXT vec2 weights;

bool is_blocked(rayQueryEXT query) {
    while (rayQueryProceedEXT(query)) rayQueryConfirmIntersectionEXT(query);
    return rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT;
}

void main() {
    vec3 point = gl_ObjectToWorldEXT * vec4(gl_ObjectRayOriginEXT + gl_HitTEXT * gl_ObjectRayDirectionEXT, 1.0);
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, gl_RayFlagsTerminateOnFirstHitEXT, 0xFF, point, 0.01, gl_WorldToObject3x4EXT[1].xyz, gl_RayTmaxEXT);
    radiance = is_blocked(query) ? vec4(0.0) : vec4(weights, gl_InstanceCustomIndexEXT, gl_PrimitiveID);
}
