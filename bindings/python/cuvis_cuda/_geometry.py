"""Shapes, element types and descriptions, between NumPy's terms and the library's."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._base import choice, unsigned
from ._errors import ArgumentError

Layout = Literal["bip", "bil", "bsq"]
LAYOUTS: tuple[Layout, ...] = get_args(Layout)
# NumPy's, CuPy's, JAX's or PyTorch's, or a name.
ElementType: TypeAlias = DTypeLike | Any
# Values are text, numbers, or lists of those.
Metadata: TypeAlias = Mapping[str, object]

# The names of all formats. Their numbers start at 1, and the first unused one is named "unknown".
_FORMATS = tuple(itertools.takewhile("unknown".__ne__, map(_core.format_name, itertools.count(1))))
_DTYPES = tuple(np.dtype(name) for name in _FORMATS)
AXES_OF = {"bip": "hwc", "bil": "hcw", "bsq": "chw"}


def format_of(dtype: ElementType) -> int:
    try:
        name = "None" if dtype is None else np.dtype(dtype).name
    except TypeError:
        name = str(dtype).removeprefix("torch.")
    return 1 + choice("element type of an image", name, _FORMATS)


def is_element_type(dtype: np.dtype[Any]) -> bool:
    return dtype.name in _FORMATS


def dtype_of(dtype: ElementType) -> np.dtype[Any]:
    return _DTYPES[format_of(dtype) - 1]


def wavelengths_of(description: _core.Description) -> NDArray[np.float64] | None:
    return np.array(nanometres) if (nanometres := description.wavelengths) else None


def _header_value(key: str, value: object) -> str:
    """Formats a metadata value as text, with a list in braces as ENVI writes it."""
    plain = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(plain, str | bytes | Mapping) or not isinstance(plain, Iterable):
        return str(value)
    items = [str(item) for item in plain]
    listed = ", ".join(items)
    # Spectral Python splits nested lists at their commas too, so an item may hold a lone brace as
    # long as the braces pair up across the whole list.
    depths = [
        0,
        *itertools.accumulate(1 if mark == "{" else -1 for mark in re.findall("[{}]", listed)),
    ]
    forbidden = set(",") if min(depths) == depths[-1] == 0 else set(",{}")
    for item in items:
        if set(item) & forbidden:
            raise ArgumentError(f"{item!r} in the list {key!r} holds a comma or an unpaired brace")
    return "{" + listed + "}"


def entries_of(metadata: Metadata | None) -> list[tuple[str, str]]:
    if metadata and not hasattr(metadata, "items"):
        raise ArgumentError(f"metadata is a {type(metadata).__name__}; give a mapping")
    return [(key, _header_value(key, value)) for key, value in (metadata or {}).items()]


class Geometry(NamedTuple):
    """An image's size, with its format and layout as the C constants."""

    width: int
    height: int
    channels: int
    format: int
    layout: int

    @classmethod
    def of(cls, shape: Sequence[int], dtype: ElementType, layout: Layout) -> "Geometry":
        layout_number = choice("layout", layout, LAYOUTS)
        if len(shape) not in (2, 3):
            raise ArgumentError(
                f"the shape {tuple(shape)} has {len(shape)} axes; an image has 3, or 2 for one band"
            )
        axes = AXES_OF[layout] if len(shape) == 3 else "hw"
        extent = {a: unsigned("an extent", n) for a, n in zip(axes, shape, strict=True)}
        return cls(extent["w"], extent["h"], extent.get("c", 1), format_of(dtype), layout_number)

    @classmethod
    def of_channel(
        cls, shape: Sequence[int | None], dtype: ElementType, layout: Layout
    ) -> "Geometry":
        """As `of`, but a first extent of None makes it that of lines, with a height of 0."""
        extents = [extent for extent in shape if extent is not None]
        if len(extents) == len(shape):
            if (geometry := cls.of(extents, dtype, layout)).height == 0:
                raise ArgumentError(f"the shape {tuple(shape)} is empty; for lines, give None")
            return geometry
        if layout == "bsq":
            raise ArgumentError("lines cannot be in the layout 'bsq'; choose 'bil' or 'bip'")
        if list(shape[1:]) != extents:
            raise ArgumentError(f"the shape is {tuple(shape)}; only its first extent may be None")
        return cls.of([0, *extents], dtype, layout)

    @property
    def layout_name(self) -> Layout:
        return LAYOUTS[self.layout]

    @property
    def shape(self) -> tuple[int, ...]:
        extent = {"w": self.width, "h": self.height, "c": self.channels}
        return tuple(extent[axis] for axis in AXES_OF[self.layout_name])

    @property
    def channel_shape(self) -> tuple[Any, ...]:
        """As `shape`, but with None for the height of lines."""
        return self.shape if self.height else (None, *self.shape[1:])

    @property
    def dtype(self) -> np.dtype[Any]:
        return _DTYPES[self.format - 1]

    def described(
        self,
        wavelengths: Iterable[float] | None,
        metadata: Metadata | None,
        comments: str | None = None,
    ) -> _core.Description:
        nanometres = [] if wavelengths is None else [float(each) for each in wavelengths]
        return _core.Description(*self, nanometres, entries_of(metadata), comments or "")

    def __str__(self) -> str:
        return f"{self.channel_shape} {self.dtype} {self.layout_name}"


def description_of(
    shape: Sequence[int | None],
    dtype: ElementType,
    layout: Layout = "bip",
    wavelengths: Iterable[float] | None = None,
    metadata: Metadata | None = None,
    comments: str | None = None,
) -> _core.Description:
    """Describes frames or lines from the arguments that `Publisher` takes for them."""
    return Geometry.of_channel(shape, dtype, layout).described(wavelengths, metadata, comments)
