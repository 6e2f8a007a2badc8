// test reflect vulkan=1.0
// check: "extensions": [ "SPV_KHR_multiview" ]
// test reflect vulkan=1.1
// check: "MultiView"
// check: "extensions": []
// An extension that the target has made core is not required.
#extension GL_EXT_multiview : require
#pragma MSP stage(vertex)
void main() { gl_Position = vec4(gl_ViewIndex); }
