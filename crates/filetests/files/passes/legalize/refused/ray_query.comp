// test pass legalize -g
// refused: a ray query
// Ray queries are refused.
#version 460
#extension GL_EXT_ray_query : require
void main() {
    rayQueryEXT query;
    rayQueryTerminateEXT(query);
}
