"""Writes files of hooks with the size and shape of the public upscalers and denoisers.

Their weights are random, so they show what the work costs and not what it achieves.
"""

# Its long lines are GLSL.
# ruff: noqa: E501

import random
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass

WINDOW = [(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)]
LARGER = "//!WHEN OUTPUT.w {0}.w / 1.2 > OUTPUT.h {0}.h / 1.2 > *\n"


@dataclass(frozen=True)
class Shader:
    text: str
    scale: int = 1
    # The multiply-adds for each source pixel, if it is a network.
    products: int = 0


def numbers(rng: random.Random, count: int, spread: float) -> str:
    return ", ".join(f"{rng.gauss(0, spread):.9f}" for _ in range(count))


def header(stage: str, binds: Iterable[str], *directives: str) -> str:
    lines = [f"HOOK {stage}", *(f"BIND {name}" for name in binds), *directives]
    return "".join(f"//!{line}\n" for line in lines) + LARGER.format(stage)


def doubled(stage: str) -> list[str]:
    return [f"WIDTH {stage}.w 2 *", f"HEIGHT {stage}.h 2 *"]


def spread_out(stage: str, last: str) -> str:
    """The pass that turns four channels into 2x2 pixels, and adds them to the source."""
    return f"""{header(stage, [stage, last], *doubled(stage))}vec4 hook() {{
    vec2 part = fract({last}_pos * {last}_size);
    ivec2 which = ivec2(part * vec2(2.0));
    float change = {last}_tex((vec2(0.5) - part) * {last}_pt + {last}_pos)[which.y * 2 + which.x];
    return vec4(vec3(0.1 * change), 0.0) + {stage}_tex({stage}_pos);
}}
"""


def rectified_network(rng: random.Random, layers: int, width: int) -> Shader:
    """Passes of mat4 products on RGB, which read the positive and the negative part of each feature."""
    text, before, products = "", ["MAIN"], 0
    for layer in range(layers):
        names = [f"L{layer}_{n}" for n in range(width if layer < layers - 1 else 1)]
        signs = [""] if layer == 0 else ["", "-"]
        taps = [(source, sign) for source in before for sign in signs]
        for name in names:
            text += header("MAIN", before, f"SAVE {name}", "COMPONENTS 4")
            for n, (source, sign) in enumerate(taps):
                text += f"#define go_{n}(x, y) (max({sign}({source}_texOff(vec2(x, y))), 0.0))\n"
            text += f"vec4 hook() {{\n    vec4 result = vec4({numbers(rng, 4, 0.02)});\n"
            for n in range(len(taps)):
                for x, y in WINDOW:
                    weights = numbers(rng, 16, (36 * len(before)) ** -0.5)
                    text += f"    result += mat4({weights}) * go_{n}({x}.0, {y}.0);\n"
            text += "    return result;\n}\n"
            products += 16 * len(WINDOW) * len(taps)
        before = names
    return Shader(text + spread_out("MAIN", before[0]), 2, products)


def luma_network(rng: random.Random, layers: int) -> Shader:
    """Eight features of luma, with a leaky rectifier after each layer."""
    text, before, products = "", ["LUMA"], 0
    for layer in range(layers):
        names = [f"F{layer % 2}_{n}" for n in range(2 if layer < layers - 1 else 1)]
        for name in names:
            text += header("LUMA", before, f"SAVE {name}", "COMPONENTS 4")
            text += f"vec4 hook() {{\nvec4 res = vec4({numbers(rng, 4, 0.02)});\n"
            for source in before:
                for x, y in WINDOW:
                    tap = f"{source}_texOff(vec2({x}, {y}))"
                    if layer == 0:
                        text += f"res += vec4({numbers(rng, 4, 0.4)}) * float({tap});\n"
                    else:
                        text += f"res += mat4({numbers(rng, 16, 0.15)}) * {tap};\n"
                    products += 4 if layer == 0 else 16
            text += (
                f"return max(res, vec4(0.0)) + vec4({numbers(rng, 4, 0.1)}) * min(res, 0.0);\n}}\n"
            )
        before = names
    return Shader(text + spread_out("LUMA", before[0]), 2, products)


