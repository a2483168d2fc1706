"""Files that are opened once, for many windows."""

import os
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._base import Backend, Closing
from ._container_cube import ContainerCube
from ._conversion import convert
from ._devices import Device, ordinal_of
from ._file_info import FileInfo, file_info_of, open_any
from ._file_options import Axes, PathLike, Progress
from ._geometry import Geometry, Layout
from ._image import Image
from ._operands import target_of
from ._selection import Indices, Interval, Numbers
from ._sources import LEGACY_STREAM
from ._windows import Window

_Out = TypeVar("_Out")


class File(Closing):
    """A file that `open_file` has parsed. Many threads may read windows of it at once.

    A forked child, and a process that unpickles it, open the file again by its path.
    """

    def __init__(self, path: PathLike, device: Device, key: str | None, axes: Axes | None) -> None:
        self._opened = open_any(path, key, axes)
        self._pid = os.getpid()
        self._arguments = os.path.abspath(path), device, key, axes
        self._device = device
        described = self._file.info()
        self._description = described[0]
        self._geometry = Geometry(*self._description.geometry)
        self._info = file_info_of(described)

    @property
    def _file(self) -> "ContainerCube | _core.File":
        """Handles do not survive a fork, as of a DataLoader's workers, so a child opens it anew."""
        if self._pid != os.getpid() and not self._opened.closed:
            vars(self).update(vars(File(*self._arguments)))
        return self._opened

    def __reduce__(self) -> tuple[object, ...]:
        return File, self._arguments

    @overload
    def read(self, device: Device = None, *, out: None = None, **window: Any) -> Image: ...
    @overload
    def read(self, device: Device = None, *, out: _Out, **window: Any) -> _Out: ...
    def read(  # type: ignore[misc]
        self,
        device: Device = None,
        *,
        out: object = None,
        lines: slice | None = None,
        columns: slice | None = None,
        bands: Indices | None = None,
        wavelengths: Numbers | None = None,
        wavelength_range: Interval | None = None,
        layout: Layout | None = None,
        backend: Backend = "auto",
        progress: Progress | None = None,
    ) -> object:
        """Reads the window that `load` would give for these arguments, and waits for it.

        `out` is an image, a publisher's slot, or a writable array or tensor without gaps, on any
        device; it is returned. An image gets the window in its own layout. It keeps its
        description, and is refused if that has other wavelengths, no-data, scale or place.
        """
        if layout is None:
            layout = out.layout if isinstance(out, Image) else "bip"
        window = Window(lines, columns, bands, wavelengths, wavelength_range, layout, backend)
        if out is not None:
            self._read_into(out, window, progress)
            return out
        ordinal = ordinal_of(self._device if device is None else device, backend)
        if isinstance(self._file, ContainerCube):
            return self._file.read(ordinal, window, progress)
        return Image(self._file.read(ordinal, window.for_library(lambda: self._geometry), progress))

    def _read_into(self, out: object, window: Window, progress: Progress | None) -> None:
        target = target_of(out, window.geometry_in(self._description), LEGACY_STREAM)
        if isinstance(self._file, ContainerCube):
            with self._file.read(target._device(), window, progress) as part:
                convert(part, out=target)
        else:
            self._file.read_into(target, window.for_library(lambda: self._geometry), progress)

    @property
    def info(self) -> FileInfo:
        """All that `cuvis_cuda.info` says of the file."""
        return self._info

    @property
    def shape(self) -> tuple[int, ...]:
        """The whole cube's, as (height, width, channels)."""
        return self._info.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of its elements."""
        return self._info.dtype

    @property
    def wavelengths(self) -> NDArray[np.float64] | None:
        """Nanometres of its bands, if the file has them."""
        return self._info.wavelengths

    @property
    def metadata(self) -> dict[str, str]:
        """The whole cube's header keys."""
        return self._info.metadata

    @property
    def closed(self) -> bool:
        """Whether it has been closed."""
        return self._opened.closed

    def close(self) -> None:
        """Closes the file. The windows that were read stay valid."""
        self._opened.close()

    def __repr__(self) -> str:
        state = "closed" if self.closed else self._geometry
        return f"<cuvis_cuda.File {str(self._info.header_path)!r} {state}>"


def open_file(
    path: PathLike, device: Device = None, *, key: str | None = None, axes: Axes | None = None
) -> File:
    """Parses any file that `load` reads, once, for `File.read` to read windows of it to `device`.

    Of ENVI, TIFF and .npy, a window touches only the pages or tiles that hold it. The file may be
    mapped: a change between windows is an error, but if another program cuts the file short while a
    window is being copied, the process dies of SIGBUS. `load` has no such limit.
    """
    return File(path, device, key, axes)
