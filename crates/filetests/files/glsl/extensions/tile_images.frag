// test translate
// test translate --glslc
// check: OpColorAttachmentReadEXT
// check: OpDepthAttachmentReadEXT
// check: OpStencilAttachmentReadEXT
// check: NonCoherentColorAttachmentReadEXT
// A fragment reads what is already in its pixel.
#version 460
#extension GL_EXT_shader_tile_image : require
layout(non_coherent_color_attachment_readEXT) in;
layout(location = 0) tileImageEXT highp attachmentEXT below;
layout(location = 0) out vec4 colour;
void main() { colour = colorAttachmentReadEXT(below) * depthAttachmentReadEXT() + float(stencilAttachmentReadEXT(1)); }