def tiled_network(rng: random.Random, layers: int) -> Shader:
    """Compute passes of 12x16 invocations on halves. A texture holds 16 features as 2x2 texels."""
    text, before, products = "", "LUMA", 0
    for layer in range(layers):
        inputs, outputs = 4 if layer else 1, 4 if layer < layers - 1 else 1
        side, kind = (2 if outputs == 4 else 1), ("V4" if layer else "F")
        size = doubled("LUMA") if side == 2 else []
        block = f"COMPUTE {12 * side} {16 * side} 12 16"
        text += header("LUMA", [before], f"SAVE C{layer}", *size, block)
        fetch = f"{before}_mul * texelFetch({before}_raw, (base + ivec2(x, y) - 1)"
        places = [f"{fetch} * 2 + ivec2({n % 2}, {n // 2}), 0)" for n in range(4)]
        loads = [f"inp[{n}][y][x] = {kind}({it});" for n, it in enumerate(places)]
        text += f"""#extension GL_EXT_shader_explicit_arithmetic_types_float16 : enable
#ifdef GL_EXT_shader_explicit_arithmetic_types_float16
#define V4 f16vec4
#define M4 f16mat4
#define F float16_t
#endif
const ivec2 isize = ivec2(gl_WorkGroupSize) + 2;
shared {kind} inp[{inputs}][isize.y][isize.x];
void hook() {{
    const uvec2 own = gl_LocalInvocationID.xy;
    ivec2 base = ivec2(gl_WorkGroupID) * ivec2(gl_WorkGroupSize);
    for (uint y = own.y; y < isize.y; y += gl_WorkGroupSize.y) {{
        for (uint x = own.x; x < isize.x; x += gl_WorkGroupSize.x) {{
            {" ".join(loads) if layer else f"inp[0][y][x] = F({fetch}, 0).x);"}
        }}
    }}
    barrier();
"""
        text += "".join(f"    V4 r{n} = V4({numbers(rng, 4, 0.02)});\n" for n in range(outputs))
        for n in range(inputs):
            for k, (x, y) in enumerate(WINDOW):
                text += f"    const {kind} i{n}_{k} = inp[{n}][own.y + {y + 1}][own.x + {x + 1}];\n"
            for out in range(outputs):
                for k in range(len(WINDOW)):
                    count, spread = (16, 0.1) if layer else (4, 0.4)
                    weights = f"{'M4' if layer else 'V4'}({numbers(rng, count, spread)})"
                    text += f"    r{out} += {weights} * i{n}_{k};\n"
                    products += count
        for n in range(outputs):
            at = f"ivec2(gl_GlobalInvocationID) * {side} + ivec2({n % 2}, {n // 2})"
            text += f"    imageStore(out_image, {at}, max(r{n}, V4(0.0)));\n"
        text, before = text + "}\n", f"C{layer}"
    return Shader(text + spread_out("LUMA", before), 2, products)


