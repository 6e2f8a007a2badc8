"""Time raddle.Expr on CPU frames beside every peer that is installed.

The engines take turns in short rounds, so that a change in the machine's load meets all alike, and
each gets the median of its rounds. A kernel's ratio is against the fastest peer that accepts it.
"""

import argparse
import functools
import itertools
import json
import math
import queue
import statistics
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import vapoursynth as vs

core = vs.core
Kernel = dict[str, Any]
PEERS = ["std", "akarin", "cranexpr", "llvmexpr"]
DISTINCT_FRAMES = 4
ROUNDS = 7
SALT = itertools.count(1)


@dataclass
class Result:
    """One kernel's frames per second and milliseconds to the first frame, for each engine."""

    name: str
    group: str
    rates: dict[str, float]
    delays: dict[str, float]

    @property
    def ratio(self) -> float | None:
        best = max((rate for engine, rate in self.rates.items() if engine != "raddle"), default=0)
        return self.rates["raddle"] / best if best else None


@functools.cache
def source(format_: str, clip: int, width: int, height: int) -> vs.VideoNode:
    """An endless clip of a few cached frames, with shading, hard edges and grain."""
    preset = vs.PresetVideoFormat[format_]
    blank = core.std.BlankClip(format=preset, width=width, height=height, length=DISTINCT_FRAMES)

    def paint(n: int, f: vs.VideoFrame) -> vs.VideoFrame:
        frame = f.copy()
        peak = 2**f.format.bits_per_sample - 1 if f.format.sample_type == vs.INTEGER else 1
        for plane in map(np.asarray, frame):
            y, x = np.indices(plane.shape) + 5 * n + 2 * clip
            scene = (
                0.4 + 0.25 * np.sin(x / 150) * np.cos(y / 110) + 0.05 * (x // 80 * (y // 60) % 5)
            )
            grain = np.random.default_rng([clip, n]).normal(0, 0.02, plane.shape)
            plane[:] = np.clip(scene + grain, 0.005, 0.995) * peak
        return frame

    held = blank.std.ModifyFrame(blank, paint)
    held.std.SetVideoCache(mode=1, fixedsize=True, maxsize=DISTINCT_FRAMES)
    for number in range(DISTINCT_FRAMES):
        held.get_frame(number)
    endless = held.std.Loop(1_000_000)
    endless.std.SetVideoCache(mode=0)
    return endless


def build(engine: str, kernel: Kernel, size: tuple[int, int], suffix: str = "") -> vs.VideoNode:
    clips = [source(format_, clip, *size) for clip, format_ in enumerate(kernel["formats"])]
    format_ = kernel.get("out_format") and vs.PresetVideoFormat[kernel["out_format"]]
    node: vs.VideoNode = getattr(core, engine).Expr(clips, kernel["expr"] + suffix, format_)
    node.std.SetVideoCache(mode=0)
    return node


def first_frame_ms(engine: str, kernel: Kernel) -> float:
    """From the call to the first frame of a tiny clip. A fresh constant defeats caches of code."""
    build(engine, kernel, (128, 32))
    start = time.perf_counter()
    build(engine, kernel, (128, 32), f" {next(SALT)} +").get_frame(0)
    return (time.perf_counter() - start) * 1e3


def frames_per_second(node: vs.VideoNode, seconds: float) -> float:
    """Keeps a request in flight on each thread, each made from the callback of the one before."""
    numbers, start = itertools.count(), time.perf_counter()
    finished: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()

    def arrived(_frame: vs.VideoFrame | None, error: Exception | None) -> None:
        if error or time.perf_counter() - start >= seconds:
            finished.put(error)
        else:
            node.get_frame_async(next(numbers), arrived)

    for _ in range(core.num_threads):
        node.get_frame_async(next(numbers), arrived)
    for _ in range(core.num_threads):
        if error := finished.get():
            raise error
    return next(numbers) / (time.perf_counter() - start)


def measure(kernel: Kernel, size: tuple[int, int], seconds: float) -> Result:
    nodes = {"raddle": build("raddle", kernel, size)}
    for peer in (peer for peer in PEERS if hasattr(core, peer)):
        try:
            nodes[peer] = build(peer, kernel, size)
        except vs.Error:
            continue
    rounds = [
        {engine: frames_per_second(node, seconds / ROUNDS) for engine, node in nodes.items()}
        for _ in range(ROUNDS)
    ]
    rates = {engine: statistics.median(it[engine] for it in rounds) for engine in nodes}
    delays = {it: statistics.median(first_frame_ms(it, kernel) for _ in range(3)) for it in nodes}
    return Result(kernel["name"], kernel["class"], rates, delays)


def chart(ratios: list[tuple[Result, float]]) -> str:
    """An SVG with a row for each class and a dot for each kernel, on a logarithmic axis."""
    groups = list(dict.fromkeys(result.group for result, _ in ratios))
    bottom = 30 + 44 * len(groups)

    def across(ratio: float) -> float:
        return round(190 + 100 * math.log2(ratio), 1)

    parts = [f'<rect width="720" height="{bottom + 50}" fill="white"/>']
    for tick in (0.5, 1, 2, 4, 8, 16, 32):
        colour = "#333" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{across(tick)} 20V{bottom}" stroke="{colour}"/>')
        parts.append(f'<text x="{across(tick)}" y="{bottom + 18}">{tick}x</text>')
    parts += [f'<text x="45" y="{52 + 44 * row}">{it}</text>' for row, it in enumerate(groups)]
    for index, (result, ratio) in enumerate(ratios):
        down = 38 + 44 * groups.index(result.group) + 5 * (index % 5)
        circle = f'<circle cx="{across(ratio)}" cy="{down}" r="4" fill="#b5442e" opacity="0.75">'
        parts.append(f"{circle}<title>{result.name}: {ratio:.2f}x</title></circle>")
    parts.append(f'<text x="390" y="{bottom + 40}">Speed of raddle.Expr over the best peer</text>')
    style = 'font-family="sans-serif" font-size="14" text-anchor="middle"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{bottom + 50}" {style}>'
    return "\n".join([head, *parts, "</svg>\n"])


def main() -> None:
    own_kernels = Path(__file__).with_name("pixel_kernels.json")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="?", type=Path, default=own_kernels)
    parser.add_argument("--plugin", type=Path, help="the plugin, if it is not installed")
    parser.add_argument("--size", type=int, nargs=2, default=[1920, 1080], metavar=("W", "H"))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=0.35, help="per engine and kernel")
    parser.add_argument("--match", default="", help="only kernels whose name contains this")
    parser.add_argument("--chart", type=Path, help="also draw the ratios in this SVG file")
    args = parser.parse_args()
    core.num_threads = args.threads
    if args.plugin:
        core.std.LoadPlugin(str(args.plugin.resolve()))

    results = []
    for kernel in (it for it in json.loads(args.kernels.read_text()) if args.match in it["name"]):
        result = measure(kernel, tuple(args.size), args.seconds)
        ratio = f"{result.ratio:6.2f}x" if result.ratio else " " * 7
        rates = ", ".join(f"{engine} {rate:.0f}" for engine, rate in result.rates.items())
        print(f"{result.name:22}{result.group:8}{ratio}  fps: {rates}", flush=True)
        results.append(result)
    ratios = [(result, result.ratio) for result in results if result.ratio]
    for group in [*dict.fromkeys(result.group for result, _ in ratios), "all"] * bool(ratios):
        some = [ratio for result, ratio in ratios if group in (result.group, "all")]
        mean = statistics.geometric_mean(some)
        print(
            f"{group:8} geomean {mean:5.2f}x of {len(some)}, {min(some):.2f}x to {max(some):.2f}x"
        )
    for engine in dict.fromkeys(engine for result in results for engine in result.delays):
        delays = [result.delays[engine] for result in results if engine in result.delays]
        median, longest = statistics.median(delays), max(delays)
        print(f"{engine:8} first frame after {median:.2f} ms (median), {longest:.2f} ms at most")
    if args.chart:
        args.chart.write_text(chart(ratios))


if __name__ == "__main__":
    main()
