"""A Loader's labels: a mask or a number for each file."""

import itertools
import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._devices import HOST
from ._errors import ArgumentError
from ._loader_cubes import Cube, CubeReader, Rectangle, aligned
from ._making import allocate
from ._operands import path_of
from ._sources import host_array


class Labels:
    def __init__(
        self,
        given: Any,
        scenes: Sequence[Cube],
        patch: tuple[int, int],
        key: str | None,
        dtype: DTypeLike | None,
    ) -> None:
        if isinstance(given, Mapping | set | frozenset):
            raise ArgumentError(
                f"labels is a {type(given).__name__}; give a list in the order of the paths"
            )
        entries = [given] if path_of(given) is not None else list(given)
        if len(entries) != len(scenes):
            raise ArgumentError(f"there are {len(entries)} labels for {len(scenes)} files")
        self._scenes = scenes
        self._masks: list[Cube] = []
        self.shape: tuple[int, ...] = ()
        if all(path_of(entry) is not None for entry in entries):
            self._masks = [_mask_of(*each, key) for each in zip(entries, scenes, strict=True)]
            self.shape = patch
            kinds = {mask.geometry.dtype.kind for mask in self._masks}
        else:
            self._numbers = np.array(
                [_number_in(*each) for each in zip(entries, scenes, strict=True)]
            )
            kinds = {self._numbers.dtype.kind}
        # PyTorch's losses take classes as int64.
        default = "float32" if "f" in kinds else "int64"
        self.dtype: np.dtype[Any] = np.dtype(default if dtype is None else dtype)
        if self.dtype.kind not in "iuf" or not self.dtype.isnative or self.dtype.itemsize > 8:
            raise ArgumentError(f"label_dtype is {self.dtype}; give a type of integers or floats")
        self.sample_bytes = math.prod(self.shape) * self.dtype.itemsize
        self.decoded_bytes = max((mask.decoded_bytes for mask in self._masks), default=0)
        if not self._masks:
            self._cast(self._numbers, [f"the label of {scene.name}" for scene in scenes])

    def read(self, reader: CubeReader, samples: Sequence[tuple[int, int, int]]) -> NDArray[Any]:
        """The labels of samples that are given as (file, line, column)."""
        if not self._masks:
            return self._numbers[[index for index, _, _ in samples]].astype(self.dtype)
        parts = [(self._masks[index], Rectangle(y, x, *self.shape)) for index, y, x in samples]
        buffer = allocate(sum(aligned(mask.bytes_of(part)) for mask, part in parts), HOST)
        offsets, raw = reader.read_into(parts, buffer), buffer.numpy()
        labels = np.empty((len(parts), *self.shape), self.dtype)
        # Masks of one type are cast together, since NumPy gives the GIL up for each cast.
        first = 0
        for dtype, group in itertools.groupby(parts, lambda part: part[0].geometry.dtype):
            masks = [mask for mask, _ in group]
            strides = offsets[first + 1] - offsets[first], self.shape[1] * dtype.itemsize
            values: NDArray[Any] = np.ndarray(
                (len(masks), *self.shape),
                dtype,
                raw.data,
                offsets[first],
                (*strides, dtype.itemsize),
            )
            labels[first : first + len(masks)] = self._cast(values, [mask.name for mask in masks])
            first += len(masks)
        return labels

    def _cast(self, values: NDArray[Any], names: Sequence[str]) -> NDArray[Any]:
        """Refuses values that an integer type would change. Each label has a name."""
        if self.dtype.kind == "f" or np.can_cast(values.dtype, self.dtype):
            return values
        with np.errstate(invalid="ignore"):
            cast = values.astype(self.dtype)
        if (changed := cast != values).any():
            place = tuple(np.argwhere(changed)[0])
            raise ArgumentError(
                f"{names[place[0]]} holds {values[place]}, which is no {self.dtype}"
            )
        return cast


def _mask_of(path: Any, scene: Cube, key: str | None) -> Cube:
    mask = Cube.in_file(path, key)
    width, height, channels = mask.geometry[:3]
    if mask.whole != scene.whole or channels != 1:
        raise ArgumentError(
            f"the mask {mask.name} is {height} x {width} x {channels}, and for {scene.name} it "
            f"must be {scene.whole.height} x {scene.whole.width} x 1 (lines, columns, bands)"
        )
    return mask


def _number_in(entry: object, scene: Cube) -> Any:
    if isinstance(entry, numbers.Real) or getattr(entry, "shape", None) == ():
        return host_array(entry).item()
    raise ArgumentError(
        f"the label of {scene.name} is a {type(entry).__name__}; give a number for every file, or "
        "the path of a mask for every file"
    )
