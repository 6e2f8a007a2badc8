// test reflect --link
// Each stage may declare its own range of the push constants.
#version 450
layout(push_constant) uniform P { layout(offset = 16) vec4 used; };
out vec4 color;
void main() { color = vec4(used); }
// ==== file a.vert
#version 450
layout(push_constant) uniform P { layout(offset = 0) vec4 used; };
void main() { gl_Position = vec4(used); }
// ==== test reflect --link
{
  "entry_points": [
    {
      "name": "main",
      "stage": "vertex",
      "capabilities": [
        "Shader"
      ],
      "extensions": [],
      "inputs": [],
      "outputs": []
    },
    {
      "name": "main",
      "stage": "fragment",
      "capabilities": [
        "Shader"
      ],
      "extensions": [],
      "inputs": [],
      "outputs": [
        {
          "name": "color",
          "type": "vec4",
          "location": 0,
          "locations": 1
        }
      ]
    }
  ],
  "sets": [],
  "push_constant_ranges": [
    {
      "stages": [
        "vertex"
      ],
      "offset": 0,
      "size": 16
    },
    {
      "stages": [
        "fragment"
      ],
      "offset": 16,
      "size": 16
    }
  ],
  "push_constants": [
    {
      "name": "P",
      "stages": [
        "vertex"
      ],
      "block": {
        "name": "P",
        "size": 16,
        "members": [
          {
            "name": "used",
            "type": "vec4",
            "offset": 0,
            "size": 16
          }
        ]
      }
    },
    {
      "name": "P",
      "stages": [
        "fragment"
      ],
      "block": {
        "name": "P",
        "size": 32,
        "members": [
          {
            "name": "used",
            "type": "vec4",
            "offset": 16,
            "size": 16
          }
        ]
      }
    }
  ],
  "specialization_constants": [],
  "references": []
}
