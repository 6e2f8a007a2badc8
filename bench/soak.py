"""Check that the plugin's memory stays flat while nodes come and go and frames are pulled.

Each job runs in ten parts, and memory is compared between the end of the third and of the last.
It reads /proc, so it works on Linux only. Exits with 1 if memory grows.
"""

import argparse
import resource
import sys
from collections.abc import Callable
from pathlib import Path

import vapoursynth as vs

core = vs.core
PARTS = 10
WARM_UP_ROUNDS = 3
ALLOWED_MIB = 4
PROGRAMS = [
    "x[-1,0] x[1,0] + {} +",
    "x {} + ## buf0 width 1 - X - Y @[] ^exit^",
    "x.Missing? {} 7 % + #again 1 - dup again#",
]


def mebibytes(on_gpu: bool) -> tuple[float, float]:
    """The memory of the process, and what the core has allocated on the device."""
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    device = core.vulkan_device_info["allocated"] if on_gpu else 0
    return pages * resource.getpagesize() / 2**20, device / 2**20


def filters(clip: vs.VideoNode, number: int) -> vs.VideoNode:
    """One of each kind of node in turn. No two numbers give the same program."""
    kind = number % (len(PROGRAMS) + (0 if clip.gpu_resident else 4))
    if kind < len(PROGRAMS):
        return core.raddle.Expr(clip, PROGRAMS[kind].format(number))
    return [
        lambda: core.raddle.Expr(clip, f"RESULT = $x + {number}", infix=1),
        lambda: core.raddle.SingleExpr(clip, f"N 7 % 999 * a{{}}^ {number} P$ 1 0 0 @[]^0"),
        lambda: core.raddle.PropExpr(clip, lambda: {"P": f"N {number} +"}),
        lambda: core.raddle.Select([clip, clip], clip, f"N {number} + 2 %"),
    ][kind - len(PROGRAMS)]()


def is_flat(name: str, total: int, on_gpu: bool, work: Callable[[range], None]) -> bool:
    sizes = []
    for part in range(PARTS):
        work(range(part * total // PARTS, (part + 1) * total // PARTS))
        sizes.append(mebibytes(on_gpu))
    (host_before, device_before), (host, device) = sizes[2], sizes[-1]
    print(
        f"{total} {name} on the {'GPU' if on_gpu else 'CPU'}: "
        f"process {host_before:.1f} -> {host:.1f} MiB, device {device_before:.1f} -> {device:.1f}"
    )
    return max(host - host_before, device - device_before) < ALLOWED_MIB


def pull(clip: vs.VideoNode) -> None:
    for _ in clip.frames():
        pass


def soak(nodes: int, frames: int, on_gpu: bool) -> bool:
    clip = core.std.BlankClip(width=64, height=32, format=vs.GRAY16, length=frames)
    clip = clip.std.GPUUpload() if on_gpu else clip
    chain = clip
    for number in range(7):
        chain = filters(chain, number)
    chain = chain.std.GPUDownload() if on_gpu else chain

    def make_nodes(numbers: range) -> None:
        for number in numbers:
            filters(clip, number).get_frame(0)

    def pull_frames(numbers: range) -> None:
        pull(chain[numbers.start : numbers.stop])

    # The allocator's pools for so many threads grow for a long while, whatever the filters are.
    for _ in range(WARM_UP_ROUNDS):
        pull(core.std.BlankClip(length=frames, width=64, height=32).std.Invert().std.Invert())
    jobs = [("nodes", nodes, make_nodes), ("frames", frames, pull_frames)]
    results = [is_flat(name, total, on_gpu, work) for name, total, work in jobs]
    return all(results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plugin", type=Path, help="the plugin, if it is not installed")
    parser.add_argument("--nodes", type=int, default=10_000)
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--threads", type=int, default=16)
    parser.add_argument("--gpu", action="store_true", help="keep the frames on the GPU")
    args = parser.parse_args()
    if args.plugin:
        core.std.LoadPlugin(str(args.plugin.resolve()))
    core.num_threads = args.threads
    return 0 if soak(args.nodes, args.frames, args.gpu) else 1


if __name__ == "__main__":
    sys.exit(main())
