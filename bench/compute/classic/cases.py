"""Inputs and tolerances. Each function is named as its shader is."""

from struct import pack

import numpy as np
from computebench import Check, Dispatch
from numpy.random import Generator
from runbench import Tolerance

Buffers = dict[str, np.ndarray | int]

EXACT = Check("u4")


def near(absolute: float, relative: float = 0) -> Check:
    return Check("f4", Tolerance(absolute, relative))


def floats(rng: Generator, *shape: int) -> np.ndarray:
    return rng.uniform(-1, 1, shape).astype("f4")


def words(rng: Generator, count: int, end: int = 1 << 32) -> np.ndarray:
    return rng.integers(0, end, count, "u4")


def picture(rng: Generator, height: int, width: int) -> np.ndarray:
    y, x = np.mgrid[:height, :width, :1][:2]
    waves = np.sin(x * rng.uniform(0.02, 0.2, 4)) * np.cos(y * rng.uniform(0.02, 0.2, 4))
    return np.asarray(128 + 100 * waves + rng.uniform(-8, 8, waves.shape), "u1")


def saxpy(rng: Generator) -> Dispatch:
    n = 1 << 21
    buffers: Buffers = {"0": floats(rng, n), "1": floats(rng, n)}
    return Dispatch("8192", buffers, {"1": near(1e-6)}, push=pack("fI", 2.5, n - 37))


def reduce(rng: Generator) -> Dispatch:
    return Dispatch("1024", {"0": floats(rng, 2_100_000), "1": 4096}, {"1": near(1e-3)})


def scan(rng: Generator) -> Dispatch:
    return Dispatch("1024", {"0": words(rng, 1 << 19, 1000), "1": 4096}, {"0": EXACT, "1": EXACT})


def matmul(rng: Generator) -> Dispatch:
    rows, columns, depth = 250, 316, 260
    buffers: Buffers = {
        "0": floats(rng, rows, depth),
        "1": floats(rng, depth, columns),
        "2": 4 * rows * columns,
    }
    push, tile = pack("3I", rows, columns, depth), ("--constant", "0=16", "--constant", "1=16")
    return Dispatch("20,16", buffers, {"2": near(2e-4)}, push=push, more=tile)


def histogram(rng: Generator) -> Dispatch:
    data = rng.normal(120, 30, 1 << 22).clip(0, 255).astype("u1")
    return Dispatch("512", {"0": data, "1": 1024}, {"1": EXACT})


def bitonic(rng: Generator) -> Dispatch:
    return Dispatch("512", {"0": words(rng, 1 << 18)}, {"0": EXACT})


def nbody(rng: Generator) -> Dispatch:
    buffers: Buffers = {"0": abs(floats(rng, 4096, 4)), "1": 16 * 4096}
    return Dispatch("32", buffers, {"1": near(0.05, 1e-4)}, more=("--constant", "0=0.01"))


def blur(rng: Generator) -> Dispatch:
    kernel = pack("2i8x" + "f12x" * 5, 1000, 540, *(np.array([70, 56, 28, 8, 1]) / 256))
    buffers: Buffers = {
        "0": floats(rng, 540, 1000),
        "1": 4 * 540_000,
        "2": np.frombuffer(kernel, "u1"),
    }
    return Dispatch("63,34", buffers, {"1": near(1e-6)})


def fft(rng: Generator) -> Dispatch:
    return Dispatch(
        "512", {"0": floats(rng, 512, 512, 2)}, {"0": near(0.05)}
    )  # Vulkan's sin is coarse.


def particles(rng: Generator) -> Dispatch:
    state = abs(floats(rng, 200_003, 12))
    state[:, 7] += 0.5
    world = np.concatenate(
        [np.eye(4).ravel() + floats(rng, 16) / 4, floats(rng, 12), [0, -9.8, 0, 0.02]]
    )
    return Dispatch("3126", {"0": state, "1:0": world.astype("f4")}, {"0": near(1e-5)})


def mandelbrot(rng: Generator) -> Dispatch:
    check = Check("u4", Tolerance(outliers=0.005))  # Fused products move points near the border.
    return Dispatch(
        "96,64", {"0": 4 * 768 * 512}, {"0": check}, push=pack("3fI", -2.2, -1.1, 0.0043, 256)
    )


