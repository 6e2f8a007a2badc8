"""Times whole VapourSynth scripts on std and akarin, and again after `vsraddle.install()`.

    PYTHONPATH=python scripts/tools python bench/whole_scripts.py --plugin PLUGIN

Each side has its own process, and the two take turns. A figure is the time for a frame in the best
round: CPU time on one thread, and wall time on several. The exit status is 1 if samples or
properties differ. With RADDLE_CPU=avx2, std is held to AVX2 too.
"""

import argparse
import functools
import math
import multiprocessing
import os
import resource
import runpy
import sys
import time
from collections import deque
from concurrent.futures import Future, wait
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import vapoursynth as vs

PICTURES = 8  # Distinct source frames.
PAN = 3  # Samples that the scene moves in a frame.
COMPARED = (0, 5)
WARMING = 32  # Frames that are made before any is timed.

Snapshot = list[tuple[list[np.ndarray], dict[str, Any]]]


def picture(number: int, plane: int, width: int, height: int) -> np.ndarray:
    """Gradients, patches of texture, outlined discs and grain, from 0 to 1."""
    y = np.arange(height, dtype=np.float32)[:, None] + number
    x = np.arange(width, dtype=np.float32) + PAN * number
    image = 0.42 + 0.2 * np.sin(x / 211 + plane) * np.cos(y / 157)
    image += 0.08 * np.sin(x / 2.3) * np.sin(y / 3.1) * (np.sin(x / 97) * np.sin(y / 71) > 0.5)
    rim = np.hypot(x % 173 - 86, y % 131 - 65) - (20 + (x // 173 * 7 + y // 131 * 11) % 37)
    image += 0.22 * (rim < 0) - 0.3 * (abs(rim) < 1.5) + 0.1 * (abs(rim - 3) < 1)
    grain = np.random.default_rng([number, plane]).standard_normal(image.shape, np.float32)
    return np.asarray(np.clip(image + 0.008 * grain, 0, 1))


@functools.cache
def source(format_id: int, width: int, height: int) -> vs.VideoNode:
    """A long clip that cycles through frames in memory, so that it costs next to nothing."""

    def paint(n: int, f: vs.VideoFrame) -> vs.VideoFrame:
        frame, layout = f.copy(), f.format
        for plane in range(layout.num_planes):
            samples = np.asarray(frame[plane])
            values = picture(n, plane, *samples.shape[::-1])
            if layout.sample_type == vs.INTEGER:
                samples[:] = np.rint(values * (2**layout.bits_per_sample - 1))
            else:
                samples[:] = values - 0.5 * (plane > 0 and layout.color_family == vs.YUV)
        is_rgb = layout.color_family == vs.RGB
        frame.props.update(_Matrix=int(not is_rgb), _Range=int(is_rgb), _Transfer=1, _Primaries=1)
        return frame

    blank = vs.core.std.BlankClip(None, width, height, format_id, PICTURES)
    pictures = blank.std.ModifyFrame(blank, paint)
    vs.core.std.SetVideoCache(pictures, mode=1, fixedsize=True, maxsize=2 * PICTURES)
    return pictures.std.Loop(10_000)


def fetch(clip: vs.VideoNode, first: int, count: int, threads: int) -> None:
    """Makes so many frames, with one more in flight than there are threads if those are several."""
    pending: deque[Future[vs.VideoFrame]] = deque()
    for number in range(first, first + count):
        if threads == 1:
            clip.get_frame(number)
            continue
        pending.append(clip.get_frame_async(number))
        if len(pending) > threads:
            pending.popleft().result()
    wait(pending)


def serve(pipe: Connection, options: argparse.Namespace, is_raddle: bool) -> None:
    """One side. For each script it sends some frames, and then a time for each request."""
    core = vs.core
    core.num_threads = options.threads
    clock = time.process_time if options.threads == 1 else time.perf_counter
    if os.environ.get("RADDLE_CPU") == "avx2":
        core.std.SetMaxCPU("avx2")
    if is_raddle:
        import vsraddle

        core.std.LoadPlugin(str(options.plugin.resolve()))
        vsraddle.install()
    scripts = runpy.run_path(str(options.scripts))["SCRIPTS"]
    scripts = [script for script in scripts if options.only in script[0]]
    pipe.send([(name, tolerance) for name, _, _, tolerance in scripts])
    for _, format_id, build, _ in scripts:
        clip = build(source(format_id, *options.size))
        frames = map(clip.get_frame, COMPARED)
        pipe.send([([np.array(plane) for plane in it], dict(it.props)) for it in frames])
        # Fresh memory is slow to touch, so let VapourSynth's caches fill first.
        fetch(clip, PICTURES, WARMING, options.threads)
        number = PICTURES + WARMING
        while pipe.recv():
            clip.get_frame(number)  # Refills the processor's caches after the other side's turn.
            start = clock()
            fetch(clip, number + 1, options.frames, options.threads)
            pipe.send((clock() - start) / options.frames)
            number += options.frames + 1
    pipe.send(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def largest_difference(stock: Snapshot, ours: Snapshot) -> float:
    """It is infinite if properties differ, and NaN if a sample is."""
    if [props for _, props in stock] != [props for _, props in ours]:
        return math.inf
    planes = [[plane for frame, _ in side for plane in frame] for side in (stock, ours)]
    return float(np.max([abs(a.astype(float) - b).max() for a, b in zip(*planes, strict=True)]))


def measure(pipes: list[Connection], rounds: int) -> tuple[list[float], float]:
    """Both sides' seconds for a frame, and their difference."""
    difference = largest_difference(*(pipe.recv() for pipe in pipes))
    best = [math.inf, math.inf]
    for _ in range(rounds):
        for side, pipe in enumerate(pipes):
            pipe.send(True)
            best[side] = min(best[side], pipe.recv())
    for pipe in pipes:
        pipe.send(False)
    return best, difference


def compare(pipes: list[Connection], rounds: int) -> int:
    scripts, _ = (pipe.recv() for pipe in pipes)
    if not scripts:
        sys.exit("no script has that name")
    ratios, wrong = {}, 0
    print(f"{'script':26}{'stock ms':>9}{'Raddle ms':>11}{'speed-up':>10}{'difference':>12}")
    for name, tolerance in scripts:
        (stock, ours), difference = measure(pipes, rounds)
        ratios[name] = stock / ours
        row = f"{name:26}{stock * 1e3:9.2f}{ours * 1e3:11.2f}{stock / ours:9.2f}x{difference:12.3g}"
        if not difference <= tolerance:
            wrong += 1
            row += f"  WRONG: {tolerance:g} is allowed"
        print(row, flush=True)
    geomean = math.exp(sum(map(math.log, ratios.values())) / len(ratios))
    worst = min(ratios, key=ratios.__getitem__)
    print(f"geomean {geomean:.2f}x, worst {ratios[worst]:.2f}x ({worst}), {wrong} wrong")
    print("peak memory: stock {} MiB, Raddle {} MiB".format(*(it.recv() >> 10 for it in pipes)))
    return int(wrong > 0)


def size(text: str) -> tuple[int, int]:
    width, height = map(int, text.split("x"))
    return width, height


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--plugin", type=Path, required=True)
    parser.add_argument("--scripts", type=Path, default=Path(__file__).with_name("scripts.py"))
    parser.add_argument("--only", default="", metavar="TEXT", help="a part of the script's name")
    parser.add_argument("--size", type=size, default=(1920, 1080), metavar="WxH")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--frames", type=int, default=2 * PICTURES, help="frames in a round")
    options = parser.parse_args()

    context, pipes = multiprocessing.get_context("spawn"), []
    for is_raddle in (False, True):
        ours, theirs = context.Pipe()
        context.Process(target=serve, args=(theirs, options, is_raddle), daemon=True).start()
        theirs.close()
        pipes.append(ours)
    try:
        return compare(pipes, options.rounds)
    except (EOFError, ConnectionError):
        sys.exit("a script failed; see above")


if __name__ == "__main__":
    sys.exit(main())
