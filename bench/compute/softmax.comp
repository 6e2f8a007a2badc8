#version 450
// The softmax of each row of attention scores, under a causal mask. A workgroup takes a row, and
// reduces it within and then across its subgroups.
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Scores { float scores[]; };
layout(binding = 1) writeonly buffer Weights { float weights[]; };
layout(push_constant) uniform Params { uint columns; uint past; float scale; } params;

shared float partial[gl_WorkGroupSize.x];

float workgroupMax(float value) {
    value = subgroupMax(value);
    if (subgroupElect()) partial[gl_SubgroupID] = value;
    barrier();
    for (uint i = 0; i < gl_NumSubgroups; i++) value = max(value, partial[i]);
    barrier();
    return value;
}

float workgroupSum(float value) {
    value = subgroupAdd(value);
    if (subgroupElect()) partial[gl_SubgroupID] = value;
    barrier();
    float sum = 0.0;
    for (uint i = 0; i < gl_NumSubgroups; i++) sum += partial[i];
    return sum;
}

void main() {
    uint row = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    uint base = row * params.columns, me = gl_LocalInvocationID.x;
    uint visible = min(params.past + gl_WorkGroupID.x + 1, params.columns);

    float greatest = -3.0e38;
    for (uint c = me; c < visible; c += gl_WorkGroupSize.x) {
        greatest = max(greatest, scores[base + c] * params.scale);
    }
    greatest = workgroupMax(greatest);

    float sum = 0.0;
    for (uint c = me; c < visible; c += gl_WorkGroupSize.x) {
        sum += exp(scores[base + c] * params.scale - greatest);
    }
    float inverse = 1.0 / workgroupSum(sum);

    for (uint c = me; c < params.columns; c += gl_WorkGroupSize.x) {
        weights[base + c] = c < visible ? exp(scores[base + c] * params.scale - greatest) * inverse : 0.0;
    }
}
