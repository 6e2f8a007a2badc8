"""Reads from a SPIR-V module what it takes to run it: descriptors, inputs, outputs and layouts."""

from __future__ import annotations

import random
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

INT, FLOAT, VECTOR, MATRIX, IMAGE, SAMPLER, SAMPLED_IMAGE = range(21, 28)
ARRAY, RUNTIME_ARRAY, STRUCT, POINTER, CONSTANT, SPEC_CONSTANT, VARIABLE = (
    28,
    29,
    30,
    32,
    43,
    50,
    59,
)
DECORATE, MEMBER_DECORATE = 71, 72
ROW_MAJOR, ARRAY_STRIDE, MATRIX_STRIDE, BUILT_IN = 4, 6, 7, 11
LOCATION, COMPONENT, BINDING, SET, OFFSET = 30, 31, 33, 34, 35
HANDLE, INPUT, UNIFORM, OUTPUT, PUSH_CONSTANT, STORAGE = 0, 1, 2, 3, 9, 12


class Unsupported(Exception):
    """The shader needs something that this harness does not provide."""


@dataclass(frozen=True)
class Slot:
    """A scalar or vector of an input or output. `kind` is its letter for `struct`."""

    location: int
    component: int
    kind: str
    count: int


class Module:
    def __init__(self, code: bytes) -> None:
        words = struct.unpack(f"<{len(code) // 4}I", code)
        self.definitions: dict[int, tuple[int, Sequence[int]]] = {}
        self.decorations: dict[int | tuple[int, int], dict[int, int]] = defaultdict(dict)
        at = 5
        while at < len(words):
            op, rest = words[at] & 0xFFFF, words[at + 1 : at + (words[at] >> 16)]
            at += len(rest) + 1
            if op == DECORATE:
                self.decorations[rest[0]][rest[1]] = rest[-1]
            elif op == MEMBER_DECORATE:
                self.decorations[rest[0], rest[1]][rest[2]] = rest[-1]
            elif INT <= op <= POINTER:
                self.definitions[rest[0]] = op, rest[1:]
            elif op in (CONSTANT, SPEC_CONSTANT, VARIABLE):
                self.definitions[rest[1]] = op, (rest[0], *rest[2:])

    def get(self, name: int) -> tuple[int, Sequence[int]]:
        if name not in self.definitions:
            raise Unsupported("a computed size or an unusual type")
        return self.definitions[name]

    def variables(self, *classes: int) -> Iterator[tuple[int, int, dict[int, int]]]:
        """The storage class, type and decorations of each global in these classes."""
        for name, (op, rest) in self.definitions.items():
            if op == VARIABLE and rest[1] in classes:
                yield rest[1], self.get(rest[0])[1][1], self.decorations[name]

    def kind(self, scalar: int) -> str:
        op, rest = self.get(scalar)
        letters = "_efd" if op == FLOAT else "bhiq" if rest[1] else "BHIQ"
        return letters[rest[0].bit_length() - 4]

    def scalars(
        self, ty: int, start: int, end: int, member: dict[int, int]
    ) -> Iterator[tuple[int, str]]:
        """The offset and kind of each scalar of a type with a layout, as far as `end`."""
        op, rest = self.get(ty)
        if op in (INT, FLOAT):
            if start + struct.calcsize(self.kind(ty)) <= end:
                yield start, self.kind(ty)
        elif op == STRUCT:
            for index, part in enumerate(rest):
                own = self.decorations[ty, index]
                yield from self.scalars(part, start + own[OFFSET], end, own)
        elif op == POINTER:
            raise Unsupported("buffer references")
        else:
            if op in (ARRAY, RUNTIME_ARRAY):
                stride = self.decorations[ty][ARRAY_STRIDE]
                count = self.get(rest[1])[1][1] if op == ARRAY else end
            else:
                scalar = rest[0] if op == VECTOR else self.get(rest[0])[1][0]
                is_strided = (op == MATRIX) != (ROW_MAJOR in member)
                size = struct.calcsize(self.kind(scalar))
                stride, count = member.get(MATRIX_STRIDE, size) if is_strided else size, rest[1]
            for offset in range(start, min(end, start + count * stride), stride):
                yield from self.scalars(rest[0], offset, end, member)

    def slots(self, side: int) -> list[Slot]:
        """The inputs or outputs that are not built in."""
        found: list[Slot] = []

        def walk(ty: int, decorations: dict[int, int], location: int) -> int:
            op, rest = self.get(ty)
            location = decorations.get(LOCATION, location)
            if op == STRUCT:
                for index, part in enumerate(rest):
                    if BUILT_IN not in self.decorations[ty, index]:
                        location = walk(part, self.decorations[ty, index], location)
                return location
            if op in (ARRAY, MATRIX):
                for _ in range(rest[1] if op == MATRIX else self.get(rest[1])[1][1]):
                    location = walk(rest[0], {COMPONENT: decorations.get(COMPONENT, 0)}, location)
                return location
            kind, count = (self.kind(rest[0]), rest[1]) if op == VECTOR else (self.kind(ty), 1)
            if kind not in "fiI" or location >= 28:
                raise Unsupported("inputs or outputs that are too many or not 32 bits wide")
            found.append(Slot(location, decorations.get(COMPONENT, 0), kind, count))
            return location + 1

        for _, ty, decorations in self.variables(side):
            if BUILT_IN not in decorations:
                walk(ty, decorations, 0)
        return found


def sample(kind: str, rng: random.Random) -> float:
    """A tame number: small enough to index with, and seldom zero."""
    return rng.uniform(0.1, 0.9) if kind in "efd" else rng.choice((0, 1, 1, 2, 3))
