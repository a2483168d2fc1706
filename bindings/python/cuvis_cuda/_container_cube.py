"""Finds the cube and its wavelengths among the arrays of a container, and reads windows of it."""

import contextlib
import math
import os
import re
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._base import choice, log
from ._containers import Array, arrays_in, errors_naming
from ._devices import HOST
from ._errors import (
    ArgumentError,
    CancelledError,
    DamagedError,
    HandleError,
    NotFoundError,
    UnsupportedError,
)
from ._file_options import PathLike, Progress
from ._geometry import AXES_OF, LAYOUTS, Geometry, is_element_type
from ._image import Image
from ._making import empty, image
from ._selection import span_of
from ._windows import Window

# Names in lower case and without separators.
_WAVELENGTHS = re.compile(
    r"(cent(er|re|ral)|band)?(wave(length)?|wv?l|wav|lambda)s?(nm|um)?|bands|bandcent(er|re)s"
)
_KEYS = {
    "fillvalue": "data ignore value",
    "missingvalue": "data ignore value",
    "nodata": "data ignore value",
    "dataignorevalue": "data ignore value",
    "reflectancescalefactor": "reflectance scale factor",
}
# As in a .npy file.
_STAND_INS = {"bool": "uint8", "int8": "int16", "int64": "int32", "uint64": "uint32"}


def _plain(name: str) -> str:
    return re.sub("[^a-z]", "", name.rpartition("/")[2].lower())


def _listed(arrays: dict[str, Array]) -> str:
    names = [f"{name!r} {array.shape}" for name, array in arrays.items()]
    return ", ".join(names[:20]) + ", ..." * (len(names) > 20) or "none"


def _name_of_cube(path: str, arrays: dict[str, Array], key: str | None) -> str:
    if key is not None:
        if (name := key.strip("/")) not in arrays:
            raise NotFoundError(f"{path} has no array {key!r}; its arrays are {_listed(arrays)}")
        return name
    has_larger = any(len(array.shape) > 3 for array in arrays.values())
    for axes in (3,) if has_larger else (3, 2):
        # A file of one band, such as a mask, has no array with three axes.
        found = {
            name: array
            for name, array in arrays.items()
            if len(array.shape) == axes and (axes == 3 or min(array.shape) > 1)
        }
        found = {name: array for name, array in found.items() if array.is_numeric} or found
        if len(found) == 1:
            return next(iter(found))
        if found:
            raise ArgumentError(f"{path} has several arrays; name one with key=: {_listed(found)}")
    raise UnsupportedError(f"{path} has no array with three axes; its arrays are {_listed(arrays)}")


def _whole(array: Array) -> NDArray[Any]:
    return np.asarray(array.open()[(slice(None),) * len(array.shape)])


def _shared_groups(name: str, other: str) -> int:
    return len(os.path.commonprefix([name.split("/")[:-1], other.split("/")[:-1]]))


def _wavelength_lists(arrays: dict[str, Array], cube: str) -> list[tuple[str, Array]]:
    """The vectors whose names say wavelength, those nearest to the cube first."""
    found = []
    for name in arrays[cube].attributes:
        if _WAVELENGTHS.fullmatch(_plain(name)):
            values = np.asarray(arrays[cube].attributes[name])
            found.append((name, Array(values.shape, values.dtype.kind in "iuf", values.view)))
    cubes = [name for name, each in arrays.items() if len(each.shape) == 3]
    # A list that lies nearer to another cube is that cube's.
    beside = [
        (name, each)
        for name, each in arrays.items()
        if _WAVELENGTHS.fullmatch(_plain(name))
        and all(_shared_groups(name, other) <= _shared_groups(name, cube) for other in cubes)
    ]
    found += sorted(beside, key=lambda item: -_shared_groups(item[0], cube))
    return [
        (name, each)
        for name, each in found
        if each.is_numeric and math.prod(each.shape) == max(each.shape, default=0)
    ]


