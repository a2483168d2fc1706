"""A Loader's cubes, masks and references: their headers, their windows, and the cache."""

import contextlib
import os
import resource
import threading
import weakref
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._base import backend_number
from ._buffer import Buffer
from ._container_cube import ContainerCube
from ._conversion import convert
from ._devices import HOST
from ._errors import DamagedError
from ._file_info import open_any
from ._file_options import Axes, PathLike
from ._geometry import AXES_OF, Geometry, wavelengths_of
from ._image import Image
from ._windows import Window

_ALL_BANDS = _core.Bands([], [], None)
_ALIGNMENT = 256
_MAX_OPEN_FILES = 4096
_AUTO = backend_number("auto")

# A file, a window of it, and the offset and the size of its bytes in a buffer.
NativeWindow = tuple[_core.File, _core.Window, int, int]


class Rectangle(NamedTuple):
    line: int
    column: int
    height: int
    width: int

    @property
    def lines(self) -> slice:
        return slice(self.line, self.line + self.height)

    @property
    def columns(self) -> slice:
        return slice(self.column, self.column + self.width)


def aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT


def by_pixel(data: NDArray[Any], geometry: Geometry) -> NDArray[Any]:
    """Sees the bytes at the start of `data` as (height, width, channels), in any layout."""
    stored: NDArray[Any] = np.ndarray(geometry.shape, geometry.dtype, data.data)
    return stored.transpose([AXES_OF[geometry.layout_name].index(axis) for axis in "hwc"])


class Cube:
    """A cube in a file or in memory. Its `geometry` has the layout in which it is stored."""

    def __init__(self, name: str, description: _core.Description, layout: int) -> None:
        self.name = name
        self.geometry = Geometry(*description.geometry)._replace(layout=layout)
        self.wavelengths = wavelengths_of(description)
        self.metadata = dict(description.metadata)
        self.comments = description.comments
        self.whole = Rectangle(0, 0, self.geometry.height, self.geometry.width)
        self.pixel_bytes = self.geometry.channels * self.geometry.dtype.itemsize
        self.source: tuple[str, str | None, Axes | None] | None = None  # a path, a key and axes
        self.is_container = False
        self.decoded_bytes = 0  # what its file holds in memory while it is open
        self.pixels: NDArray[Any] | None = None  # (height, width, channels), if it is in memory
        self.lock = threading.Lock()

    @classmethod
    def in_file(cls, path: PathLike, key: str | None = None, axes: Axes | None = None) -> "Cube":
        with contextlib.closing(open_any(path, key, axes)) as file:
            described = file.info()
            cube = cls(os.fsdecode(path), described[0], described[3])
            if isinstance(file, ContainerCube):
                cube.is_container, cube.decoded_bytes = True, file.decoded_bytes
        # The program may change its working directory while it trains.
        cube.source = os.path.join(os.getcwd(), cube.name), key, axes
        return cube

    @classmethod
    def in_memory(cls, name: str, image: Image) -> "Cube":
        """Keeps a copy of the image."""
        copy = convert(image, layout="bip")
        cube = cls(name, copy._description(), 0)
        cube.pixels = copy.numpy()
        return cube

    def geometry_of(self, part: Rectangle) -> Geometry:
        return self.geometry._replace(height=part.height, width=part.width)

    def bytes_of(self, part: Rectangle) -> int:
        return part.height * part.width * self.pixel_bytes

    def open(self) -> "ContainerCube | _core.File":
        assert self.source is not None
        file = open_any(*self.source)
        if (now := Geometry(*file.info()[0].geometry)) != self.geometry._replace(layout=0):
            file.close()
            raise DamagedError(
                f"{self.name} has changed since the loader was made: it is now {now}"
            )
        return file


# Of all loaders, since the limit on open files is the process's.
_kept_open: weakref.WeakSet[Cube] = weakref.WeakSet()


