// test error vulkan=1.0
// check: precision mediump float;
// A fragment shader in ES is told to set a default precision.
#version 310 es
float x;
// ==== test error vulkan=1.0
test.frag:2:1: error: this needs a precision, because `float` has no default
    2 | float x;
      | ^^^^^
      = add `precision mediump float;` or `precision highp float;`
