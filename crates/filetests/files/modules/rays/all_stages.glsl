// test link
// output: frag: >pixel 0
// output: rgen: <shade 0, world 0.0, picture 0.2
// output: rint:
// output: rahit: Cutoff 0.1
// output: rchit: <shade 0, <factor 1, world 0.0, Cutoff 0.1
// output: rmiss: <shade 0
// output: rcall: <factor 1
// test translate
// The ray stages share their bindings and shared code, and come after the others.
#extension GL_EXT_ray_tracing : require
uniform accelerationStructureEXT world;
uniform Cutoff { float cutoff; };
layout(location = 0) rayPayloadEXT float shade;
float trace(vec3 to) {
    traceRayEXT(world, 0u, 255u, 0u, 0u, 0u, vec3(0.0), 0.0, to, 9.0, 0);
    return shade;
}

#pragma MSP stage(callable)
layout(location = 1) callableDataInEXT float factor;
void main() { factor = 2.0; }

#pragma MSP stage(miss)
rayPayloadInEXT float result;
void main() { result = 0.0; }

#pragma MSP stage(closest_hit)
rayPayloadInEXT float result;
hitAttributeEXT vec3 normal;
layout(location = 1) callableDataEXT float factor;
void main() { executeCallableEXT(0u, 1); result = trace(normal) * factor * cutoff; }

#pragma MSP stage(any_hit)
void main() { if (gl_HitTEXT < cutoff) ignoreIntersectionEXT; }

#pragma MSP stage(intersection)
hitAttributeEXT vec3 normal;
void main() { normal = vec3(1.0); reportIntersectionEXT(1.0, 0u); }

#pragma MSP stage(ray_generation)
layout(r32f) uniform image2D picture;
void main() { imageStore(picture, ivec2(gl_LaunchIDEXT.xy), vec4(trace(vec3(1.0)))); }

#pragma MSP stage(fragment)
void main() { out float pixel = 1.0; }
