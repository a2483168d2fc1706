"""Choices of bands, lines and columns, between Python's terms and the library's."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._base import unsigned
from ._errors import ArgumentError
from ._sources import host_array

# As NumPy indexes one axis: a number, several, a slice or a mask.
Indices: TypeAlias = int | Sequence[int] | slice | NDArray[Any]
Numbers: TypeAlias = float | Sequence[float] | NDArray[Any]
# None leaves that end open.
Interval: TypeAlias = tuple[float | None, float | None]


def numbers_in(what: str, given: Numbers | None) -> list[float]:
    """Returns [] for None. An empty list is refused, since the library takes it for none given."""
    if given is None:
        return []
    array = host_array(given)
    if array.size == 0:
        raise ArgumentError(f"{what} is empty")
    return [float(number) for number in array.flat]


def ends_of(what: str, interval: Interval) -> tuple[float, float]:
    if np.shape(np.array(interval, object)) != (2,):
        raise ArgumentError(f"{what} is {interval!r}; give (low, high), with None for an open end")
    low, high = interval
    return -np.inf if low is None else float(low), np.inf if high is None else float(high)


def _range_of(what: str, part: slice, size: int) -> range:
    """Resolves a slice. Unlike NumPy, it refuses one past the end, whose shape would surprise."""
    if any(end is not None and abs(end) > size for end in (part.start, part.stop)):
        raise ArgumentError(f"{what} is {part}, and the image has {size} {what}")
    return range(size)[part]


def span_of(what: str, part: slice | None, size: int | None) -> tuple[int, int]:
    """The first of some lines or columns, and their count, where 0 reaches to the edge.

    Without the `size`, the slice must not count from the end.
    """
    if part is None:
        return 0, 0
    if not isinstance(part, slice) or part.step not in (None, 1):
        raise ArgumentError(f"{what} is {part!r}; give a slice without a step")
    start, stop = operator.index(part.start or 0), part.stop
    if size is not None:
        chosen = _range_of(what, part, size)
        start, stop = chosen.start, chosen.stop
    if stop is not None and stop <= start:
        raise ArgumentError(f"{what} is {part}, which is empty")
    return unsigned(what, start), 0 if stop is None else unsigned(what, stop - start)


def _indices_of(bands: Indices, count_bands: Callable[[], int]) -> list[int]:
    if isinstance(bands, slice):
        return list(_range_of("bands", bands, count_bands()))
    array = np.atleast_1d(host_array(bands))
    if array.ndim > 1 or (array.size > 0 and array.dtype.kind not in "biu"):
        raise ArgumentError(f"bands is {bands!r}; give indices, or nanometres as wavelengths=")
    if array.dtype.kind == "b":
        if array.size != (count := count_bands()):
            raise ArgumentError(f"bands is a mask of {array.size}, and the image has {count} bands")
        array = np.flatnonzero(array)
    indices = [int(index) for index in array]
    if (least := min(indices, default=0)) >= 0:
        return indices
    if -least > (count := count_bands()):
        raise ArgumentError(f"band {least} was asked for, and the image has {count} bands")
    return [index + count if index < 0 else index for index in indices]


def bands_of(
    bands: Indices | None,
    wavelengths: Numbers | None,
    wavelength_range: Interval | None,
    count_bands: Callable[[], int],
) -> _core.Bands:
    """Builds a choice of bands. `count_bands` may read a header, so it is called only if needed."""
    indices = [] if bands is None else _indices_of(bands, count_bands)
    if bands is not None and not indices:
        raise ArgumentError(f"bands is {bands!r}, which picks none")
    ends = None if wavelength_range is None else ends_of("wavelength_range", wavelength_range)
    return _core.Bands(indices, numbers_in("wavelengths", wavelengths), ends)
