// test link --link
// output: rgen: <color 0, world 0.0, Sky 0.1
// output: rmiss: <color 0, Sky 0.1
// test write spirv --link stage=rmiss
// count 1: OpStore
// Ray stages are linked by their resources, and a payload that is only written stays.
#version 460
#extension GL_EXT_ray_tracing : require
uniform Sky { vec3 sky; };
layout(location = 0) rayPayloadInEXT vec3 color;
void main() { color = sky; }
// ==== file a.rgen
#version 460
#extension GL_EXT_ray_tracing : require
uniform accelerationStructureEXT world;
uniform Sky { vec3 sky; };
layout(location = 0) rayPayloadEXT vec3 color;
void main() { traceRayEXT(world, 0u, 255u, 0u, 0u, 0u, vec3(0.0), 0.0, sky, 9.0, 0); }
