"""Compare `raddle reflect` with spirv-cross on SPIR-V files.

Both answers are reduced to the same facts: each resource's set, binding, descriptor type, lengths
and layout; the push constants; inputs and outputs; specialization constants; the workgroup size;
and which resources the code uses. Exits with 1 if any fact differs.
"""

import argparse
import json
import math
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Fact = tuple[Any, ...]

DESCRIPTORS = {
    "ubos": "uniform_buffer",
    "ssbos": "storage_buffer",
    "textures": "combined_image_sampler",
    "separate_images": "sampled_image",
    "separate_samplers": "sampler",
    "images": "storage_image",
    "subpass_inputs": "input_attachment",
    "acceleration_structures": "acceleration_structure",
}


def our_layout(members: list[Json]) -> Fact:
    def member(it: Json) -> Fact:
        inner = our_layout(it["members"]) if "members" in it else it["type"]
        array = it.get("array", [])
        return (
            it["offset"],
            "reference" if "reference" in it else inner,
            tuple(our_length(dimension) for dimension in array),
            array[0].get("stride") if array else None,
            it.get("matrix_stride"),
            it.get("row_major", False),
        )

    return tuple(map(member, members))


def our_length(dimension: Json) -> int | str:
    return "specialized" if "constants" in dimension else dimension["length"] or 0


def our_facts(ours: Json) -> Iterator[Fact]:
    for descriptor_set in ours["sets"]:
        for binding in descriptor_set["bindings"]:
            for it in binding["resources"]:
                place = descriptor_set["set"], binding["binding"]
                lengths = tuple(map(our_length, it.get("array", [])))
                block = it.get("block")
                layout = block and (block["size"], our_layout(block["members"]))
                yield "resource", place, it["descriptor_type"], lengths, layout
    for it in ours["push_constants"]:
        yield "push constants", our_layout(it["block"]["members"])
    for it in ours["specialization_constants"]:
        yield "constant", it["id"], it["type"], rounded(it["default"], it["type"])
    for entry in ours["entry_points"]:
        yield "entry point", entry["name"]
        if entry["stage"] == "compute":
            constants = entry.get("workgroup_size_constants", [[], [], []])
            # Beside an axis that is specialized, spirv-cross may write a fixed size as 0.
            fixed = [0, 0, 0] if any(constants) else entry["workgroup_size"]
            sizes = zip(fixed, constants, strict=True)
            yield "workgroup", tuple(("id", *ids) if ids else size for size, ids in sizes)
        for side in "inputs", "outputs":
            for it in entry[side]:
                yield side, it["location"], "struct" if "members" in it else it["type"]


def their_lengths(it: Json) -> Fact:
    pairs = zip(it.get("array", []), it.get("array_size_is_literal", []), strict=True)
    return tuple(length if is_literal else "specialized" for length, is_literal in pairs)[::-1]


def their_layout(types: Json, name: str) -> Fact:
    def member(it: Json) -> Fact:
        if it.get("physical_pointer") or "members" not in types.get(it["type"], {"members": []}):
            inner: Fact | str = "reference"
        else:
            inner = their_layout(types, it["type"]) if it["type"] in types else it["type"]
        is_matrix = "mat" in it["type"]
        return (
            it["offset"],
            inner,
            their_lengths(it),
            it.get("array_stride") if "array" in it else None,
            it.get("matrix_stride") if is_matrix else None,
            it.get("row_major", False) and is_matrix,
        )

    return tuple(map(member, types[name]["members"]))


def their_resources(theirs: Json) -> Iterator[tuple[str, Json]]:
    for key, kind in DESCRIPTORS.items():
        for it in theirs.get(key, []):
            texels = "storage_texel_buffer" if key == "images" else "uniform_texel_buffer"
            yield texels if it["type"].endswith("Buffer") else kind, it


def their_facts(theirs: Json) -> Iterator[Fact]:
    types = theirs.get("types", {})
    for kind, it in their_resources(theirs):
        layout = (it["block_size"], their_layout(types, it["type"])) if "block_size" in it else None
        yield "resource", (it["set"], it["binding"]), kind, their_lengths(it), layout
    for it in theirs.get("push_constants", []):
        yield "push constants", their_layout(types, it["type"])
    for it in theirs.get("specialization_constants", []):
        yield "constant", it["id"], it["type"], rounded(it.get("default_value"), it["type"])
    for entry in theirs["entryPoints"]:
        yield "entry point", entry["name"]
        if entry["mode"] == "comp":
            is_id = entry["workgroup_size_is_spec_constant_id"]
            sizes = zip(entry["workgroup_size"], is_id, strict=True)
            facts = (("id", size) if it else 0 if any(is_id) else size for size, it in sizes)
            yield "workgroup", tuple(facts)
    for side in "inputs", "outputs":
        for it in theirs.get(side, []):
            members = types.get(it["type"], {}).get("members", [])
            located = [each["location"] for each in [it, *members] if "location" in each]
            if located:
                yield side, min(located), "struct" if members else it["type"]


def our_uses(ours: Json) -> Iterator[Fact]:
    for it in ours["sets"]:
        yield from (
            ("used", it["set"], each["binding"]) for each in it["bindings"] if each["stages"]
        )


def their_uses(file: Path) -> set[Fact] | None:
    """From SPIR-V 1.4 on, Vulkan counts all that an entry point lists, and spirv-cross does not."""
    if file.read_bytes()[5] >= 4:
        return None
    command = ["spirv-cross", str(file), "-V", "--dump-resources", "--remove-unused-variables"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        return None
    places = re.findall(r"\(Set : (\d+)\) \(Binding : (\d+)\)", result.stderr)
    return {("used", int(number), int(binding)) for number, binding in places}


def rounded(value: float | None, type_name: str) -> float | None:
    """spirv-cross gives defaults of 32 bits only, and writes floats with other digits."""
    if value is None or type_name not in ("bool", "int", "uint", "float"):
        return None
    return float(f"{value:.5g}") if type_name == "float" and math.isfinite(value) else value


def answer(*command: str | Path) -> Json | None:
    result = subprocess.run(command, capture_output=True, check=False)
    return None if result.returncode else json.loads(result.stdout)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--raddle", default="target/release/raddle")
    args = parser.parse_args()
    counts: Counter[str] = Counter()
    for file in args.files:
        ours = answer(args.raddle, "reflect", file)
        theirs = answer("spirv-cross", file, "--reflect")
        if ours is None or theirs is None:
            outcome = "only raddle reads" if ours else "raddle refuses"
        else:
            mine, other = set(our_facts(ours)), set(their_facts(theirs))
            if ours["sets"] and (used := their_uses(file)) is not None:
                mine, other = mine | set(our_uses(ours)), other | used
            counts["facts that agree"] += len(mine & other)
            outcome = "same" if mine == other else "different"
            for fact in sorted(mine ^ other, key=str):
                print(f"{file.name}: {'raddle' if fact in mine else 'spirv-cross'}: {fact}")
        if outcome == "raddle refuses":
            print(f"{file.name}: {outcome}")
        counts[outcome] += 1
    print(", ".join(f"{name}: {count}" for name, count in counts.items()))
    return int(counts["different"] > 0)


if __name__ == "__main__":
    sys.exit(main())