def table_upscaler(rng: random.Random) -> Shader:
    """A compute pass that sorts each 5x5 window by its gradients, and takes its weights from a texture."""
    rows = 288
    weights = [(n // 4 == 12) / 2 + rng.gauss(0, 0.0005) for _ in range(rows) for n in range(52)]
    table = struct.pack(f"<{len(weights)}f", *weights).hex()
    taps = "".join(f"    float s{n} = tile[own + {n // 5 * 12 + n % 5}];\n" for n in range(25))
    slopes = "".join(
        f"    g = vec2(s{n + 5} - s{n - 5}, s{n + 1} - s{n - 1}) / 2.0; sums += g.xxy * g.xyy * 0.11;\n"
        for n in (6, 7, 8, 11, 12, 13, 16, 17, 18)
    )
    sums = "".join(
        f"    w = texture(WEIGHTS, vec2({(n + 0.5) / 13}, row)); res += s{n} * w + s{24 - n} * w.wzyx;\n"
        for n in range(13)
    )
    start = header("LUMA", ["HOOKED", "WEIGHTS"], *doubled("HOOKED"), "COMPUTE 64 16 32 8")
    text = f"""{start}shared float tile[432];
void hook() {{
    ivec2 base = ivec2(gl_WorkGroupID) * ivec2(gl_WorkGroupSize);
    int own = int(gl_LocalInvocationID.x) * 12 + int(gl_LocalInvocationID.y);
    for (int id = int(gl_LocalInvocationIndex); id < 432; id += 256) {{
        uint x = uint(id) / 12u, y = uint(id) % 12u;
        tile[id] = HOOKED_tex(HOOKED_pt * vec2(float(base.x + x) - 1.5, float(base.y + y) - 1.5)).x;
    }}
    barrier();
{taps}    vec3 sums = vec3(0.0);
    vec2 g;
{slopes}    float trace = sums.x + sums.z, gap = sqrt(max(trace * trace / 4.0 - sums.x * sums.z + sums.y * sums.y, 0.0));
    float most = sqrt(trace / 2.0 + gap), least = sqrt(max(trace / 2.0 - gap, 0.0));
    float angle = floor(mod(atan(trace / 2.0 + gap - sums.x, sums.y + 1e-7) + 3.1416, 3.1416) * 7.639);
    float strength = step(0.004, most) + step(0.016, most) + step(0.05, most);
    float order = (most - least) / (most + least + 1e-7);
    float row = ((angle * 4.0 + strength) * 3.0 + step(0.25, order) + step(0.5, order) + 0.5) / {rows}.0;
    vec4 res = vec4(0.0), w;
{sums}    for (int i = 0; i < 4; i++)
        imageStore(out_image, ivec2(gl_GlobalInvocationID) * 2 + ivec2(i / 2, i % 2), vec4(res[i], 0, 0, 0));
}}

//!TEXTURE WEIGHTS
//!SIZE 13 {rows}
//!FORMAT rgba16f
//!FILTER NEAREST
{table}
"""
    return Shader(text, 2)


def predictor(rng: random.Random, neurons: int) -> Shader:
    """Doubles each axis with a layer of neurons on 8x4 gathered samples, whose weights are given as bits."""

    def bits(count: int) -> str:
        floats = struct.pack(f"<{count}f", *(rng.gauss(0, 0.1) for _ in range(count)))
        return ", ".join(map(str, struct.unpack(f"<{count}i", floats)))

    text = ""
    for axis, other, side, offset in (
        ("y", "x", "HEIGHT", "0 -0.5"),
        ("x", "y", "WIDTH", "-0.5 0"),
    ):
        text += header("LUMA", ["HOOKED"], "SAVE NEW")
        text += """#define W(i, a, b, c, d) dot(s[i], intBitsToFloat(ivec4(a, b, c, d)))
#define NEURON(a, b) first = exp(first * scale + intBitsToFloat(a)); \\
    second = second * scale + intBitsToFloat(b); total += first; sum += first * second / (1.0 + abs(second));
float predict(vec4 s[8]) {
    float mean = 0.0, squares = 0.0, first, second, sum = 0.0, total = 0.0;
    for (int i = 0; i < 8; i++) { mean += dot(s[i], vec4(1.0 / 32.0)); squares += dot(s[i], s[i]); }
    float spread = sqrt(max(squares / 32.0 - mean * mean, 0.0) + 0.01), scale = 1.0 / spread;
"""
        for _ in range(neurons):
            for name in ("first", "second"):
                text += f"    {name} = {' + '.join(f'W({i}, {bits(4)})' for i in range(8))};\n"
            text += f"    NEURON({bits(2)})\n"
        text += "    return clamp(mean + sum / total * spread, 0.0, 1.0);\n}\nvec4 hook() {\n    vec4 s[8];\n"
        for i in range(8):
            place = f"vec2({i // 2 * 2 - 2.5}, {i % 2 * 2 - 0.5}).{other}{axis}"
            text += f"    s[{i}] = HOOKED_mul * textureGather(HOOKED_raw, HOOKED_pos + {place} * HOOKED_pt, 0);\n"
        text += "    return vec4(predict(s), 0.0, 0.0, 0.0);\n}\n"
        size = f"{side} 2 HOOKED.{side[0].lower()} *"
        text += header("LUMA", ["HOOKED", "NEW"], size, f"OFFSET {offset}")
        text += f"""vec4 hook() {{
    vec2 toward = vec2(0.0);
    toward.{axis} = 0.25;
    if (fract(HOOKED_pos.{axis} * HOOKED_size.{axis}) < 0.5) return HOOKED_texOff(toward);
    return NEW_texOff(-toward);
}}
"""
    # Each axis is doubled whatever the size of the other.
    return Shader(text.replace(LARGER.format("LUMA"), ""), 2)


GUIDED_CHROMA = """//!HOOK CHROMA
//!BIND LUMA
//!SAVE SMALL
//!WIDTH CHROMA.w
//!HEIGHT CHROMA.h
vec4 hook() {
    vec2 ratio = LUMA_size * vec2(1.0) / (input_size / 2.0), sum = vec2(0.0);
    float low = ceil(LUMA_pos.x * LUMA_size.x - ratio.x - 0.5), total = 0.0;
    for (float k = low; k <= floor(LUMA_pos.x * LUMA_size.x + ratio.x - 0.5); k++) {
        float x = LUMA_pt.x * (k + 0.5), weight = 0.54 + 0.46 * cos((x - LUMA_pos.x) * LUMA_size.x);
        float luma = textureLod(LUMA_raw, vec2(x, LUMA_pos.y), 0.0).x * LUMA_mul;
        sum += weight * vec2(luma, luma * luma);
        total += weight;
    }
    sum /= total;
    return vec4(sum.x, abs(sum.y - sum.x * sum.x), 0.0, 0.0);
}

//!HOOK CHROMA
//!BIND HOOKED
//!BIND LUMA
//!BIND SMALL
//!WIDTH LUMA.w
//!HEIGHT LUMA.h
//!OFFSET ALIGN
#define N 8
#define M(i, j) matrix[min(i, j) * N + max(i, j) - (min(i, j) * (min(i, j) + 1)) / 2]
#define KIN(a, b, d) (inversesqrt(1.0 + 40.0 * (a - b) * (a - b)) * exp(-0.5 * dot(d, d)))
#define EACH(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7)
vec4 hook() {
    vec2 at = HOOKED_pos * HOOKED_size - 0.5, part = at - round(at), places[N];
    at -= part;
    vec4 taps[N];
    float matrix[N * (N + 1) / 2], b[N], luma = LUMA_texOff(0).x;
    #define FETCH(i) places[i] = vec2((i + i / 4) % 3 - 1, (i + i / 4) / 3 - 1); \\
        taps[i] = vec4(SMALL_tex(SMALL_pt * (at + places[i] + 0.5)).xy, HOOKED_tex(HOOKED_pt * (at + places[i] + 0.5)).xy);
    EACH(FETCH)
    for (int i = 0; i < N; i++) {
        b[i] = KIN(taps[i].x, luma, (places[i] - part));
        for (int j = i; j < N; j++) M(i, j) = KIN(taps[i].x, taps[j].x, (places[i] - places[j]));
        M(i, i) += 0.5 + taps[i].y;
    }
    for (int i = 0; i < N; i++) {
        for (int j = i + 1; j < N; j++) {
            b[j] -= b[i] * M(j, i) / M(i, i);
            for (int k = j; k < N; k++) M(j, k) -= M(i, k) * M(j, i) / M(i, i);
        }
    }
    vec2 centre = HOOKED_tex(HOOKED_pt * (at + 0.5)).xy, result = centre;
    for (int i = N - 1; i >= 0; i--) {
        for (int j = i + 1; j < N; j++) b[i] -= M(i, j) * b[j];
        b[i] /= M(i, i);
        result += b[i] * (taps[i].zw - centre);
    }
    return vec4(result, 0.0, 0.0);
}
"""

EDGE_SCALER = """//!HOOK LUMA
//!BIND HOOKED
//!WIDTH OUTPUT.w
//!HEIGHT OUTPUT.h
float roughInverse(float a) { return uintBitsToFloat(0x7ef07ebbu - floatBitsToUint(a)); }
void tap(inout vec2 sum, vec2 at, vec2 way, float stretch, float value) {
    vec2 turned = vec2(dot(at, way), dot(at, vec2(-way.y, way.x))) * vec2(1.0, stretch);
    float d = min(dot(turned, turned), 3.0), base = 0.4 * d - 1.0, window = d / 3.0 - 1.0;
    sum += vec2(value, 1.0) * (1.5625 * base * base - 0.5625) * window * window;
}
vec4 hook() {
    vec2 at = HOOKED_pos * HOOKED_size - 0.5, corner = floor(at), part = at - corner;
    #define QUAD(x, y) HOOKED_gather((corner + vec2(x, y)) * HOOKED_pt, 0)
    vec4 a = QUAD(0, 0), b = QUAD(2, 0), c = QUAD(0, 2), d = QUAD(2, 2);
    vec2 way = vec2(b.y + d.z - a.x - c.w, c.y + d.x - a.z - b.w) + vec2(1e-3, 0.0);
    float stretch = 1.0 - 0.4 * clamp(dot(way, way) * roughInverse(dot(way, way) + 0.1), 0.0, 1.0);
    way = normalize(way);
    vec2 sum = vec2(0.0);
    #define TAPS(q, i, j) tap(sum, vec2(i - 1, j) - part, way, stretch, q.x); tap(sum, vec2(i, j) - part, way, stretch, q.y); \\
        tap(sum, vec2(i, j - 1) - part, way, stretch, q.z); tap(sum, vec2(i - 1, j - 1) - part, way, stretch, q.w);
    TAPS(a, 0, 0) TAPS(b, 2, 0) TAPS(c, 0, 2) TAPS(d, 2, 2)
    return vec4(clamp(sum.x / sum.y, min(min(a.y, b.x), min(c.z, d.w)), max(max(a.y, b.x), max(c.z, d.w))), 0, 0, 1);
}

//!HOOK LUMA
//!BIND HOOKED
vec4 hook() {
    #define AT(i, j) HOOKED_texOff(vec2(i, j)).x
    vec4 ring = vec4(AT(0, -1), AT(-1, 0), AT(1, 0), AT(0, 1));
    float least = min(min(ring.x, ring.y), min(ring.z, ring.w)), most = max(max(ring.x, ring.y), max(ring.z, ring.w));
    float lobe = clamp(max(-least / (4.0 * most + 0.01), (1.0 - most) / (4.0 * least - 4.01)), -0.12, 0.0);
    return vec4((lobe * dot(ring, vec4(1.0)) + AT(0, 0)) / (4.0 * lobe + 1.0), 0.0, 0.0, 1.0);
}
"""

PATCH_MEANS = """//!HOOK LUMA
//!HOOK CHROMA
//!BIND HOOKED
#ifdef LUMA_raw
#define R 7
#define VALUE float
#define PICK(v) (v).x
#else
#define R 5
#define VALUE vec2
#define PICK(v) (v).xy
#endif
#define FOR_SQUARE(v, side) for (v.x = -(side / 2); v.x <= side / 2; v.x++) for (v.y = -(side / 2); v.y <= side / 2; v.y++)
#define FOR_DIAMOND(v, side) for (v.x = -(side / 2); v.x <= side / 2; v.x++) \\
    for (v.y = abs(v.x) - side / 2; v.y <= side / 2 - abs(v.x); v.y++)
#define LOAD(at) PICK(HOOKED_texOff(at))
VALUE difference(vec3 r) {
    vec3 p = vec3(0.0);
    VALUE sum = VALUE(0.0);
    FOR_SQUARE(p, 3) {
        VALUE gap = LOAD(p.xy) - LOAD(p.xy + r.xy);
        sum += gap * gap * exp(-0.2 * dot(p, p));
    }
    return sum;
}
vec4 hook() {
    vec3 r = vec3(0.0);
    VALUE sum = VALUE(0.0), total = VALUE(0.0);
    FOR_DIAMOND(r, R) {
        VALUE weight = exp(-200.0 * difference(r) - 0.1 * dot(r, r));
        sum += weight * LOAD(r.xy);
        total += weight;
    }
    return vec4(vec2(sum / total), 0.0, 1.0);
}
"""

SHADERS: dict[str, Callable[[random.Random], Shader]] = {
    "deep_network": lambda rng: rectified_network(rng, 31, 2),
    "small_network": lambda rng: rectified_network(rng, 7, 1),
    "luma_network": lambda rng: luma_network(rng, 6),
    "tiled_network": lambda rng: tiled_network(rng, 7),
    "table_upscaler": table_upscaler,
    "predictor": lambda rng: predictor(rng, 16),
    "guided_chroma": lambda _: Shader(GUIDED_CHROMA),
    "edge_scaler": lambda _: Shader(EDGE_SCALER, 2),
    "patch_means": lambda _: Shader(PATCH_MEANS),
}


def shader(name: str) -> Shader:
    return SHADERS[name](random.Random(name))
