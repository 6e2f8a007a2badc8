layout(set = 2, binding = 0) readonly buffer Skeleton { mat4 joint_matrices[]; };

mat4 skin(uvec4 joints, vec4 weights) {
    joints += object.first_joint;
    return joint_matrices[joints.x] * weights.x + joint_matrices[joints.y] * weights.y
        + joint_matrices[joints.z] * weights.z + joint_matrices[joints.w] * weights.w;
}
