"""PNG files for notebooks, written here so that the package needs only NumPy."""

import struct
import zlib

import numpy as np
from numpy.typing import NDArray

_SMALLEST_SIDE = 256


def png(pixels: NDArray[np.uint8]) -> bytes:
    """Encodes (height, width, 3) pixels, and enlarges a picture that would be too small to see."""
    zoom = max(1, _SMALLEST_SIDE // max(pixels.shape[:2]))
    pixels = pixels.repeat(zoom, axis=0).repeat(zoom, axis=1)
    height, width, _ = pixels.shape
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels)),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