class CubeReader:
    """Reads windows of cubes in their stored layout, for any number of threads.

    The cache takes the files that come first, and evicts none: in a shuffled epoch, the file that
    was used last is no more likely to come next than any other.
    """

    def __init__(self, cache_bytes: int) -> None:
        self._lock = threading.Lock()
        self._cache_room = cache_bytes
        self._cached: list[Cube] = []
        self._open: dict[Cube, _core.File] = {}
        self._max_open = min(resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 4, _MAX_OPEN_FILES)

    def read_into(self, parts: Sequence[tuple[Cube, Rectangle]], target: Buffer) -> list[int]:
        """Lays the windows one after another in host memory. Returns their offsets, and the end."""
        offsets, windows = self.begin_reading(parts, target)
        _core.read_windows(target, windows)
        return offsets

    def begin_reading(
        self, parts: Sequence[tuple[Cube, Rectangle]], target: Buffer
    ) -> tuple[list[int], list[NativeWindow]]:
        """As `read_into`, but it also returns the windows that it leaves to a native call."""
        offsets, windows = [0], []
        by_cube: dict[Cube, list[tuple[Rectangle, int]]] = {}
        for cube, part in parts:
            size = cube.bytes_of(part)
            is_uncached = cube.pixels is None and cube.bytes_of(cube.whole) > self._cache_room
            if is_uncached and (kept := self._open.get(cube)) is not None:
                windows.append((kept, _native_window(cube, part), offsets[-1], size))
            else:
                by_cube.setdefault(cube, []).append((part, offsets[-1]))
            offsets.append(offsets[-1] + aligned(size))
        # One file at a time, since each takes a descriptor, and a container its whole array.
        for cube, own in by_cube.items():
            memory = target.numpy()
            if (pixels := self._pixels_of(cube)) is not None:
                for part, offset in own:
                    window = pixels[part.lines, part.columns]
                    by_pixel(memory[offset:], cube.geometry_of(part))[...] = window
                continue
            with self._opened(cube) as file:
                if isinstance(file, ContainerCube):
                    for part, offset in own:
                        window = _read_array(file, cube, part)
                        by_pixel(memory[offset:], cube.geometry_of(part))[...] = window
                    continue
                native = [(file, _native_window(cube, p), at, cube.bytes_of(p)) for p, at in own]
                if self._open.get(cube) is file:
                    windows += native
                else:
                    _core.read_windows(target, native)
        return offsets, windows

    def read_array(self, cube: Cube, part: Rectangle) -> NDArray[Any]:
        """Returns a window as (height, width, channels). It adds nothing to the cache."""
        if cube.pixels is not None:
            return cube.pixels[part.lines, part.columns]
        with self._opened(cube) as file:
            return _read_array(file, cube, part)

    def load(self, cube: Cube, part: Rectangle, device: int) -> _core.Memory | None:
        """Reads a window straight to a device. Returns None if it has to pass through the host."""
        if cube.is_container or self._pixels_of(cube) is not None:
            return None
        with self._opened(cube) as file:
            assert not isinstance(file, ContainerCube)
            return file.read(device, _native_window(cube, part), None)

    def close(self) -> None:
        _kept_open.difference_update(self._open)
        self._open.clear()
        for cube in self._cached:
            cube.pixels = None

    def _pixels_of(self, cube: Cube) -> NDArray[Any] | None:
        size = cube.bytes_of(cube.whole)
        with cube.lock:
            with self._lock:
                if cube.pixels is not None or size > self._cache_room:
                    return cube.pixels
                self._cache_room -= size
                self._cached.append(cube)
            with contextlib.closing(cube.open()) as file:
                cube.pixels = _read_array(file, cube, cube.whole)
            return cube.pixels

    @contextlib.contextmanager
    def _opened(self, cube: Cube) -> Iterator["ContainerCube | _core.File"]:
        """A container is never kept open, since it may hold its whole array in memory."""
        file = self._open.get(cube) or cube.open()
        if not isinstance(file, ContainerCube) and len(_kept_open) < self._max_open:
            self._open.setdefault(cube, file)
            _kept_open.add(cube)
        try:
            yield file
        finally:
            if self._open.get(cube) is not file:
                file.close()


def _native_window(cube: Cube, part: Rectangle) -> _core.Window:
    lines, columns = (part.line, part.height), (part.column, part.width)
    return _core.Window(_ALL_BANDS, lines, columns, cube.geometry.layout, _AUTO)


def _read_array(file: "ContainerCube | _core.File", cube: Cube, part: Rectangle) -> NDArray[Any]:
    if isinstance(file, ContainerCube):
        window = Window(part.lines, part.columns, layout=cube.geometry.layout_name)
        image = file.read(HOST, window, None)
    else:
        image = Image(file.read(HOST, _native_window(cube, part), None))
    return by_pixel(image.numpy(), cube.geometry_of(part))
