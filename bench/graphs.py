"""Times how long a large graph takes to give its first frame, and `##` stages against nodes.

PYTHONPATH=python scripts/tools python bench/graphs.py --plugin PLUGIN
"""

import argparse
import random
import time
from collections.abc import Callable
from pathlib import Path

import vapoursynth as vs
import vsraddle
from whole_scripts import source

core = vs.core
type Clip = vs.VideoNode
WINDOW = [f"[{dx},{dy}]" for dy in (-1, 0, 1) for dx in (-1, 0, 1)]


def large_graph(clip: Clip, seed: int, share: float) -> Clip:
    """200 nodes with their own arguments, of which this share are expressions."""
    rng, clips = random.Random(seed), [clip]
    filters: list[Callable[[Clip, Clip], Clip]] = [
        lambda a, _: a.std.Maximum(threshold=rng.randrange(1, 99)),
        lambda a, _: a.std.Minimum(),
        lambda a, _: a.std.Inflate(),
        lambda a, _: a.std.Median(),
        lambda a, _: a.std.Convolution([rng.randrange(1, 9) for _ in range(9)]),
        lambda a, b: a.std.MakeDiff(b),
        lambda a, b: a.std.Merge(b, rng.random()),
        lambda a, b: a.std.MaskedMerge(b, a),
    ]
    for _ in range(200):
        pair = clips[-1], rng.choice(clips[-4:])
        if rng.random() < share:
            text = f"x y - {rng.random():.3f} * x[{rng.randrange(-1, 2)},1] +"
            clips.append(core.akarin.Expr(pair, text))
        else:
            clips.append(rng.choice(filters)(*pair))
    return clips[-1]


def first_frames() -> None:
    clip = source(vs.YUV420P16, 1920, 1080)
    for share in (1, 0.25, 0.05, 0):
        times = []
        for switch in (vsraddle.uninstall, vsraddle.install):
            switch()
            rounds = []
            for seed in range(3):
                start = time.process_time()
                large_graph(clip, seed, share).get_frame(seed)
                rounds.append(time.process_time() - start)
            times.append(min(rounds) * 1e3)
        print(f"200 nodes, {share:4.0%} Expr: stock {times[0]:5.0f} ms, Raddle {times[1]:5.0f} ms")


def frame_times(clips: list[Clip]) -> list[float]:
    """The least milliseconds for a frame of each clip, which take turns."""
    best = [float("inf")] * len(clips)
    for number in range(100):
        for position, clip in enumerate(clips):
            start = time.process_time()
            clip.get_frame(number * len(clips) + position)
            best[position] = min(best[position], (time.process_time() - start) * 1e3)
    return best


def stages() -> None:
    def fold(name: str, operator: str) -> str:
        return " ".join(name + offset for offset in WINDOW) + f" {operator}" * 8

    chains: dict[str, list[Callable[[str], str]]] = {
        "max, max, min": [lambda it: fold(it, "max")] * 2 + [lambda it: fold(it, "min")],
        "three rounded means": [lambda it: fold(it, "+") + " 4 + 9 / floor"] * 3,
    }
    for name, steps in chains.items():
        for format_ in (vs.GRAY8, vs.GRAY16, vs.GRAYS):
            clip = nodes = source(format_, 1920, 1080)
            for step in steps:
                nodes = nodes.raddle.Expr(step("x"))
            texts = [step(f"buf{at - 1}" if at else "x") for at, step in enumerate(steps)]
            times = frame_times([clip.raddle.Expr(" ## ".join(texts)), nodes])
            print(f"{name}, {format_.name}: stages {times[0]:.2f} ms, nodes {times[1]:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--plugin", type=Path, required=True)
    core.std.LoadPlugin(str(parser.parse_args().plugin.resolve()))
    core.num_threads = 1
    stages()
    first_frames()


if __name__ == "__main__":
    main()
