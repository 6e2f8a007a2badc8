#!/usr/bin/env python3
"""Runs shaders as glslc and as Raddle compile them, on Vulkan, and compares what they write.

    compare.py RADDLE MANIFEST [--match TEXT]

MANIFEST has tab-separated columns: file, stage, tier and glslc's flags. A compute shader runs one
workgroup on seeded buffers and images. A vertex or fragment shader gets made-up partners, and they
draw seeded triangles off screen. Raddle's code runs with and without -O.

Test shaders often read what they never wrote. So where results differ, glslc's code is run again
with every variable zeroed first, as is Raddle's; a shader that then agrees counts as `undefined`.

Needs glslc, and the Python package `vulkan`.
"""

from __future__ import annotations

import argparse
import csv
import math
import multiprocessing
import struct
import subprocess
import sys
from collections import Counter
from multiprocessing.connection import Connection
from pathlib import Path

import reflect
from device import Run
from reflect import Module, Slot, Unsupported

SECONDS = 20
PARTNERS = {
    "vert": """layout(location = 0) in vec4 seed;
        void main() { BODY gl_Position = vec4(seed.xy * 3 - 1.5, seed.z, 1); }""",
    "geom": """layout(triangles) in; layout(points, max_vertices = 1) out;
        layout(location = 0) out vec4 sum;
        void main() {
            sum = vec4(0); BODY
            gl_Position = vec4((gl_PrimitiveIDIn + 0.5) / 16 - 1, 1.0 / 32, 0, 1);
            gl_PointSize = 1; EmitVertex();
        }""",
    "frag": """layout(location = 0) in vec4 sum; layout(location = 0) out vec4 color;
        void main() { color = sum; }""",
}


def build(command: list[str], source: str = "") -> bytes:
    arguments = [*command, "--target-env=vulkan1.3", "-o", "-"]
    return subprocess.run(arguments, input=source.encode(), capture_output=True, check=True).stdout


def partner(raddle: str, stage: str, slots: list[Slot], has_position: bool = False) -> bytes:
    """A vertex shader that feeds these slots, or a geometry shader that sums them into one pixel
    for each triangle, or a fragment shader that shows that sum."""
    declarations, body = [], ["sum += gl_in[0].gl_Position;"] * has_position
    for index, slot in enumerate(slots):
        scalar, prefix = {"f": ("float", ""), "i": ("int", "i"), "I": ("uint", "u")}[slot.kind]
        ty = scalar if slot.count == 1 else f"{prefix}vec{slot.count}"
        place = f"layout(location = {slot.location}, component = {slot.component})"
        if stage == "vert":
            declarations.append(f"{place} {'flat' * (slot.kind != 'f')} out {ty} v{index};")
            scale = 1 if slot.kind == "f" else 4
            body.append(f"v{index} = {ty}(fract(seed * {index + 1}.37) * {scale});")
        else:
            declarations.append(f"{place} in {ty} v{index}[];")
            body.append(f"sum += vec4(v{index}[0]{', 0' * (4 - slot.count)}) * {index + 2};")
    source = PARTNERS[stage].replace("BODY", "\n".join(body))
    source = "\n".join(["#version 450", *declarations, source])
    return build([raddle, "compile", f"-fshader-stage={stage}", "-"], source)


def execute(raddle: str, stage: str, module: Module, code: bytes, results: Connection) -> None:
    try:
        run = Run()
        if stage == "comp":
            run.compute(module, code)
        elif stage == "vert":
            has_position = any(it.get(reflect.BUILT_IN) == 0 for it in module.decorations.values())
            geometry = partner(raddle, "geom", module.slots(reflect.OUTPUT), has_position)
            codes = {"VERTEX": code, "GEOMETRY": geometry, "FRAGMENT": partner(raddle, "frag", [])}
            run.draw(module, codes, module.slots(reflect.INPUT), [])
        else:
            vertex = partner(raddle, "vert", module.slots(reflect.INPUT))
            codes = {"VERTEX": vertex, "FRAGMENT": code}
            run.draw(module, codes, [Slot(0, 0, "f", 4)], module.slots(reflect.OUTPUT))
        before = run.read()
        run.submit()
        after = run.read()
        results.send((after, after != before))
    except Unsupported as reason:
        results.send(reason)


