"""Time raddle.Expr against std.Expr on frames that stay on the GPU.

Each measurement pulls frames and then downloads the last, so it ends only when the device has done
all the work. Cases that std.Expr refuses are left out.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import vapoursynth as vs

core = vs.core
Case = dict[str, Any]
ROUNDS = 3

PROGRAMS = {
    "difference": ("x y - abs", 2),
    "gain": ("x 1.25 *", 1),
    "blend": ("x 0.7 * y 0.3 * +", 2),
    "limit": ("x y min z max", 3),
    "nearest": ("x y - abs x z - abs < y z ?", 3),
    "mask": ("x y - abs z 16 / > x y ?", 3),
    "gamma": ("x 0.4545 pow", 1),
}


def own_cases() -> list[Case]:
    return [
        {"name": f"{name} {format_}", "expr": text, "formats": [format_] * clips}
        for name, (text, clips) in PROGRAMS.items()
        for format_ in ("YUV420P8", "YUV420P16", "YUV420PS")
    ]


def source(format_: str, seed: int, width: int, height: int) -> vs.VideoNode:
    """An endless clip of one frame of noise, which is uploaded once."""
    blank = core.std.BlankClip(format=vs.PresetVideoFormat[format_], width=width, height=height)

    def paint(n: int, f: vs.VideoFrame) -> vs.VideoFrame:
        frame = f.copy()
        peak = 2**f.format.bits_per_sample - 1 if f.format.sample_type == vs.INTEGER else 1
        for plane in map(np.asarray, frame):
            plane[:] = np.random.default_rng(seed).uniform(0.01, 1, plane.shape) * peak
        return frame

    held = blank[0].std.ModifyFrame(blank[0], paint).std.GPUUpload()
    held.std.SetVideoCache(mode=1, fixedsize=True, maxsize=1)
    return held.std.Loop(1_000_000)


def seconds_per_frame(node: vs.VideoNode, frames: int, clock: Callable[[], float]) -> float:
    download = node.std.GPUDownload()
    download.get_frame(0)
    start = clock()
    for number in range(1, frames):
        node.get_frame(number)
    download.get_frame(frames)
    return (clock() - start) / frames


def measure(case: Case, args: argparse.Namespace) -> list[float] | None:
    """The seconds per frame of std.Expr and of raddle.Expr."""
    clips = [source(name, seed, *args.size) for seed, name in enumerate(case["formats"])]
    format_ = case.get("out_format") and vs.PresetVideoFormat[case["out_format"]]
    try:
        nodes = [core.std.Expr(clips, case["expr"], format_)]
    except vs.Error:
        return None
    nodes.append(core.raddle.Expr(clips, case["expr"], format_))
    for node in nodes:
        node.std.SetVideoCache(mode=0)
    clock = time.process_time if args.cpu_time else time.perf_counter
    rounds = [[seconds_per_frame(it, args.frames, clock) for it in nodes] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="?", type=Path, help="a JSON list of name, expr, formats")
    parser.add_argument("--plugin", type=Path, help="the plugin, if it is not installed")
    parser.add_argument("--size", type=int, nargs=2, default=[1920, 1080], metavar=("W", "H"))
    parser.add_argument("--frames", type=int, default=20, help="frames per measurement")
    parser.add_argument("--cpu-time", action="store_true", help="steadier on a software device")
    args = parser.parse_args()
    if args.plugin:
        core.std.LoadPlugin(str(args.plugin.resolve()))
    ratios = []
    print(f"{'ms per frame':40}{'std':>9}{'raddle':>9}")
    for case in json.loads(args.cases.read_text()) if args.cases else own_cases():
        if times := measure(case, args):
            std, ours = times
            ratios.append(std / ours)
            print(f"{case['name'][:39]:40}{std * 1e3:9.2f}{ours * 1e3:9.2f}{ratios[-1]:7.2f}x")
    mean = statistics.geometric_mean(ratios)
    print(f"geomean {mean:.2f}x of {len(ratios)}, worst {min(ratios):.2f}x")


if __name__ == "__main__":
    main()
