#version 450
// Propagates satellites around an oblate Earth in double precision, with the Runge-Kutta method of
// order four and a step that shrinks near the perigee.
layout(local_size_x = 32) in;

struct State { dvec3 position; dvec3 velocity; };

layout(binding = 0) buffer Satellites { State states[]; };
layout(push_constant) uniform Span { double duration; uint count; };

const double MU = 398600.4418lf, RADIUS = 6378.137lf, J2 = 1.08262668e-3lf;

dvec3 gravity(dvec3 p) {
    double r2 = dot(p, p), r = sqrt(r2);
    double flattening = 1.5lf * J2 * RADIUS * RADIUS / r2, polar = 5.0lf * p.z * p.z / r2;
    return -MU / (r2 * r) * p * (1.0lf + flattening * (dvec3(1.0lf, 1.0lf, 3.0lf) - polar));
}

State slope(State s, State k, double h) {
    return State(s.velocity + h * k.velocity, gravity(s.position + h * k.position));
}

void main() {
    uint id = gl_GlobalInvocationID.x;
    if (id >= count) return;

    State s = states[id];
    double left = duration;
    while (left > 0.0lf) {
        double h = min(left, 0.04lf * length(s.position) / length(s.velocity));
        State k1 = State(s.velocity, gravity(s.position));
        State k2 = slope(s, k1, 0.5lf * h);
        State k3 = slope(s, k2, 0.5lf * h);
        State k4 = slope(s, k3, h);
        s.position += h / 6.0lf * (k1.position + 2.0lf * (k2.position + k3.position) + k4.position);
        s.velocity += h / 6.0lf * (k1.velocity + 2.0lf * (k2.velocity + k3.velocity) + k4.velocity);
        left -= h;
    }
    states[id] = s;
}
