"""What can be known of an ENVI file without loading it."""

import dataclasses
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._geometry import LAYOUTS, Geometry, Layout, wavelengths_of
from ._image import PathLike


@dataclasses.dataclass(frozen=True, eq=False)
class FileInfo:
    """A cube on disk. The fields up to `comments` are those of the image that `load` would give.

    From `Conversion.info`, they are those of the conversion's result.

    `interleave` and `big_endian` say how the data file lies. `companions` are the keys of the
    images that were saved with the cube, which `Measurement.load` restores.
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


def info(path: PathLike) -> FileInfo:
    """Describes an ENVI file, named by its header or its data, from the header alone.

    It uses no device, but warns and fails as `load` would: missing or short data is an error.
    """
    return file_info_of(_core.file_info(os.fsencode(path)))


def file_info_of(described: "_core._FileInfo") -> FileInfo:
    cube, header, data, interleave, big_endian, companions = described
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
    )


def would_replace(save_path: PathLike, cube_path: PathLike) -> bool:
    """Whether a save to `save_path` would replace or remove a file of the cube at `cube_path`.

    Files are compared by identity, so symbolic and hard links count.
    """
    return _core.would_replace(os.fsencode(save_path), os.fsencode(cube_path))
