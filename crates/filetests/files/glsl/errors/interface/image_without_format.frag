// test error
// An image without a format names the extension that allows it.
#version 450
layout(binding = 0) uniform image2D i;
                                    ^ error: image_load_formatted
void main() {}
