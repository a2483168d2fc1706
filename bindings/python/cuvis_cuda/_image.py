"""Buffers with a description."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _picture
from ._base import Backend, backend_number, unsigned
from ._buffer import Buffer
from ._devices import Device, ordinal_of
from ._errors import ArgumentError
from ._file_options import Axes, Compression, PathLike, Progress, axes_text, compression_number
from ._geometry import Geometry, Layout, wavelengths_of


class Image(Buffer):
    """A cube on a GPU or the host, which `load`, `open`, `image`, `empty` and `from_dlpack` give.

    `torch.from_dlpack`, `cupy.from_dlpack` and `jax.numpy.from_dlpack` take it without a copy.
    """

    @property
    def _cube_geometry(self) -> Geometry:
        return Geometry(*self._geometry())

    @property
    def shape(self) -> tuple[int, ...]:
        """In the order of the memory: (height, width, channels) in the usual layout, "bip"."""
        return self._cube_geometry.shape

    @property
    def strides(self) -> tuple[int, ...]:
        """Bytes from one element to the next along each axis of `shape`."""
        return tuple(stride * self.dtype.itemsize for stride in self._strides()[:3])

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of an element."""
        return self._cube_geometry.dtype

    @property
    def layout(self) -> Layout:
        """Whether the elements lie by pixel ("bip"), by line ("bil") or by band ("bsq")."""
        return self._cube_geometry.layout_name

    @property
    def width(self) -> int:
        """Pixels in a line."""
        return self._cube_geometry.width

    @property
    def height(self) -> int:
        """Lines."""
        return self._cube_geometry.height

    @property
    def channels(self) -> int:
        """Bands."""
        return self._cube_geometry.channels

    @property
    def wavelengths(self) -> NDArray[np.float64] | None:
        """Nanometres, one per channel, if they are known."""
        return wavelengths_of(self._description())

    @property
    def metadata(self) -> dict[str, str]:
        """A copy of the header's other keys, in lower case, with their values as it spells them."""
        return dict(self._description().metadata)

    @property
    def comments(self) -> str:
        """The header's `;` comments without that sign, each line ended by a newline."""
        return self._description().comments

    def copy(self, device: Device = None, backend: Backend = "auto") -> "Image":
        """A private, writable copy, by default on the same device."""
        ordinal = self._device() if device is None else ordinal_of(device)
        copy = Image(_core.allocate_image(ordinal, self._description(), 0, backend_number(backend)))
        copy.copy_from(self)
        return copy

    def preview(self, max_side: int | None = None) -> NDArray[np.uint8]:
        """An RGB picture as (height, width, 3), thinned to at most `max_side` pixels a side.

        It shows true colours if the image has them, else the header's `default bands`, else three
        that are spread out. Each is stretched over its own values, and no-data is black.
        """
        picture = Image(_core.preview(self, unsigned("max_side", max_side or 0)))
        return np.repeat(picture.numpy(), 3 // picture.channels, axis=2)

    def save(
        self,
        path: PathLike,
        *,
        compression: Compression = None,
        axes: Axes | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Writes TIFF or .npy if the path ends so, and else an ENVI header and data file.

        `compression` may be "deflate" for TIFF. A .npy file is (height, width, channels) unless
        `axes` is "hcw" or "chw". A failure leaves the folder as it was.
        """
        holder = _core.create_measurement()
        try:
            holder.put("cube", self)
            holder.save(
                os.fsencode(path),
                "cube",
                compression_number(compression),
                axes_text(axes),
                progress,
            )
        finally:
            holder.close()

    def _check_array(self, array: NDArray[Any]) -> None:
        """Accepts flat bytes, or the image's type; a 3-D array may differ in its first axis."""
        if array.dtype != self.dtype and (array.dtype != np.uint8 or array.ndim != 1):
            raise ArgumentError(f"the image holds {self.dtype}, and the array {array.dtype}")
        if array.ndim == 3 and array.shape[1:] != self.shape[1:]:
            raise ArgumentError(f"the image is {self._cube_geometry}, and the array {array.shape}")

    def _check_source(self, source: Buffer) -> None:
        if not isinstance(source, Image):
            return
        ours, theirs = self._cube_geometry, source._cube_geometry
        if ours.shape[1:] != theirs.shape[1:] or (ours.format, ours.layout) != (
            theirs.format,
            theirs.layout,
        ):
            raise ArgumentError(
                f"copy_from: the image is {ours}, and the source {theirs}; use convert()"
            )

    def _pickled_type(self) -> type[Buffer]:
        return Image

    def _summary(self) -> str:
        nanometres = self.wavelengths
        span = "" if nanometres is None else f", {nanometres[0]:g} to {nanometres[-1]:g} nm"
        return f"{self._cube_geometry} on {self.device}{span}"

    def _repr_png_(self) -> bytes | None:
        return None if self.closed else _picture.png(self.preview(512))
