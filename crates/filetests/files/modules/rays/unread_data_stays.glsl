// test write spirv stage=rchit
// check: OpVariable ... IncomingRayPayloadKHR
// check: OpVariable ... HitAttributeKHR
// check: OpVariable ... CallableDataKHR
// count 1: OpStore
// test write spirv stage=rint --freeze
// test write spirv stage=rint --freeze -O
// count 1: OpStore
// test write spirv stage=rcall
// check: OpVariable ... IncomingCallableDataKHR
// count 1: OpStore
// Ray data and the stores to it stay, though no stage of the module reads them.
#extension GL_EXT_ray_tracing : require

#pragma MSP stage(intersection)
hitAttributeEXT vec2 uv;
void main() { uv = vec2(0.25); reportIntersectionEXT(1.0, 0u); }

#pragma MSP stage(closest_hit)
rayPayloadInEXT float result;
hitAttributeEXT vec2 uv;
layout(location = 0) callableDataEXT float unused;
void main() { result = 1.0; }

#pragma MSP stage(callable)
callableDataInEXT float factor;
void main() { factor = 2.0; }