def _letters_of(axes: str) -> str:
    """Takes the spellings that the library takes for a .npy file."""
    letters = AXES_OF.get(axes.lower(), axes.lower()).translate(str.maketrans("yxb", "hwc"))
    if len(set(letters) & set("hwc")) != len(letters):
        raise ArgumentError(
            f"the axes are {axes!r}; give the array's own order in the letters h (height), "
            "w (width) and c (channels), such as 'chw'"
        )
    return letters


def _default_axes(shape: tuple[int, ...], counts: set[int]) -> str:
    """(height, width, channels), unless just one other axis is as long as the wavelengths."""
    if len(shape) != 3:
        return "c" if len(shape) == 1 else "hw"
    fitting = [axis for axis, extent in enumerate(shape) if extent in counts]
    return ("chw", "hcw", "hwc")[fitting[0] if len(fitting) == 1 else 2]


def _text_of(value: object) -> str:
    item = np.asarray(value).flat[0].item() if not isinstance(value, str) else value
    return item.decode(errors="replace") if isinstance(item, bytes) else str(item)


def _keys_of(cube: Array, channels: int) -> dict[str, object]:
    """The attributes that give the values their meaning, as header keys."""
    keys: dict[str, object] = {}
    for name in cube.attributes:
        if key := _KEYS.get(_plain(name)):
            keys[key] = _text_of(cube.attributes[name])
        elif name == "Scale_Factor":  # NEON's, which divides
            keys["reflectance scale factor"] = _text_of(cube.attributes[name])
        elif name in ("scale_factor", "add_offset"):  # the CF conventions'
            key = "data gain values" if name == "scale_factor" else "data offset values"
            values = [_text_of(each) for each in np.ravel(cube.attributes[name])]
            if len(values) in (1, channels):
                keys[key] = values * (channels // len(values))
            else:
                log.warning("%s is left out: %d values for %d bands", name, len(values), channels)
    return keys


class ContainerCube:
    """The cube in a .npz, .mat or HDF5 file."""

    def __init__(self, path: PathLike, format_name: str, key: str | None, axes: str) -> None:
        self._path, self._format_name = os.fsdecode(path), format_name
        with contextlib.ExitStack() as closing, errors_naming(self._path):
            self._descriptor = os.open(self._path, os.O_RDONLY)
            closing.callback(weakref.finalize(self, os.close, self._descriptor))
            self._stamp = self._size_and_time()
            arrays = arrays_in(self._path, format_name, closing)
            name = _name_of_cube(self._path, arrays, key)
            cube, lists = arrays[name], _wavelength_lists(arrays, name)
            self._place = f"the array {name!r} of {self._path}"
            counts = {math.prod(each.shape) for _, each in lists}
            self._axes = _letters_of(axes) if axes else _default_axes(cube.shape, counts)
            if len(cube.shape) != len(self._axes):
                wanted = f"the axes are {self._axes!r}" if axes else "a cube has three axes"
                raise ArgumentError(f"{self._place} has the shape {cube.shape}, and {wanted}")
            self._elements = cube.open() if cube.is_numeric else None
            if self._elements is None or self._elements.dtype.kind not in "biuf":
                raise UnsupportedError(f"{self._place} holds objects, text or complex numbers")
            stored = self._elements.dtype
            dtype = stored if is_element_type(stored) else _STAND_INS.get(stored.name, stored)
            extents = dict(zip(self._axes, cube.shape, strict=True))
            self._geometry = Geometry.of([extents.get(axis, 1) for axis in "hwc"], dtype, "bip")
            self._wavelengths = self._find_wavelengths(lists)
            self._keys = _keys_of(cube, self._geometry.channels)
            self._description = self._describe(self._geometry, list(range(extents.get("c", 1))))
            self._is_big_endian = stored.byteorder == ">"
            self._closing = closing.pop_all()

    def _size_and_time(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns

    def _find_wavelengths(self, lists: list[tuple[str, Array]]) -> NDArray[np.float64] | None:
        channels = self._geometry.channels
        for name, found in lists:
            if math.prod(found.shape) != channels:
                continue
            values = _whole(found).ravel()
            if np.array_equal(values - values[0], np.arange(channels)) and values[0] in (0, 1):
                continue  # the bands' numbers
            header: dict[str, object] = {"wavelength": values}
            for attribute in ("units", "Units", "wavelength_units", "wavelength units"):
                if attribute in found.attributes:
                    header["wavelength units"] = _text_of(found.attributes[attribute])
            # The library settles the unit, as it does for a header.
            with empty((1, 1, channels), "uint8", HOST, metadata=header) as spectrum:
                if spectrum.wavelengths is None:
                    log.warning("%s: %r holds no usable wavelengths", self._path, name)
                return spectrum.wavelengths
        if lists and "c" in self._axes:
            sizes = ", ".join(f"{name!r} has {math.prod(each.shape)}" for name, each in lists)
            log.warning("%s has %d bands and no wavelengths: %s", self._place, channels, sizes)
        return None

    def _describe(self, geometry: Geometry, bands: list[int]) -> _core.Description:
        return geometry.described(*self._labels_of(bands))

    def _labels_of(self, bands: list[int]) -> tuple[NDArray[np.float64] | None, dict[str, object]]:
        keys = {
            key: [value[band] for band in bands] if isinstance(value, list) else value
            for key, value in self._keys.items()
        }
        return None if self._wavelengths is None else self._wavelengths[bands], keys

    def info(self) -> "_core._FileInfo":
        path = os.fsencode(self._path)
        layout = 0 if self._axes[-1] == "c" or "c" not in self._axes else 2 - self._axes.index("c")
        return self._description, path, path, layout, self._is_big_endian, [], self._format_name

    def read(self, device: int, window: Window, progress: Progress | None) -> Image:
        if (elements := self._elements) is None:
            raise HandleError("the file has been closed")
        cube = self._geometry
        choice("layout", window.layout, LAYOUTS)
        bands = _core.band_indices(self._description, window.chosen_bands(lambda: cube.channels))
        slices = {"c": slice(min(bands), max(bands) + 1)}
        total = len(bands) * cube.dtype.itemsize
        for axis, what, size in ("h", "lines", cube.height), ("w", "columns", cube.width):
            start, count = span_of(what, getattr(window, what), size)
            slices[axis] = slice(start, start + (count or size))
            total *= count or size

        self._report(progress, 0, total)
        with errors_naming(self._path):
            array = np.asarray(elements[tuple(slices[axis] for axis in self._axes)])
            # HDF5 gives zeros for what a file has lost since it was opened.
            if self._size_and_time() != self._stamp:
                raise DamagedError(f"{self._path} has changed since it was opened; open it again")
        axes = self._axes + "".join(axis for axis in "hwc" if axis not in self._axes)
        array = array.reshape(*array.shape, *[1] * (3 - array.ndim))
        if bands != list(range(min(bands), max(bands) + 1)):
            array = array.take(np.array(bands) - min(bands), axes.index("c"))
        ordered = self._cast(array).transpose([axes.index(axis) for axis in AXES_OF[window.layout]])
        wavelengths, keys = self._labels_of(bands)
        result = image(
            ordered,
            device,
            layout=window.layout,
            wavelengths=wavelengths,
            metadata=keys,
            backend=window.backend,
        )
        self._report(progress, total, total)
        return result

    def _cast(self, array: NDArray[Any]) -> NDArray[Any]:
        cast = array.astype(self._geometry.dtype, copy=False)
        if array.itemsize > cast.itemsize and (changed := cast != array).any():
            raise UnsupportedError(
                f"{self._place} holds the value {array[changed][0]}, and its 64-bit integers must "
                f"fit {cast.dtype}; save it as float64"
            )
        return cast

    def _report(self, progress: Progress | None, done: int, total: int) -> None:
        if progress is not None and progress(done, total) is False:
            raise CancelledError(f"{self._path} was cancelled after {done:,} of {total:,} bytes")

    @property
    def decoded_bytes(self) -> int:
        """The memory that it holds while it is open. Only HDF5 is read in parts."""
        return self._elements.nbytes if isinstance(self._elements, np.ndarray) else 0

    @property
    def closed(self) -> bool:
        return self._elements is None

    def close(self) -> None:
        self._elements = None
        self._closing.close()
