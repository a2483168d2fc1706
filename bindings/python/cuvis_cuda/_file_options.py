"""The options of loads and saves, between Python's terms and the library's."""

import os
from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from ._base import choice
from ._errors import ArgumentError

PathLike: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
# Called with the bytes that are done and their total. Returning False cancels the work.
Progress: TypeAlias = Callable[[int, int], bool | None]
# The order of an array's axes: letters as in "chw", a layout's name, or the axes' names.
Axes: TypeAlias = str | Sequence[str]
Compression: TypeAlias = Literal["none", "deflate"] | None

_LETTERS = {"lines": "h", "rows": "h", "samples": "w", "columns": "w"}


def axes_text(axes: Axes | None) -> str:
    """Returns "" for None."""
    if axes is None:
        return ""
    if not axes or not all(isinstance(name, str) and name for name in axes):
        raise ArgumentError(f"axes is {axes!r}; give the array's own order, such as 'chw'")
    return "".join(_LETTERS.get(name, name[0]) for name in axes)


def compression_number(compression: Compression) -> int:
    return choice("compression", compression or "none", ("none", "deflate"))
