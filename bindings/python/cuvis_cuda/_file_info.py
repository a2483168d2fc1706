"""What can be known of a file without loading it."""

import contextlib
import dataclasses
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._container_cube import ContainerCube
from ._containers import container_format
from ._errors import ArgumentError
from ._file_options import Axes, PathLike, axes_text
from ._geometry import LAYOUTS, Geometry, Layout, wavelengths_of


@dataclasses.dataclass(frozen=True, eq=False)
class FileInfo:
    """A cube on disk. The fields up to `comments` are those of the image that `load` would give.

    From `Conversion.info`, they are those of the conversion's result.

    `format` is "ENVI", "TIFF", "NPY", "NPZ", "MAT" or "HDF5". `interleave` and `big_endian` say how
    the data file lies. `companions` are the keys of the images that were saved with the cube, which
    `Measurement.load` restores.
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    layout: Layout
    width: int
    height: int
    channels: int
    nbytes: int
    wavelengths: NDArray[np.float64] | None = dataclasses.field(repr=False)
    metadata: dict[str, str] = dataclasses.field(repr=False)
    comments: str = dataclasses.field(repr=False)
    header_path: Path
    data_path: Path
    interleave: Layout
    big_endian: bool
    companions: tuple[str, ...]
    format: str


def open_container(path: PathLike, key: str | None, axes: Axes | None) -> ContainerCube | None:
    """Returns None for a file that the library reads."""
    if (format_name := container_format(path)) is not None:
        return ContainerCube(path, format_name, key, axes_text(axes))
    if key is not None:
        found = _core.file_info(os.fsencode(path))[-1]
        raise ArgumentError(
            f"{os.fsdecode(path)} is {found}, which has no named arrays; leave out key="
        )
    return None


def open_any(path: PathLike, key: str | None, axes: Axes | None) -> "ContainerCube | _core.File":
    return open_container(path, key, axes) or _core.open_file(os.fsencode(path), axes_text(axes))


def describe(path: PathLike, key: str | None = None, axes: Axes | None = None) -> "_core._FileInfo":
    with contextlib.closing(open_any(path, key, axes)) as file:
        return file.info()


def info(path: PathLike, *, key: str | None = None, axes: Axes | None = None) -> FileInfo:
    """Describes a file that `load` reads. Only of .npz, and .mat before 7.3, it reads the cube.

    It uses no device, but warns and fails as `load` would: missing or short data is an error.
    """
    return file_info_of(describe(path, key, axes))


def file_info_of(described: "_core._FileInfo") -> FileInfo:
    cube, header, data, interleave, big_endian, companions, format_name = described
    geometry = Geometry(*cube.geometry)
    return FileInfo(
        shape=geometry.shape,
        dtype=geometry.dtype,
        layout=geometry.layout_name,
        width=geometry.width,
        height=geometry.height,
        channels=geometry.channels,
        nbytes=cube.nbytes,
        wavelengths=wavelengths_of(cube),
        metadata=dict(cube.metadata),
        comments=cube.comments,
        header_path=Path(os.fsdecode(header)),
        data_path=Path(os.fsdecode(data)),
        interleave=LAYOUTS[interleave],
        big_endian=big_endian,
        companions=tuple(companions),
        format=format_name,
    )


def would_replace(save_path: PathLike, cube_path: PathLike) -> bool:
    """Whether a save to `save_path` would replace or remove a file of the cube at `cube_path`.

    Files are compared by identity, so symbolic and hard links count.
    """
    if container_format(cube_path) is not None:
        return os.path.exists(save_path) and os.path.samefile(save_path, cube_path)
    return _core.would_replace(os.fsencode(save_path), os.fsencode(cube_path))
