"""Loading files, and measurements."""

import contextlib
import os
from collections.abc import Iterator, Mapping

from . import _core
from ._base import Backend, Closing
from ._devices import Device, ordinal_of
from ._errors import ArgumentError
from ._file_info import describe, open_container
from ._file_options import Axes, Compression, PathLike, Progress, axes_text, compression_number
from ._geometry import Geometry, Layout
from ._image import Image
from ._selection import Indices, Interval, Numbers
from ._windows import Window


def _load(
    path: PathLike,
    device: Device,
    window: Window,
    key: str | None,
    axes: Axes | None,
    progress: Progress | None,
    *,
    cube_only: bool,
) -> _core.Measurement:
    ordinal = ordinal_of(device, window.backend)
    if (container := open_container(path, key, axes)) is not None:
        with contextlib.closing(container), container.read(ordinal, window, progress) as cube:
            return Measurement({"cube": cube})._measurement
    native = window.for_library(lambda: Geometry(*describe(path, None, axes)[0].geometry))
    return _core.load(os.fsencode(path), ordinal, native, axes_text(axes), progress, cube_only)


class Measurement(Mapping[str, Image], Closing):
    """Images by key, as the cuvis SDK keeps them. Those taken from it outlive it."""

    def __init__(self, images: Mapping[str, Image] | None = None) -> None:
        self._measurement = _core.create_measurement()
        self._traits: dict[str, _core.MemoryTraits] = {}
        for key, image in (images or {}).items():
            self[key] = image

    @classmethod
    def load(
        cls,
        path: PathLike,
        device: Device = None,
        *,
        bands: Indices | None = None,
        wavelengths: Numbers | None = None,
        wavelength_range: Interval | None = None,
        lines: slice | None = None,
        columns: slice | None = None,
        layout: Layout = "bip",
        key: str | None = None,
        axes: Axes | None = None,
        backend: Backend = "auto",
        progress: Progress | None = None,
    ) -> "Measurement":
        """Loads the cube under "cube" as `cuvis_cuda.load` does, and the images saved with it.

        Those come back under their keys, whole and in their own layout.
        """
        window = Window(lines, columns, bands, wavelengths, wavelength_range, layout, backend)
        loaded = cls()
        loaded._measurement = _load(path, device, window, key, axes, progress, cube_only=False)
        return loaded

    def save(
        self,
        path: PathLike,
        key: str | None = None,
        *,
        compression: Compression = None,
        axes: Axes | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Writes the cube as `Image.save` does, and each other image beside it as NAME.KEY.hdr.

        With a `key` it writes that image alone; TIFF and .npy hold only one. A failure leaves
        the folder as it was.
        """
        if key == "":
            raise ArgumentError("the key is empty; give None to save all the images")
        self._measurement.save(
            os.fsencode(path), key or "", compression_number(compression), axes_text(axes), progress
        )

    def sdk_image(self, key: str = "cube") -> Image:
        """An image as the cuvis SDK gives it: a type that it lacks becomes a float32 copy."""
        return Image(self._measurement.image_in_sdk_form(key, self._traits.get(key)))

    def close(self) -> None:
        """Gives its references up."""
        self._measurement.close()

    def __getitem__(self, key: str) -> Image:
        return Image(self._measurement.image(key, self._traits.get(key)))

    def __setitem__(self, key: str, image: Image) -> None:
        self._measurement.put(key, image)
        self._traits[key] = image._traits()

    def __iter__(self) -> Iterator[str]:
        return iter(self._measurement.keys())

    def __len__(self) -> int:
        return len(self._measurement.keys())

    def __repr__(self) -> str:
        return f"<cuvis_cuda.Measurement {'closed' if self._measurement.closed else list(self)}>"


def load(
    path: PathLike,
    device: Device = None,
    *,
    bands: Indices | None = None,
    wavelengths: Numbers | None = None,
    wavelength_range: Interval | None = None,
    lines: slice | None = None,
    columns: slice | None = None,
    layout: Layout = "bip",
    key: str | None = None,
    axes: Axes | None = None,
    backend: Backend = "auto",
    progress: Progress | None = None,
) -> Image:
    """Loads a cube from ENVI, TIFF, .npy, .npz, .mat or HDF5. The file's contents tell which.

    The result is (height, width, channels), or with `layout` "bsq" channels first, or "bil".

    It reads little more than what is picked: `bands` by index, slice or mask, or the nearest to
    each of `wavelengths`, or all in `wavelength_range`, a pair of nanometres; and the slices
    `lines` and `columns`.

    An array in a file is taken for (height, width, channels), unless `axes` gives its order, such
    as "chw". Of a file with several arrays, it takes the one with three axes, or that named `key`.

    `progress(done, total)` hears of the bytes moved, and cancels the load by returning False.
    """
    window = Window(lines, columns, bands, wavelengths, wavelength_range, layout, backend)
    loaded = _load(path, device, window, key, axes, progress, cube_only=True)
    try:
        return Image(loaded.image("cube"))
    finally:
        loaded.close()
