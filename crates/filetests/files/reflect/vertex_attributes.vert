// test reflect
// A matrix is an attribute for each column.
#version 450
layout(location = 0) in mat2x3 model;
layout(location = 2) in vec2 uv;
void main() { gl_Position = vec4(model * uv, 1.0); }
// ==== test reflect
{
  "entry_points": [
    {
      "name": "main",
      "stage": "vertex",
      "capabilities": [
        "Shader"
      ],
      "extensions": [],
      "inputs": [
        {
          "name": "model",
          "type": "mat2x3",
          "location": 0,
          "locations": 2
        },
        {
          "name": "uv",
          "type": "vec2",
          "location": 2,
          "locations": 1
        }
      ],
      "outputs": [],
      "attributes": [
        {
          "name": "model",
          "location": 0,
          "format": "r32g32b32_sfloat",
          "required": true
        },
        {
          "name": "model",
          "location": 1,
          "format": "r32g32b32_sfloat",
          "required": true
        },
        {
          "name": "uv",
          "location": 2,
          "format": "r32g32_sfloat",
          "required": true
        }
      ]
    }
  ],
  "sets": [],
  "push_constant_ranges": [],
  "push_constants": [],
  "specialization_constants": [],
  "references": []
}
