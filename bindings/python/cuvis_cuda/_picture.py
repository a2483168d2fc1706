"""A small picture of a cube, for notebooks."""

import re
import struct
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._geometry import Geometry

_PRIMARIES = np.array([640, 550, 460])  # nanometres
_TOLERANCE = 40
_LARGEST_SIDE = 512
_SMALLEST_SIDE = 256


def bands_to_show(
    channels: int, wavelengths: NDArray[np.float64] | None, default_bands: str | None
) -> list[int]:
    """Red, green and blue: the true colours, else the header's choice, else spread out."""
    if wavelengths is not None:
        distances = abs(wavelengths[:, None] - _PRIMARIES)
        if (distances.min(axis=0) <= _TOLERANCE).all():
            return [int(band) for band in distances.argmin(axis=0)]
    named = [int(band) - 1 for band in re.findall(r"([0-9]{1,9})[.0-9]*", default_bands or "")]
    if len(named) in (1, 3) and all(0 <= band < channels for band in named):
        return (named * 3)[:3]
    return [channels * 5 // 6, channels // 2, channels // 6]


def no_data_value(spelled: str | None, dtype: np.dtype[Any]) -> float:
    """A header's `data ignore value` as an element holds it; else NaN, which equals nothing."""
    try:
        value = float((spelled or "").strip("{} "))
    except ValueError:
        return np.nan
    with np.errstate(over="ignore"):
        return float(dtype.type(value)) if dtype.kind == "f" else value


def sample(
    form: Geometry, bands: list[int], download: Callable[[NDArray[Any], int], None]
) -> NDArray[np.float64]:
    """Downloads only the lines that the picture shows, since a cube may be gigabytes."""
    step = -(-max(form.width, form.height) // _LARGEST_SIDE)

    def read(first: int, count: int) -> NDArray[Any]:
        elements = np.empty(count, form.dtype)
        download(elements, first * form.dtype.itemsize)
        return elements

    def line(y: int) -> NDArray[Any]:
        if form.layout_name == "bip":
            count = form.width * form.channels
            return read(y * count, count).reshape(form.width, -1)[::step, bands]
        by_line = form.layout_name == "bil"
        rows = [y * form.channels + band if by_line else band * form.height + y for band in bands]
        return np.stack([read(row * form.width, form.width)[::step] for row in rows], axis=1)

    return np.array([line(y) for y in range(0, form.height, step)], np.float64)


def _stretched(band: NDArray[np.float64]) -> NDArray[np.uint8]:
    known = band[np.isfinite(band)]
    low, high = np.percentile(known, [2, 98]) if known.size else (0, 0)
    with np.errstate(all="ignore"):
        levels = np.nan_to_num((band - low) / (high - low)).clip(0, 1)
    return np.asarray(np.rint(levels * 255), np.uint8)


def png(colours: NDArray[np.float64]) -> bytes:
    pixels = np.stack([_stretched(colours[..., band]) for band in range(3)], axis=2)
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
