"""Times `raddle run` on stand-ins for the public hook shaders.

    python3 bench/hooks.py --cli target/release/raddle

A figure is the CPU time of the best of several frames, on one thread. For a network it also gives
the multiply-adds in a second. `--write` saves the shaders, so that a player can run them too.
"""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path

from hook_shaders import SHADERS, shader

PICTURE = "X 9 / sin Y 13 / cos * 80 * 120 + X 7919 * Y Y * 31 * + 17 % +"


def run(command: list[str]) -> tuple[list[float], float]:
    """The milliseconds to compile, for the first frame and for the best, and the peak MiB."""
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    assert process.stderr is not None
    report = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(report)
    times = re.findall(r"([\d.]+) ms", report.splitlines()[-1])
    return [float(time) for time in times], usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cli", required=True)
    parser.add_argument("--only", nargs="+", choices=SHADERS, default=list(SHADERS))
    parser.add_argument("--size", type=int, nargs=2, default=[1920, 1080], help="of the source")
    parser.add_argument("--repeat", default="3")
    parser.add_argument("--write", type=Path, metavar="DIR")
    args = parser.parse_args()
    width, height = args.size

    print(f"{'':16}{'kB':>6}{'compile':>9}{'first':>9}{'best':>9}{'MiB':>6}{'10^9/s':>8}")
    with tempfile.TemporaryDirectory() as temporary:
        folder, source = args.write or Path(temporary), f"{temporary}/in.y4m"
        make = [args.cli, "run", "-e", PICTURE, "-o", source, "--size", f"{width}x{height}"]
        subprocess.run(make, check=True)
        for name in args.only:
            case, path = shader(name), folder / f"{name}.glsl"
            path.write_text(case.text)
            command = [args.cli, "run", str(path), source, "-o", f"{temporary}/out.y4m", "--time"]
            command += ["--size", f"{width * case.scale}x{height * case.scale}"]
            command += ["--scaler", "bilinear", "--threads", "1", "--repeat", args.repeat]
            times, memory = run(command)
            rate = f"{case.products * width * height / times[2] / 1e6:.0f}" if case.products else ""
            figures = "".join(f"{time:9.1f}" for time in times)
            print(f"{name:16}{len(case.text) // 1000:6}{figures}{memory:6.0f}{rate:>8}")


if __name__ == "__main__":
    main()
