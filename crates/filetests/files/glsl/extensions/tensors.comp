// test translate
// test translate --glslc
// check: OpTypeTensorARM %int %uint_2
// check: OpTensorQuerySizeARM
// check: OpTensorReadARM ... OutOfBoundsValueARM %int_n1
// check: OpTensorWriteARM ... NontemporalARM
// check: NonWritable
// Elements are read one at a time and several at once.
#version 460
#extension GL_ARM_tensors : require
layout(binding = 0) readonly uniform tensorARM<int, 2> source;
layout(binding = 1) uniform tensorARM<int, 1> targets[2];
void main() {
    uint last = tensorSizeARM(source, 0) - 1u;
    int row[4];
    int first;
    tensorReadARM(source, uint[](last, 0), row, gl_TensorOperandsOutOfBoundsValueARM, -1);
    tensorReadARM(targets[0], uint[](0), first);
    row[0] += first;
    tensorWriteARM(targets[1], uint[](gl_GlobalInvocationID.x), row, gl_TensorOperandsNonTemporalARM);
}
