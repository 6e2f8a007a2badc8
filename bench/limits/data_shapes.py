"""Hard shapes of the arrays and pictures that a dispatch reads, and of glslang's limits."""

import struct
import zlib

from common import Refused, Shapes, each


def npy(descr: str, shape: str, data: bytes = b"", *, fortran: bool = False) -> bytes:
    """An array in version 2 of NumPy's format."""
    header = f"{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n".encode()
    return b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header + data


def png(width: int, height: int, bits: int, channels: int, rows: int | None = None) -> bytes:
    """A black picture of gray or of RGBA, which may have fewer rows than it says."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBxxx", width, height, bits, 0 if channels == 1 else 6)
    packer, row = zlib.compressobj(1), bytes(1 + width * channels * bits // 8)
    data = b"".join(packer.compress(row) for _ in range(rows or height)) + packer.flush()
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + data) + chunk(b"IEND")


def tiff(width: int, height: int) -> bytes:
    """The tags of a gray picture in one strip, without its samples."""
    tags = {256: width, 257: height, 258: 8, 259: 1, 262: 1, 273: 8, 278: height, 279: 1}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)


def jpeg(side: int) -> bytes:
    """The headers of a gray square."""
    frame = b"\xff\xc0\0\x0b\x08" + struct.pack(">HH", side, side) + b"\1\1\x11\0"
    return b"\xff\xd8" + frame + b"\xff\xda\0\x08\1\1\0\0\x3f\0\xff\xd9"


def exr(side: int) -> bytes:
    """The header of a square with one channel of halves."""
    window = struct.pack("<4i", 0, 0, side - 1, side - 1)
    attributes = [
        (b"channels\0chlist", b"Y\0" + struct.pack("<4i", 1, 0, 1, 1) + b"\0"),
        (b"compression\0compression", b"\0"),
        (b"dataWindow\0box2i", window),
        (b"displayWindow\0box2i", window),
        (b"lineOrder\0lineOrder", b"\0"),
    ]
    header = b"".join(name + b"\0" + struct.pack("<I", len(it)) + it for name, it in attributes)
    return b"v/1\1\2\0\0\0" + header + bytes(1 + 8 * side)


SHAPES: Shapes = {
    "plain.npy": (3_000_000, lambda n: npy("'>f4'", f"({n},)", bytes(4 * n))),
    "fortran.npy": (1000, lambda n: npy("'<f4'", f"({n}, 1000)", bytes(4000 * n), fortran=True)),
    "axes.npy": (
        400,
        lambda n: npy("'|u1'", f"({'1,' * n} {n}, 1000)", bytes(1000 * n), fortran=True),
    ),
    "fields.npy": (
        80,
        lambda n: npy(
            "[" + each(n, '("~", ">V0"),') + "('a', '>u2')]", f"({n}000,)", bytes(2000 * n)
        ),
    ),
    "wide.png": (400, lambda n: png(n, 2000, 16, 4)),
    "plain.pgm": (400_000, lambda n: f"P2 1000 {n // 1000} 255\n" + "127 " * n),
    "settings.conf": (100_000, lambda n: "MaxDrawBuffers 8\n" * n),
}

REFUSED: Refused = {
    "huge.npy": lambda: npy("'<f4'", "(65536, 65536)"),
    "short.npy": lambda: npy("'|u1'", "(2147483647,)"),
    "header.npy": lambda: b"\x93NUMPY\2\0\xff\xff\xff\xff{",
    "brackets.npy": lambda: npy("[(" * 4000, "()"),
    "hidden-brackets.npy": lambda: npy("[']'," * 3000, "()"),
    "sets.npy": lambda: npy("{" * 8 + "1," * 5000, "()"),
    "huge.png": lambda: png(20_000, 20_000, 8, 1, 1),
    "texels.png": lambda: png(16_384, 16_384, 16, 4),
    "converted.png": lambda: png(16_384, 16_384, 8, 1),
    "huge.pgm": lambda: "P5 20000 20000 255\n",
    "comments.pgm": lambda: "P5\n" + "# a\n" * (20 << 20),
    "huge.tif": lambda: tiff(20_000, 20_000),
    "huge.jpg": lambda: jpeg(20_000),
    "huge.exr": lambda: exr(20_000),
    "binary.conf": lambda: b"\xff" * (500 << 20),
}
