"""Inputs and tolerances of ten kernels, which were written without regard for the CPU.

Each function is named as its shader is.
"""

from struct import pack

import numpy as np
from computebench import Check, Dispatch
from numpy.random import Generator
from runbench import Tolerance

Buffers = dict[str, np.ndarray | int]

EXACT = Check("u4")


def uniform(rng: Generator, *shape: int) -> np.ndarray:
    return rng.uniform(-1, 1, shape).astype("f4")


def transpose(rng: Generator) -> Dispatch:
    width, height = 1500, 1100
    buffers: Buffers = {"0": uniform(rng, height, width), "1": 4 * width * height}
    return Dispatch("47,35", buffers, {"1": EXACT}, push=pack("2I", width, height))


def fdtd(rng: Generator) -> Dispatch:
    x, y, z = 100, 72, 60
    losses = b"".join(pack("2f8x", 1 - 0.02 * i, 0.5 / (1 + i)) for i in range(8))
    scene = np.frombuffer(pack("3if3i4x", x, y, z, 2.0, 50, 36, 30) + losses, "u1")
    blocks = rng.integers(0, 8, (z // 6, y // 6, x // 10), "u1")
    cells = blocks.repeat(6, 0).repeat(6, 1).repeat(10, 2)
    buffers: Buffers = {"2": cells, "3": scene}
    buffers |= {"0": uniform(rng, z, y, x, 4), "1": uniform(rng, z, y, x, 4)}
    return Dispatch("13,9,15", buffers, {"0": Check("f4", Tolerance(2e-6))})


def raymarch(rng: Generator) -> Dispatch:
    images = {"0": np.zeros((270, 480, 4), "u1")}
    check = Check("u1", Tolerance(2, outliers=0.003))  # A ray near an edge may hit or miss.
    return Dispatch("60,34", {}, {"0": check}, images, pack("4f", 2.6, 1.9, -3.3, 0.6))


def softmax(rng: Generator) -> Dispatch:
    heads, rows, columns = 6, 256, 900
    buffers: Buffers = {"0": 20 * uniform(rng, heads, rows, columns)}
    buffers["1"] = 4 * heads * rows * columns
    checks = {"1": Check("f4", Tolerance(1e-9, 1e-4))}
    return Dispatch("256,6", buffers, checks, push=pack("2If", columns, columns - rows, 0.125))


def conv(rng: Generator) -> Dispatch:
    width, height, packs_in, packs_out = 112, 75, 8, 8
    buffers: Buffers = {
        "0": uniform(rng, packs_in, height, width, 4),
        "1": uniform(rng, packs_out, packs_in, 9, 16) / 8,
        "2": uniform(rng, packs_out, 4),
        "3": 16 * packs_out * height * width,
    }
    packs = ("--constant", f"0={packs_in}", "--constant", f"1={packs_out}")
    checks = {"3": Check("f4", Tolerance(2e-5))}
    return Dispatch("7,10,4", buffers, checks, push=pack("2i", width, height), more=packs)


def radix(rng: Generator) -> Dispatch:
    count, shift, groups = 500_000, 12, 489
    keys = rng.integers(0, 1 << 32, count, "u4")
    bins = (keys >> shift & 63) * groups + np.arange(count) // 1024
    sizes = np.bincount(bins, minlength=64 * groups)
    buffers: Buffers = {"0": keys, "1": (sizes.cumsum() - sizes).astype("u4")}
    buffers |= {"2": 4 * count, "3": 4 * count}
    return Dispatch(str(groups), buffers, {"2": EXACT, "3": EXACT}, push=pack("2I", count, shift))


def skinning(rng: Generator) -> Dispatch:
    count, bones = 150_001, 120
    fields = [("shape", "6f4"), ("tangent", "4i1"), ("uv", "2f2"), ("joints", "4u1")]
    vertices = np.zeros(count, [*fields, ("weights", "4u1")])
    vertices["shape"], vertices["uv"] = uniform(rng, count, 6), uniform(rng, count, 2)
    vertices["tangent"] = rng.integers(20, 127, (count, 4))
    # Neighbouring vertices hang on nearby bones, and most on fewer than four.
    nearest = np.arange(count)[:, None] * bones // count
    vertices["joints"] = (nearest + rng.integers(0, 5, (count, 4))) % bones
    used = np.arange(4) < rng.integers(1, 5, (count, 1))
    vertices["weights"] = rng.integers(1, 256, (count, 4)) * used
    palette = np.eye(4, dtype="f4") + uniform(rng, bones, 4, 4) / 5
    buffers: Buffers = {"0": vertices.view("u1"), "1": palette}
    buffers |= {"2": uniform(rng, 3, count, 3), "3": 12 * count, "4": 12 * count}
    checks = {"3": Check("f4", Tolerance(5e-6)), "4": Check("i1", Tolerance(1, bias=0.01))}
    return Dispatch("2344", buffers, checks, push=pack("2I4f", count, 3, 0.3, 0, 0.1, 0))


def hashjoin(rng: Generator) -> Dispatch:
    slots, rows, probes = 1 << 17, 80_000, 400_000
    keys = rng.integers(1, 1 << 63, 2 * rows, "u8")
    hashes = keys[:rows].copy()
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        hashes = (hashes ^ hashes >> np.uint64(shift)) * np.uint64(factor)
    owners = [-1] * slots
    for row, slot in enumerate((hashes >> np.uint64(32)).tolist()):
        while owners[slot % slots] >= 0:
            slot += 1
        owners[slot % slots] = row
    table = np.zeros(slots, [("key", "u8"), ("row", "i4"), ("group", "u4")])
    table["row"], table["group"] = owners, rng.integers(0, 1000, slots)
    table["key"] = np.where(table["row"] >= 0, keys[table["row"]], 0)
    buffers: Buffers = {"0": table.view("u1"), "3": 4 * probes, "4": 4000}
    buffers |= {"1": rng.choice(keys[: rows * 4 // 3], probes)}
    buffers |= {"2": rng.integers(1, 500, probes, "u4")}
    return Dispatch("128", buffers, {"3": EXACT, "4": EXACT})


def bc1(rng: Generator) -> Dispatch:
    y, x = np.mgrid[:1024, :1536, :1][:2]
    waves = np.sin(x * rng.uniform(0.01, 0.1, 4) + 3 * np.cos(y * rng.uniform(0.01, 0.1, 4)))
    texture = (128 + 100 * waves + rng.uniform(-12, 12, waves.shape)).astype("u1")
    check = Check("u4", Tolerance(outliers=0.01))  # Rounding decides between equally near colours.
    return Dispatch("48,32", {"1": 8 * 256 * 384}, {"1": check}, {"0": texture})


def orbits(rng: Generator) -> Dispatch:
    count = 32_000
    radius = rng.uniform(6800, 12_000, (count, 1))
    up = rng.normal(size=(count, 3))
    ahead = np.cross(up, rng.normal(size=(count, 3)))
    speed = np.sqrt(398600.4418 / radius) * rng.uniform(1, 1.2, (count, 1))
    states = np.zeros((count, 2, 4))
    states[:, 0, :3] = radius * up / np.linalg.norm(up, axis=1, keepdims=True)
    states[:, 1, :3] = speed * ahead / np.linalg.norm(ahead, axis=1, keepdims=True)
    checks = {"0": Check("f8", Tolerance(1e-7))}
    return Dispatch("1000", {"0": states}, checks, push=pack("dI", 1800, count))


CASES = [transpose, fdtd, raymarch, softmax, conv, radix, skinning, hashjoin, bc1, orbits]
