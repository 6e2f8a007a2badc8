// test error vulkan=1.0
// check: layout(triangles) in;
// A geometry shader without its primitive is told what to add.
#version 450
void main() {}
// ==== test error vulkan=1.0
test.geom:2:6: error: a geometry shader needs a line such as `layout(triangles) in;`
    2 | void main() {}
      |      ^^^^
