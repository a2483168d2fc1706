"""ENVI files, and measurements."""

import os
from collections.abc import Iterator, Mapping

from . import _core
from ._base import Backend, Closing, backend_number
from ._devices import Device, ordinal_of
from ._image import Image, PathLike, Progress
from ._selection import Indices, Interval, Numbers, bands_of, span_of


def _count_bands(path: PathLike) -> int:
    return load(path, "host", lines=slice(1)).channels


class Measurement(Mapping[str, Image], Closing):
    """Images by key, as the cuvis SDK keeps them. Those taken from it outlive it."""

    def __init__(self, images: Mapping[str, Image] | None = None) -> None:
        self._measurement = _core.create_measurement()
        self._read_only: dict[str, bool] = {}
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
        backend: Backend = "auto",
        progress: Progress | None = None,
    ) -> "Measurement":
        """Loads an ENVI file as `cuvis_cuda.load` does. The cube is under "cube"."""
        chosen = bands_of(bands, wavelengths, wavelength_range, lambda: _count_bands(path))
        span = span_of("lines", lines, None)
        loaded = cls()
        loaded._measurement = _core.load(
            os.fsencode(path), ordinal_of(device), backend_number(backend), progress, chosen, *span
        )
        return loaded

    def save(self, path: PathLike, key: str = "cube", *, progress: Progress | None = None) -> None:
        """Writes one image as `Image.save` does."""
        self._measurement.save(os.fsencode(path), key, progress)

    def sdk_image(self, key: str = "cube") -> Image:
        """An image as the cuvis SDK gives it: a type that it lacks becomes a float32 copy."""
        return self._as_it_was_put(key, self._measurement.image_in_sdk_form(key))

    def close(self) -> None:
        """Gives its references up."""
        self._measurement.close()

    def _as_it_was_put(self, key: str, memory: _core.Memory) -> Image:
        if self._read_only.get(key):
            memory._make_read_only()
        return Image(memory)

    def __getitem__(self, key: str) -> Image:
        return self._as_it_was_put(key, self._measurement.image(key))

    def __setitem__(self, key: str, image: Image) -> None:
        self._measurement.put(key, image)
        self._read_only[key] = image.read_only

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
    backend: Backend = "auto",
    progress: Progress | None = None,
) -> Image:
    """Loads an ENVI file, named by its header or its data, as (height, width, channels).

    It reads little more than what is picked: `bands` by index, slice or mask, or the nearest to
    each of `wavelengths`, or all in `wavelength_range`, a pair of nanometres; and the slice
    `lines`.

    `progress(done, total)` hears of the bytes moved, and cancels the load by returning False.
    """
    with Measurement.load(
        path,
        device,
        bands=bands,
        wavelengths=wavelengths,
        wavelength_range=wavelength_range,
        lines=lines,
        backend=backend,
        progress=progress,
    ) as loaded:
        return loaded["cube"]
