"""Functions that create an image or a buffer, other than from files and channels."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from . import _core
from ._base import Backend, backend_number, unsigned
from ._buffer import Buffer
from ._devices import Device, ordinal_of
from ._errors import ArgumentError
from ._geometry import ElementType, Geometry, Layout, Metadata
from ._image import Image
from ._sources import ForeignArray, foreign_array_of, host_array


def copy_to_image(
    source: ForeignArray, description: _core.Description, device: int, backend: Backend = "auto"
) -> _core.Memory:
    """Copies an array into a new image, after the GPU work that may be writing it."""
    _core.synchronize(source.device, None)
    return _core.allocate_image(device, description, source.address, backend_number(backend))


def view_of(source: ForeignArray) -> _core.Memory:
    """Wraps an array's memory as a plain buffer, which keeps the array alive."""
    memory = _core.wrap(source.device, source.address, source.nbytes, source.owner)
    if source.read_only:
        memory._make_read_only()
    return memory


def _description_of(
    data: object,
    source: ForeignArray,
    layout: Layout | None,
    wavelengths: Iterable[float] | None,
    metadata: Metadata | None,
    comments: str | None,
) -> _core.Description:
    """Describes `data`. An Image supplies the defaults, unless `layout` differs from its own."""
    if isinstance(data, Image) and layout in (None, data.layout):
        layout = data.layout
        wavelengths = data.wavelengths if wavelengths is None else wavelengths
        metadata = data.metadata if metadata is None else metadata
        comments = data.comments if comments is None else comments
    geometry = Geometry.of(source.shape, source.dtype, "bip" if layout is None else layout)
    return geometry.described(wavelengths, metadata, comments)


def open(
    payload: bytes | bytearray | memoryview,
    *,
    device: Device = None,
    read_only: bool = False,
    fd: int | None = None,
    timeout: float | None = 10,
) -> Image | Any:
    """Maps an export's payload or descriptor without a copy: an Image, or else a Buffer.

    It stays valid whatever the exporter does next. `device` may name a peer of the GPU that holds
    it. With `read_only`, a write through a tensor faults. `fd` is this process's copy of the file
    descriptor of a cuvis SDK's export.
    """
    ordinal = None if device is None else ordinal_of(device)
    memory = _core.open(memoryview(payload).tobytes(), read_only, ordinal, fd, timeout)
    return Image(memory) if memory._info()[4] else Buffer(memory)


def empty(
    shape: Sequence[int],
    dtype: ElementType,
    device: Device = None,
    *,
    layout: Layout = "bip",
    wavelengths: Iterable[float] | None = None,
    metadata: Metadata | None = None,
    comments: str | None = None,
    backend: Backend = "auto",
) -> Image:
    """Allocates an image whose contents are undefined."""
    description = Geometry.of(shape, dtype, layout).described(wavelengths, metadata, comments)
    ordinal = ordinal_of(device, backend)
    return Image(_core.allocate_image(ordinal, description, 0, backend_number(backend)))


def image(
    data: object,
    device: Device = None,
    *,
    layout: Layout | None = None,
    wavelengths: Iterable[float] | None = None,
    metadata: Metadata | None = None,
    comments: str | None = None,
    backend: Backend = "auto",
) -> Image:
    """Copies a NumPy array or any tensor, with any strides and from any device, into an image.

    `layout` names the order of the data's axes: by default "bip", or an image's own.

    `metadata` may be a whole header, as Spectral Python gives it: `samples` and the like are passed
    over, and `wavelength` gives the wavelengths unless there are others.
    """
    source = foreign_array_of(data)
    description = _description_of(data, source, layout, wavelengths, metadata, comments)
    return Image(copy_to_image(source, description, ordinal_of(device, backend), backend))


def from_dlpack(
    data: object,
    *,
    layout: Layout | None = None,
    wavelengths: Iterable[float] | None = None,
    metadata: Metadata | None = None,
    comments: str | None = None,
) -> Image:
    """Sees a contiguous array or tensor as an image, without a copy, and keeps it alive."""
    source = foreign_array_of(data)
    description = _description_of(data, source, layout, wavelengths, metadata, comments)
    if source.is_copy:
        raise ArgumentError(
            "from_dlpack: the array has gaps, or is not stored as its type usually is; "
            "cuvis_cuda.image() copies it"
        )
    return Image(view_of(source)._as_image(description))


def as_image(
    buffer: Buffer,
    shape: Sequence[int],
    dtype: ElementType,
    *,
    layout: Layout = "bip",
    wavelengths: Iterable[float] | None = None,
    metadata: Metadata | None = None,
    comments: str | None = None,
) -> Image:
    """Sees a buffer or an image as an image of exactly the same length, without a copy."""
    description = Geometry.of(shape, dtype, layout).described(wavelengths, metadata, comments)
    return Image(buffer._as_image(description))


def allocate(size: int, device: Device = None, *, backend: Backend = "auto") -> Buffer:
    """Allocates `size` bytes, whose contents are undefined."""
    size = unsigned("size", size)
    return Buffer(_core.allocate(ordinal_of(device, backend), size, backend_number(backend)))


def allocate_from(data: object, device: Device = None, *, backend: Backend = "auto") -> Buffer:
    """Allocates a buffer with the bytes of an array in host memory."""
    array = np.ascontiguousarray(host_array(data))
    ordinal, number = ordinal_of(device, backend), backend_number(backend)
    return Buffer(_core.allocate_from(ordinal, array.ctypes.data, array.nbytes, number))


def allocate_pinned(size: int, for_device: Device = None) -> Buffer:
    """Allocates `size` bytes on the host, which GPUs transfer at the speed of the link."""
    return Buffer(_core.allocate_pinned(ordinal_of(for_device), unsigned("size", size)))


def wrap(address: int, size: int, device: Device, *, owner: object = None) -> Buffer:
    """Sees memory that others own as a buffer. `owner` is kept until nothing uses the memory."""
    address, size = unsigned("address", address), unsigned("size", size)
    return Buffer(_core.wrap(ordinal_of(device), address, size, owner))
