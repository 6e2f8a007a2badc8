"""Check the promises of docs/limits.md with hard shapes of input, on a 2 MiB stack and in 2 GiB.

Each shape is compiled at two sizes, the second ten times the first, and CPU time and memory must
grow in step. Input past a limit must be refused within two seconds and 1 GiB. Exits with 1 if any
of that fails. It needs a Unix.
"""

import argparse
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import data_shapes
import hook_shapes
import pixel_shapes
import shader_shapes
import spirv_shapes
from common import Refused, Shapes

RUN = ["run", "--size", "4x1", "--format", "grays", "--depth", "8", "-o", "out.png", "{}"]
OUTPUTS = [["-o", "out.spv"], ["-O", "-o", "out.spv"], ["-o", "written.comp"]]
IMAGE = ["dispatch", "given.comp", "--image", "1={}"]
# By extension: the commands for a file, whose name takes the place of `{}`.
COMMANDS = {
    "expr": [RUN],
    "infix": [RUN],
    "comp": [["compile", *form, "{}"] for form in OUTPUTS],
    "glsl": [["compile", "-o", "out/", "{}"], ["compile", "-O", "--freeze", "-o", "out/", "{}"]],
    "spv": [["compile", *form, "{}"] for form in OUTPUTS],
    "hook": [["run", "{}", "given.y4m", "-o", "out.y4m"]],
    "frag": [["run", "{}", "--size", "4x1", "-o", "out.png"]],
    "npy": [["dispatch", "given.comp", "--buffer", "0={}", "--save", "0=out.npy"]],
    "conf": [["glslang", "-V", "given.comp", "{}"]],
} | {extension: [IMAGE] for extension in ["png", "pgm", "tif", "jpg", "exr"]}
# The other files that those commands read.
GIVEN = {
    "given.y4m": "YUV4MPEG2 W8 H8 F25:1 C444\nFRAME\n" + "a" * 192,
    "given.comp": "#version 450\nlayout(binding = 0) buffer B { int a[]; };\n"
    "layout(binding = 1, rgba32f) uniform image2D image;\nvoid main() {}\n",
}
MODULES = [pixel_shapes, shader_shapes, spirv_shapes, hook_shapes, data_shapes]
SHAPES: Shapes = {name: it for module in MODULES for name, it in module.SHAPES.items()}
REFUSED: Refused = {name: it for module in MODULES for name, it in module.REFUSED.items()}

# Ten times the input may cost this much more. Caches and logarithms take the rest.
MOST_GROWTH = 30
# Shorter times are mostly noise, and count as this.
LEAST_SECONDS = 0.02
REFUSAL_SECONDS, REFUSAL_MIB = 2, 1024


@dataclass
class Run:
    """What one command cost, and how it ended."""

    seconds: float
    mebibytes: float
    status: int
    message: str


def confine() -> None:
    """Give the child a small stack, and stop it if it runs away."""
    resource.setrlimit(resource.RLIMIT_STACK, (2 << 20, 2 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def run(command: list[str], folder: Path) -> Run:
    """Run a command in a folder."""
    with tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors, preexec_fn=confine
        )
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        message = errors.read(4096).decode(errors="replace").strip().partition("\n")[0]
    return Run(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, child.returncode, message)


def compile_all(raddle: Path, name: str, make: Callable[[], str | bytes]) -> list[Run]:
    """Write a file, and run each command for its kind."""

    def write() -> None:
        content = make()
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        # A child's peak memory starts at its parent's, so this process must stay small.
        writer = multiprocessing.get_context("fork").Process(target=write)
        writer.start()
        writer.join()
        for other, text in GIVEN.items():
            Path(folder, other).write_text(text)
        commands = [[word.format(name) for word in it] for it in COMMANDS[path.suffix[1:]]]
        return [run([str(raddle), *command], path.parent) for command in commands]


def growth(raddle: Path, name: str) -> bool:
    """Print the row of a shape, with the command that grows most, and say whether it is good."""
    size, make = SHAPES[name]
    small = compile_all(raddle, name, lambda: make(size))
    large = compile_all(raddle, name, lambda: make(10 * size))
    pairs = list(zip(small, large, strict=True))
    time = max(b.seconds / max(a.seconds, LEAST_SECONDS) for a, b in pairs)
    memory = max(b.mebibytes / a.mebibytes for a, b in pairs)
    failures = [f"{it.status}: {it.message[:100]}" for it in small + large if it.status != 0]
    is_good = not failures and max(time, memory) <= MOST_GROWTH
    seconds, mebibytes = max(it.seconds for it in large), max(it.mebibytes for it in large)
    print(
        f"| {name} | {10 * size:,} | {seconds:.2f} | {mebibytes:.0f} | {time:.1f} | {memory:.1f} |",
        *([] if is_good else ["FAILED", *failures[:1]]),
        flush=True,
    )
    return is_good


def refusal(raddle: Path, name: str) -> bool:
    """Print the row of an input that is past a limit, and say whether it is good."""
    runs = compile_all(raddle, name, REFUSED[name])
    seconds, mebibytes = max(it.seconds for it in runs), max(it.mebibytes for it in runs)
    is_good = all(it.status == 1 and "error" in it.message.lower() for it in runs)
    is_good &= not any("out of memory" in it.message for it in runs)
    is_good &= seconds <= REFUSAL_SECONDS and mebibytes <= REFUSAL_MIB
    print(
        f"| {name} | {seconds:.2f} | {mebibytes:.0f} | {runs[0].message[:120]} |",
        *([] if is_good else ["FAILED", *(it.status for it in runs)]),
        flush=True,
    )
    return is_good


def main() -> int:
    """Measure the shapes that the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the shapes whose names hold one of these")
    parser.add_argument("--raddle", type=Path, default=Path("target/release/raddle"))
    args = parser.parse_args()
    raddle, parts = args.raddle.resolve(), args.names or [""]
    print("| Shape | Size | Seconds | MiB | Growth in time | Growth in memory |")
    results = [growth(raddle, name) for name in SHAPES if any(it in name for it in parts)]
    print("\n| Past a limit | Seconds | MiB | Message |")
    results += [refusal(raddle, name) for name in REFUSED if any(it in name for it in parts)]
    print(f"\n{sum(results)} of {len(results)} are good")
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