def bvh(rng: Generator) -> Dispatch:
    spheres = rng.uniform([0, 0, 0, 0.005], [1, 1, 1, 0.02], (4096, 4)).astype("f4")
    nodes = np.zeros(2047, [("low", "3f4"), ("first", "i4"), ("high", "3f4"), ("count", "i4")])
    spans = [(0, len(spheres))]
    for i, (start, end) in enumerate(spans):
        part = spheres[start:end]
        low, high = (part[:, :3] - part[:, 3:]).min(0), (part[:, :3] + part[:, 3:]).max(0)
        if len(part) <= 4:
            nodes[i] = low, start, high, len(part)
        else:
            part[:] = part[part[:, np.argmax(high - low)].argsort()]
            nodes[i] = low, len(spans), high, 0
            spans += [(start, (start + end) // 2), ((start + end) // 2, end)]
    buffers: Buffers = {"0": nodes.view("u1"), "1": spheres, "2": 4 * 256 * 256}
    return Dispatch("32,32", buffers, {"2": Check("i4", Tolerance(outliers=0.0005))})


def sha256(rng: Generator) -> Dispatch:
    return Dispatch("1024", {"0": words(rng, 16 << 16), "1": 32 << 16}, {"1": EXACT})


def quantized(rng: Generator) -> Dispatch:
    blocks = np.zeros(2048 * 64, [("scale", "f2"), ("weights", "32i1")])
    blocks["scale"] = rng.uniform(0.001, 0.01, len(blocks))
    blocks["weights"] = rng.integers(-128, 128, (len(blocks), 32))
    buffers: Buffers = {"0": blocks.view("u1"), "1": floats(rng, 2048).astype("f2"), "2": 4 * 2048}
    return Dispatch("2048", buffers, {"2": near(2e-4)}, push=pack("I", 64))


def compact(rng: Generator) -> Dispatch:
    buffers: Buffers = {"0": words(rng, 1 << 20), "1": 4 << 20, "2": 12}
    checks = {"1": Check("u4", any_order=True), "2": EXACT}
    return Dispatch("8192", buffers, checks, push=pack("I", 1 << 30))


def sobel(rng: Generator) -> Dispatch:
    images = {"0": picture(rng, 540, 960), "1": np.zeros((540, 960, 4), "f2")}
    return Dispatch("60,34", {}, {"1": Check("f2", Tolerance(1e-4, 2**-9))}, images)


def warp(rng: Generator) -> Dispatch:
    images = {"0": picture(rng, 500, 700), "1": np.zeros((542, 960, 4), "u1")}
    check = Check("u1", Tolerance(2, bias=0.6))  # Lavapipe filters 8-bit texels in 8 bits.
    return Dispatch("30,136", {}, {"1": check}, images, more=("--sampler", "0=linear,repeat"))


def spmv(rng: Generator) -> Dispatch:
    n = 1 << 16
    lengths = rng.geometric(1 / 12, n)
    columns = (np.repeat(np.arange(n), lengths) + rng.integers(-2000, 2000, lengths.sum())) % n
    buffers: Buffers = {"0": np.append(0, lengths.cumsum()).astype("u4"), "1": columns.astype("u4")}
    buffers |= {"2": floats(rng, len(columns)), "3": floats(rng, n)}
    return Dispatch("1024", {**buffers, "4": 4 * n}, {"4": near(2e-5)})


def bounds(rng: Generator) -> Dispatch:
    buffers: Buffers = {"0": words(rng, 256, 1000), "1": 1024, "2": 64, "3": 16 * 360}
    images = {"4": words(rng, 160, 1000).astype("i4").reshape(16, 10)}
    return Dispatch("3,2,2", buffers, dict.fromkeys("1234", EXACT), images, timed=False)


CASES = [saxpy, reduce, scan, matmul, histogram, bitonic, nbody, blur, fft, particles, mandelbrot]
CASES += [bvh, sha256, quantized, compact, sobel, warp, spmv, bounds]
