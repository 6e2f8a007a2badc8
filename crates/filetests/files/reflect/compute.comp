// test reflect
// A workgroup size, push constants and a buffer with a run-time array are reflected.
#version 450
layout(local_size_x = 64) in;
layout(push_constant) uniform Push { uint count; };
layout(binding = 3) buffer Counts { uint total; uint bins[]; };
void main() { atomicAdd(total, bins[count]); }
// ==== test reflect
{
  "entry_points": [
    {
      "name": "main",
      "stage": "compute",
      "capabilities": [
        "Shader"
      ],
      "extensions": [],
      "inputs": [],
      "outputs": [],
      "workgroup_size": [
        64,
        1,
        1
      ]
    }
  ],
  "sets": [
    {
      "set": 0,
      "bindings": [
        {
          "name": "Counts",
          "binding": 3,
          "descriptor_type": "storage_buffer",
          "count": 1,
          "stages": [
            "compute"
          ],
          "resources": [
            {
              "name": "Counts",
              "descriptor_type": "storage_buffer",
              "stages": [
                "compute"
              ],
              "block": {
                "name": "Counts",
                "size": 4,
                "members": [
                  {
                    "name": "total",
                    "type": "uint",
                    "offset": 0,
                    "size": 4
                  },
                  {
                    "name": "bins",
                    "type": "uint",
                    "array": [
                      {
                        "length": null,
                        "stride": 4
                      }
                    ],
                    "offset": 4,
                    "size": 0
                  }
                ]
              }
            }
          ]
        }
      ]
    }
  ],
  "push_constant_ranges": [
    {
      "stages": [
        "compute"
      ],
      "offset": 0,
      "size": 4
    }
  ],
  "push_constants": [
    {
      "name": "Push",
      "stages": [
        "compute"
      ],
      "block": {
        "name": "Push",
        "size": 4,
        "members": [
          {
            "name": "count",
            "type": "uint",
            "offset": 0,
            "size": 4
          }
        ]
      }
    }
  ],
  "specialization_constants": [],
  "references": []
}