def outcome(raddle: str, stage: str, module: Module, code: bytes) -> tuple[list[float], bool]:
    """What the shader leaves, and whether that is a change. Drivers crash, so this forks."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=execute, args=(raddle, stage, module, code, sender))
    child.start()
    sender.close()
    try:
        result = receiver.recv() if receiver.poll(SECONDS) else Unsupported("it runs too long")
    except EOFError:
        result = Unsupported("the driver fails")
    child.kill()
    child.join()
    if isinstance(result, Unsupported):
        raise result
    return result[0], result[1]


def zeroed(code: bytes) -> bytes:
    """The module with a zero initializer on each local, private, shared or output variable."""
    words = list(struct.unpack(f"<{len(code) // 4}I", code))
    pointers: dict[int, int] = {}
    result, at = words[:5], 5
    while at < len(words):
        instruction = words[at : at + (words[at] >> 16)]
        op, at = words[at] & 0xFFFF, at + len(instruction)
        if op == reflect.VARIABLE and len(instruction) == 4 and instruction[1] in pointers:
            instruction = [5 << 16 | op, *instruction[1:], pointers[instruction[1]]]
        result += instruction
        if op == reflect.POINTER and instruction[2] in (3, 4, 6, 7):
            pointers[instruction[1]] = result[3]
            result += [3 << 16 | 46, instruction[3], result[3]]
            result[3] += 1
    return struct.pack(f"<{len(result)}I", *result)


def agree(ours: list[float], theirs: list[float]) -> bool:
    """Integers must be equal. Floats may differ in rounding, since folding and fusing do."""
    return all(
        a == b
        or (
            isinstance(a, float)
            and ((a != a and b != b) or math.isclose(a, b, rel_tol=2e-3, abs_tol=1e-4))
        )
        for a, b in zip(ours, theirs, strict=True)
    )


def judge(raddle: str, stage: str, arguments: list[str]) -> str:
    reference = build(["glslc", *arguments])
    module = Module(reference)
    try:
        expected, has_effect = outcome(raddle, stage, module, reference)
    except Unsupported as reason:
        return f"skipped: {reason}"
    if not has_effect:
        return "writes nothing"
    plain, optimized = (build([raddle, "compile", *arguments, *it]) for it in ([], ["-O"]))

    def gives(code: bytes, wanted: list[float]) -> bool:
        try:
            return agree(outcome(raddle, stage, module, code)[0], wanted)
        except Unsupported:
            return False

    if gives(plain, expected) and gives(optimized, expected):
        return "same"
    expected = outcome(raddle, stage, module, zeroed(reference))[0]
    command = [raddle, "compile", "--spirv", "-O", "-", "-o", "-"]
    optimized = subprocess.run(command, input=zeroed(plain), capture_output=True, check=True).stdout
    if not gives(zeroed(plain), expected):
        return "DIFFERENT"
    return "undefined" if gives(optimized, expected) else "DIFFERENT with -O"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("raddle")
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--match", default="", help="only files whose path contains this")
    options = parser.parse_args()
    counts: Counter[tuple[str, str]] = Counter()
    for row in csv.DictReader(options.manifest.read_text().splitlines(), delimiter="\t"):
        stage, path = row["stage"], options.manifest.parent / row["file"]
        if (
            stage in ("comp", "vert", "frag")
            and row["tier"] != "rare"
            and options.match in row["file"]
        ):
            arguments = [*row["flags"].split(), f"-fshader-stage={stage}", str(path)]
            verdict = judge(options.raddle, stage, arguments)
            counts[verdict, stage] += 1
            print(f"{row['file']}: {verdict}", flush=True)
    for (verdict, stage), count in sorted(counts.items()):
        print(f"{count:4} {stage} {verdict}")
    return int(any(verdict.startswith("DIFFERENT") for verdict, _ in counts))


if __name__ == "__main__":
    sys.exit(main())
