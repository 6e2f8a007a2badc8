"""Estimate the speed of Raddle's NEON code beside clang's, without an ARM processor.

Each kernel of kernels.c is compiled by `clang -O3`, and its expression in pixel_kernels.json by
Raddle. llvm-mca then simulates the main loop of each, with all data in the first cache. The
figures are instructions and cycles for each sample.

It needs clang, llvm-mc, llvm-mca and llvm-objdump on the PATH. On another processor than ARM,
Raddle is built and run by `scripts/cross aarch64`.
"""

import argparse
import json
import platform
import re
import shlex
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
CORES = ["apple-m1", "neoverse-v2"]
ITERATIONS = 100
# For each format, the bytes of a sample and the `--depth` that asks for it.
FORMATS = {
    "GRAY8": (1, "8"),
    "GRAY10": (2, "10"),
    "GRAY16": (2, "16"),
    "GRAYH": (2, "h"),
    "GRAYS": (4, "s"),
}
REGISTER_BYTES = {"q": 16, "d": 8, "x": 8, "s": 4, "w": 4, "h": 2, "b": 1}
JUMP = re.compile(r"^(b |b\.\w+ |[ct]bn?z .*, )#(-?\d+)$")
# The stack, and the register with which Raddle addresses its spill slots.
CLANG_SPILLS, RADDLE_SPILLS = "sp", "x26"


@dataclass
class Loop:
    """The instructions of a loop, and the samples that it stores."""

    lines: list[str]
    samples: float

    def instructions(self) -> float:
        return len(self.lines) / self.samples

    def cycles(self, core: str) -> float:
        text = "\n".join(["again:", *self.lines])
        options = ["-mtriple=aarch64", f"-mcpu={core}", f"-iterations={ITERATIONS}", "-json"]
        report = json.loads(run(["llvm-mca", *options], text))
        return float(report["CodeRegions"][0]["SummaryView"]["TotalCycles"]) / (
            ITERATIONS * self.samples
        )


def run(command: list[str], text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def disassemble(listing: str) -> list[str]:
    """LLVM's text for the words of a listing, in which each follows its address."""
    words = re.findall(r"^ *[0-9a-f]+:? +([0-9a-f]{8})\s", listing, re.MULTILINE)
    octets = " ".join(hex(octet) for word in words for octet in bytes.fromhex(word)[::-1])
    text = run(["llvm-mc", "--disassemble", "-triple=aarch64", "-mattr=+all"], octets)
    lines = [" ".join(line.split("//")[0].split()) for line in text.splitlines()]
    lines = [line for line in lines if line and not line.startswith(".")]
    assert len(lines) == len(words), "LLVM refuses an instruction"
    return lines


def stored_bytes(line: str, spills: str) -> int:
    store = re.match(r"st(u?r|p) (\w)\d+.*\[(\w+)", line)
    if not store or store[3] == spills:
        return 0
    return REGISTER_BYTES[store[2]] * (2 if store[1] == "p" else 1)


def main_loop(listing: str, spills: str, sample_bytes: int) -> Loop:
    """Of the loops in which any other jump leads out, the one that stores most."""
    lines = disassemble(listing)
    jumps = {at: JUMP.fullmatch(line) for at, line in enumerate(lines)}
    targets = {at: at + int(jump[2]) // 4 for at, jump in jumps.items() if jump}
    loops = []
    for end, start in targets.items():
        others = [target for at, target in targets.items() if start <= at < end]
        if start < end and all(target > end for target in others):
            body = [JUMP.sub(r"\1again", line) for line in lines[start : end + 1]]
            stored = sum(stored_bytes(line, spills) for line in body)
            loops.append(Loop(body, stored / sample_bytes))
    return max(loops, key=lambda loop: loop.samples)


def clang_listings(core: str, names: list[str]) -> dict[str, str]:
    # Raddle has no code for SVE, whose vectors on this Neoverse are no longer than NEON's.
    options = ["-O3", "--target=aarch64-linux-gnu", f"-mcpu={core}+nosve", "-ffreestanding"]
    options += ["-fno-math-errno", "-ffp-contract=fast"]
    with tempfile.TemporaryDirectory() as folder:
        compiled = f"{folder}/kernels.o"
        run(["clang", *options, "-c", str(HERE / "kernels.c"), "-o", compiled])
        return {
            name: run(["llvm-objdump", f"--disassemble-symbols={name}", compiled]) for name in names
        }


def raddle_loop(raddle: list[str], kernel: dict[str, Any]) -> tuple[Loop, int]:
    """Raddle's loop for a kernel, and the bytes of a sample of its output."""
    sample_bytes, depth = FORMATS[kernel.get("out_format") or kernel["formats"][0]]
    options = ["--format", kernel["formats"][0].lower(), "--depth", depth, "--size", "1920x1080"]
    listing = run([*raddle, "compile", "-e", kernel["expr"], "--emit", "asm", *options])
    return main_loop(listing.split("; samples")[-1], RADDLE_SPILLS, sample_bytes), sample_bytes


def main() -> None:
    cross = "" if platform.machine() in ("aarch64", "arm64") else "scripts/cross aarch64"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a part of the kernels' names")
    parser.add_argument(
        "--raddle",
        default=f"{cross or 'cargo'} run -q -p raddle-cli --",
        help="the command that runs Raddle for ARM (default: %(default)s)",
    )
    parser.add_argument("--show", action="store_true", help="print the loops too")
    args = parser.parse_args()

    names = re.findall(r"^KERNEL\((\w+)", (HERE / "kernels.c").read_text(), re.MULTILINE)
    names = [name for name in names if args.filter in name]
    kernels = {it["name"]: it for it in json.loads((HERE / "../pixel_kernels.json").read_text())}
    listings = {core: clang_listings(core, names) for core in CORES}

    print(f"{'Raddle / clang':18}" + "".join(f"{it:>24}" for it in ["instructions", *CORES]))
    rows: dict[str, list[list[float]]] = {}
    for name in names:
        ours, sample_bytes = raddle_loop(shlex.split(args.raddle), kernels[name])
        theirs = {it: main_loop(listings[it][name], CLANG_SPILLS, sample_bytes) for it in CORES}
        pairs = [(ours.instructions(), min(loop.instructions() for loop in theirs.values()))]
        pairs += [(ours.cycles(core), theirs[core].cycles(core)) for core in CORES]
        for group in ["all", kernels[name]["class"]]:
            rows.setdefault(group, []).append([a / b for a, b in pairs])
        print(f"{name:18}" + "".join(f"{a:9.3f} /{b:6.3f} ={a / b:5.2f}" for a, b in pairs))
        if args.show:
            print(*ours.lines, "-- clang", *theirs[CORES[-1]].lines, sep="\n")
    for group, ratios in rows.items():
        cells = [
            f"{statistics.geometric_mean(it):.2f}, worst {max(it):.2f}"
            for it in zip(*ratios, strict=True)
        ]
        print(f"{f'{group} ({len(ratios)})':18}" + "".join(f"{cell:>24}" for cell in cells))


if __name__ == "__main__":
    main()
